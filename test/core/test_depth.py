import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from rgbd_segmentation import FrameError, segment
from rgbd_segmentation.core.depth import to_metres
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.images import read_array
from rgbd_segmentation.core.sparse import close_gaps
from support.frames import covering, room

SHAPE = (120, 160)
SLOPE = np.linspace(1, 2, 120 * 160).reshape(SHAPE)
SKY = np.arange(120)[:, None] < 115


@pytest.mark.parametrize(
    ("depth", "scale"),
    [
        (np.array([[65535, 1000]], np.uint16), 0),
        (np.array([[65535, 1000]], np.int32), 0),
        (np.array([[2**32 - 1, 1000]], np.uint32), 0),
        (np.array([[65535, 4000]], np.uint16), 0.00025),
        (np.array([[65535, 1000]], np.float32), 0.001),
        (np.array([[65.535, 1]], np.float32), 0),
    ],
)
def test_the_largest_value_is_missing(depth, scale):
    np.testing.assert_allclose(to_metres(depth, scale), [[0, 1]], 1e-6)


@pytest.mark.parametrize(
    ("depth", "scale"),
    [
        (692 * SLOPE, 0),
        (np.rint(70 * SLOPE), 0),
        (20000 * SLOPE, 0),
        (np.full(SHAPE, 692.0), 0),
        ((3 * SLOPE).astype(np.uint16), 0),
        ((692 * SLOPE).astype(np.uint16), 1),
        (SLOPE, 0.001),
    ],
)
def test_implausible_units_are_refused(depth, scale):
    with pytest.raises(FrameError, match="depth_scale"):
        to_metres(depth, scale)


@pytest.mark.parametrize(
    ("depth", "scale"),
    [
        (0.04 * SLOPE, 0),
        (80 * SLOPE, 0),
        (500 * SLOPE, 1),
        (np.where(SKY, 1000, SLOPE), 0),
        (np.where(SKY, 60, 50.0), 0),
        (np.where(SKY, 2, 0.001), 0),
        (np.where(SLOPE > 1.995, 900, 0.0), 0),
    ],
)
def test_near_far_and_odd_scenes_pass(depth, scale):
    np.testing.assert_allclose(to_metres(depth, scale), depth, 1e-6)


def lattice(shape, factor, angle=0.0):
    """Where the pixels of a smaller image land."""
    y, x = np.mgrid[-20 : shape[0] + 20 : factor, -20 : shape[1] + 20 : factor]
    y, x = np.rint([y + angle * x, x - angle * y]).astype(int)
    inside, hit = (y >= 0) & (y < shape[0]) & (x >= 0) & (x < shape[1]), np.zeros(shape, bool)
    hit[y[inside], x[inside]] = True
    return hit


@pytest.mark.parametrize("angle", [0, 0.02])
@pytest.mark.parametrize("factor", [1.25, 1.5, 2, 2.4, 3, 4, 6])
def test_a_lattices_gaps_close_and_real_holes_stay(factor, angle):
    hole = np.zeros(SHAPE, bool)
    hole[40:70, 50:90] = True
    measured = lattice(SHAPE, factor, angle) & ~hole
    frame = Frame.of(np.zeros((*SHAPE, 3), np.uint8), SLOPE * measured, None)
    away = distance_transform_edt(~hole) > 1.5 * factor
    assert frame.valid[8:-8, 8:-8][away[8:-8, 8:-8]].all()
    assert not frame.valid[43:67, 53:87].any()
    assert (frame.measured == measured).all()
    np.testing.assert_allclose(frame.depth[measured], SLOPE[measured], 1e-6)
    np.testing.assert_allclose(frame.depth[frame.valid], SLOPE[frame.valid], atol=factor / 100)


@pytest.mark.parametrize("factor", [1.5, 2, 3])
def test_sparse_depth_gives_the_dense_result(factor):
    sample = room((480, 640))
    dense, sparse = (
        covering(segment(sample.color, depth, sample.camera), sample.labels)
        for depth in (sample.depth, sample.depth * lattice((480, 640), factor))
    )
    assert sparse > dense - 0.03


def test_dense_depth_is_left_alone():
    depth = to_metres(room().depth)
    assert not depth.all() and close_gaps(depth) is depth


def test_real_depth_is_plausible_and_dense(data):
    for path in [min(folder.glob("*_depth.png")) for folder in data.glob("*/val")]:
        depth = to_metres(read_array(path))
        assert close_gaps(depth) is depth
