import numpy as np
import pytest
from scipy.signal import correlate

from rgbd_segmentation.networks.layers import convolve, dense


@pytest.mark.parametrize("seed", range(12))
def test_convolution_equals_scipys(seed):
    rng = np.random.default_rng(seed)
    (height, width, inputs), size = rng.integers(4, 60, 3), rng.choice([1, 3])
    source = np.pad(rng.standard_normal((height, width, inputs), "f4"), ((1, 1), (1, 1), (0, 0)))
    weights, bias = rng.standard_normal((size, size, inputs, 32), "f4"), rng.random(32, "f4")
    window = source if size == 3 else source[1:-1, 1:-1]
    expected = np.dstack([correlate(window, weights[..., k], "valid") for k in range(32)]) + bias
    found = convolve(source, weights, bias, relu=True)
    np.testing.assert_allclose(found[1:-1, 1:-1], np.maximum(expected, 0), atol=1e-3)
    assert not found[[0, -1]].any() and not found[:, [0, -1]].any()
    np.testing.assert_array_equal(convolve(source, weights, bias, relu=True, threads=2), found)


@pytest.mark.parametrize("count", [1, 3, 8, 29])
def test_dense_equals_a_matrix_product(count):
    rng = np.random.default_rng(count)
    rows, weights, bias = (rng.standard_normal(s, "f4") for s in ((count, 7), (7, 16), 16))
    found = dense(rows, weights, bias, relu=False)
    np.testing.assert_allclose(found, rows @ weights + bias, atol=1e-5)
