import struct
import tracemalloc
from contextlib import suppress

import cv2
import numpy as np
import pytest

from rgbd_segmentation import FrameError
from rgbd_segmentation.messages.encodings import decode_color, decode_depth, encoding_of
from support import messages as m

RNG = np.random.default_rng(0)
COLOR = RNG.integers(0, 256, (12, 16, 3), np.uint8)
DEPTH = RNG.integers(0, 9000, (12, 16), np.uint16) * (RNG.random((12, 16)) < 0.7)
ORANGE = np.full((12, 16, 3), (220, 120, 30), np.uint8)

LOSSLESS_COLOR = {
    "rgb8": m.image(COLOR, "rgb8"),
    "bgr8": m.image(COLOR[..., ::-1], "bgr8"),
    "rgba8": m.image(m.with_alpha(COLOR), "rgba8"),
    "bgra8": m.image(m.with_alpha(COLOR[..., ::-1]), "bgra8"),
    "padded": m.image(COLOR, "rgb8", padding=5),
    "rgb16": m.image(COLOR * np.uint16(257), "rgb16", big_endian=True),
    "png": m.compressed(m.encoded(COLOR, ".png"), "rgb8; png compressed bgr8"),
    "bare png": m.compressed(m.encoded(COLOR, ".png"), "png"),
    "rgb tiff": m.compressed(m.encoded(COLOR[..., ::-1], ".tif"), "rgb8; tiff compressed "),
    "bgr tiff": m.compressed(m.encoded(COLOR, ".tif"), "bgr8; tiff compressed "),
    "rgb payload": m.compressed(m.encoded(COLOR[..., ::-1], ".png"), "bgr8; png compressed rgb8"),
    "zstd": m.zstd(m.image(COLOR[..., ::-1], "bgr8", padding=5)),
}
LOSSLESS_DEPTH = {
    "16UC1": m.image(DEPTH, "16UC1"),
    "mono16": m.image(DEPTH, "mono16"),
    "big-endian": m.image(DEPTH, "16UC1", big_endian=True),
    "padded": m.image(DEPTH, "16UC1", padding=3),
    "png": m.compressed(m.encoded(DEPTH, ".png"), "16UC1; png compressed"),
    "tiff": m.compressed(m.encoded(DEPTH, ".tif"), "16UC1"),
    "compressedDepth": m.compressed_depth(DEPTH),
    "old compressedDepth": m.compressed_depth(DEPTH).but(format="16UC1; compressedDepth"),
    "rvl": m.compressed_depth(DEPTH, "rvl"),
    "zstd": m.zstd(m.image(DEPTH, "16UC1", big_endian=True)),
}
MOSAICS = [m.bayer(ORANGE, pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")]
LOSSY_COLOR = [
    *MOSAICS,
    m.yuv(ORANGE, "yuv422"),
    m.yuv(ORANGE, "yuv422_yuy2"),
    m.compressed(m.encoded(ORANGE, ".jpg"), "rgb8; jpeg compressed bgr8"),
    m.compressed(m.encoded(ORANGE[..., ::-1], ".jpg"), "rgb8; jpeg compressed rgb8"),
    *(m.planar(ORANGE, encoding) for encoding in ("nv12", "nv21", "nv24")),
]


@pytest.mark.parametrize("form", LOSSLESS_COLOR)
def test_lossless_colour(form):
    np.testing.assert_array_equal(decode_color(LOSSLESS_COLOR[form].message()), COLOR)


@pytest.mark.parametrize("form", LOSSLESS_DEPTH)
def test_lossless_depth(form):
    np.testing.assert_array_equal(decode_depth(LOSSLESS_DEPTH[form].message()), DEPTH)


@pytest.mark.parametrize("draft", LOSSY_COLOR)
def test_lossy_colour_keeps_its_hue(draft):
    np.testing.assert_allclose(decode_color(draft.message()).astype(int), ORANGE, atol=3)


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_planar_colour_in_any_layout(encoding):
    color = COLOR.repeat(2, axis=0).repeat(2, axis=1)
    tight, padded = m.planar(color, encoding), m.planar(color, encoding, padding=6)
    whole_step = tight.but(step=len(tight.fields["data"]) // len(color))
    for draft in (tight, padded, whole_step, m.zstd(padded)):
        np.testing.assert_allclose(decode_color(draft.message()).astype(int), color, atol=3)


def test_zstd_tells_its_encoding_and_inflates_no_more_than_the_image():
    draft = m.image(DEPTH, "16UC1")
    assert encoding_of(m.zstd(draft).message()) == "16UC1"
    with pytest.raises(FrameError, match="overlong"):
        decode_depth(m.zstd(draft.but(data=np.zeros(10**6, np.uint8))).message())


def test_mono_is_grey():
    assert (decode_color(m.image(COLOR[..., 0], "mono8").message()) == COLOR[..., :1]).all()


def test_float_compressed_depth_is_inverse_depth():
    draft = m.compressed_depth(np.array([[0, 1100, 600]], "u2"), "png", "32FC1", 1000, 100)
    np.testing.assert_array_equal(decode_depth(draft.message()), [[np.nan, 1, 2]])


def test_raw_pixels_are_views():
    message = LOSSLESS_COLOR["padded"].message()
    assert np.shares_memory(decode_color(message), message.data)


def test_cv_bridge_reads_the_same():
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge comes with ROS 2").CvBridge()
    colors = [LOSSLESS_COLOR[form] for form in ("rgb8", "bgr8", "rgba8", "bgra8")]
    colors += [m.bayer(COLOR, pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")]
    for draft in [*colors, m.image(COLOR[..., 0], "mono8"), m.yuv(COLOR, "yuv422")]:
        message = draft.message()
        np.testing.assert_array_equal(decode_color(message), bridge.imgmsg_to_cv2(message, "rgb8"))
    for draft in [*list(LOSSLESS_DEPTH.values())[:3], m.image(m.metres(DEPTH), "32FC1")]:
        message = draft.message()
        np.testing.assert_array_equal(decode_depth(message), bridge.imgmsg_to_cv2(message))


@pytest.mark.parametrize("seed", range(25))
def test_any_layout_and_any_rvl_image_come_back(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 30, 2)
    depth = rng.integers(0, 65536, shape, np.uint16) * (rng.random(shape) < rng.random())
    layout = dict(padding=rng.integers(8), big_endian=rng.random() < 0.5)
    for draft, expected in (
        (m.image(depth, "16UC1", **layout), depth),
        (m.image(m.metres(depth), "32FC1", **layout), m.metres(depth)),
        (m.compressed_depth(depth, "rvl"), depth),
    ):
        np.testing.assert_array_equal(decode_depth(draft.message()), expected)


@pytest.mark.parametrize("seed", range(10))
def test_damaged_bytes_give_an_image_or_a_frame_error(seed):
    rng = np.random.default_rng(seed)
    for decode, drafts, channels in (
        (decode_color, [*LOSSLESS_COLOR.values(), *LOSSY_COLOR], (3,)),
        (decode_depth, LOSSLESS_DEPTH.values(), ()),
    ):
        for draft in drafts:
            data = draft.fields["data"].copy()
            with pytest.raises(FrameError):
                decode(draft.but(data=data[: rng.integers(len(data) // 2)]).message())
            data[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
            with suppress(FrameError):
                assert decode(draft.but(data=data).message()).shape[2:] == channels


@pytest.mark.parametrize(
    ("decode", "draft", "cause"),
    [
        (decode_color, m.image(COLOR, "nv24x"), "encoding 'nv24x'"),
        (decode_color, m.image(COLOR, "rgb8").but(step=4), "truncated"),
        (decode_color, m.image(COLOR, "rgb8").but(width=0), "empty"),
        (decode_depth, m.image(COLOR[..., 0], "mono8"), "not 16UC1"),
        (decode_depth, m.compressed(m.encoded(COLOR[..., 0], ".jpg"), "16UC1; jpeg"), "JPEG"),
        (decode_depth, m.compressed(m.encoded(COLOR, ".png"), "png"), "colourised"),
    ],
)
def test_errors_name_the_cause(decode, draft, cause):
    with pytest.raises(FrameError, match=cause):
        decode(draft.message())


@pytest.mark.parametrize("side", [4001, 30000])
def test_huge_images_are_refused_before_memory_is_spent(side, monkeypatch):
    monkeypatch.delattr(cv2, "imdecode")
    drafts = [
        m.image(DEPTH, "16UC1").but(width=side, height=side),
        m.zstd(m.image(DEPTH, "16UC1").but(width=side, height=side)),
        m.compressed(m.png_claiming(side, side), "png"),
        m.compressed(bytes(12) + m.png_claiming(side, side), "16UC1; compressedDepth png"),
        m.compressed(bytes(12) + struct.pack("<III", side, side, 0), "16UC1; compressedDepth rvl"),
    ]
    tracemalloc.start()
    for draft in drafts:
        with pytest.raises(FrameError, match="16 megapixels"):
            decode_depth(draft.message())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
