import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.holes import fill_nearest


def test_each_kind_of_missing_depth_takes_its_nearest_neighbour():
    depth = np.array([[1, 0, -1, np.nan, np.inf, -np.inf, np.nan, 3]], np.float32)
    frame = Frame.of(np.zeros((1, 8, 3), np.uint8), depth, None)
    assert frame.filled.tolist() == [[1, 1, 1, 1, 3, 3, 3, 3]]
    assert frame.valid.tolist() == [[True] + [False] * 6 + [True]]


@pytest.mark.parametrize("seed", range(30))
def test_sources_are_as_near_as_scipys_and_valid_pixels_stay(seed):
    rng = np.random.default_rng(seed)
    valid = rng.random(rng.integers(1, 50, 2)) < rng.choice([0.005, 0.1, 0.9])
    valid.flat[rng.integers(valid.size)] = True
    sources = fill_nearest(np.arange(valid.size).reshape(valid.shape), valid)
    offsets = np.unravel_index(sources, valid.shape) - np.indices(valid.shape)
    assert valid.take(sources).all()
    np.testing.assert_allclose(np.hypot(*offsets), distance_transform_edt(~valid))
