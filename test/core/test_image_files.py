import io
import os
import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from PIL import Image

from rgbd_segmentation import FrameError
from rgbd_segmentation.core.images import read_array, read_color, read_labels, read_mask
from support import messages as m

MASK = np.hypot(*(np.indices((48, 64)) - 25)) < 14
ONES = MASK.astype(np.uint8)
READERS = (read_array, read_color, read_mask, read_labels)


def painted(inside, outside):
    return Image.fromarray(np.array([outside, inside], np.uint8)[ONES])


def indexed(indices, *colors):
    picture = Image.fromarray(indices)
    picture.putpalette(np.ravel(colors).tolist())
    return picture


MASKS = {
    "white.png": painted(255, 0),
    "ones.png": painted(1, 0),
    "bits.png": Image.fromarray(MASK),
    "deep.png": Image.fromarray(MASK * np.uint16(65535)),
    "ids.png": Image.fromarray(ONES * np.arange(1, 49, dtype=np.uint8)[:, None]),
    "two paints.png": Image.fromarray(ONES * np.repeat(np.uint8([60, 255]), 24)[:, None]),
    "red.png": painted((255, 0, 0), (0, 0, 0)),
    "opaque.png": painted((0, 0, 90, 255), (0, 0, 0, 255)),
    "white on nothing.png": painted((255, 255, 255, 255), (255, 255, 255, 0)),
    "black on nothing.png": painted((0, 0, 0, 255), (0, 0, 0, 0)),
    "grey and alpha.png": painted((200, 128), (200, 0)),
    "palette.png": indexed(ONES, (0, 0, 0), (128, 0, 0)),
    "palette.tif": indexed(ONES, (0, 0, 0), (128, 0, 0)),
    "white first.png": indexed(1 - ONES, (255, 255, 255), (0, 0, 0)),
    "no black.png": indexed(ONES, (68, 1, 84), (253, 231, 37)),
    "all black.png": indexed(ONES, (0, 0, 0), (0, 0, 0)),
    "soft.png": Image.fromarray(cv2.GaussianBlur(255 * ONES, (3, 3), 0.7)),
    "white.jpg": painted(255, 0),
    "red.jpg": painted((255, 0, 0), (0, 0, 0)),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_paint_them(tmp_path, name):
    MASKS[name].save(tmp_path / name)
    assert (read_mask(tmp_path / name) != MASK).sum() <= (4 if name == "red.jpg" else 0)


@pytest.mark.parametrize("kind", [bool, np.int64, np.float32])
def test_arrays_are_masks_and_labels(tmp_path, kind):
    np.save(tmp_path / "a.npy", MASK.astype(kind))
    assert (read_mask(tmp_path / "a.npy") == MASK).all()
    labels = read_labels(tmp_path / "a.npy")
    assert labels.dtype.kind == "i" and (labels == MASK).all()


def test_labels_are_indices_or_grey_values(tmp_path):
    for picture in (indexed(2 * ONES, *np.eye(3, dtype=int) * 99), painted((2, 2, 2), (0, 0, 0))):
        picture.save(tmp_path / "a.png")
        np.testing.assert_array_equal(read_labels(tmp_path / "a.png"), 2 * ONES)
    for name, cause in (("red.png", "one channel"), ("white.jpg", "JPEG")):
        MASKS[name].save(tmp_path / name)
        with pytest.raises(FrameError, match=cause):
            read_labels(tmp_path / name)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_photo_is_turned_only_on_request(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    painted(255, 0).save(tmp_path / name, exif=exif)
    assert ((read_color(tmp_path / name)[..., 0] > 127) == MASK).all()
    assert ((read_color(tmp_path / name, upright=True)[..., 0] > 127) == np.rot90(MASK, -1)).all()


@pytest.mark.parametrize("kind", [np.uint16, np.float32, np.float64])
def test_tiff_depth_of_any_type(tmp_path, kind):
    (tmp_path / "a.tif").write_bytes(m.encoded(MASK.astype(kind), ".tif"))
    np.testing.assert_array_equal(read_array(tmp_path / "a.tif"), MASK)


def tiff_claiming(tags):
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


def npy_claiming(shape, descr="<f4"):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, dict(descr=descr, fortran_order=False, shape=shape)
    )
    return stream.getvalue() + bytes(64)


BAD_FILES = {
    "large.png": (m.png_claiming(10000, 10000), "80 megapixels"),
    "larger.png": (m.png_claiming(16000, 12000), "80 megapixels"),
    "large.tif": (tiff_claiming({256: 16000, 257: 12000}), "80 megapixels"),
    "tiles.tif": (tiff_claiming({256: 16, 257: 16, 322: 16000, 323: 16000}), "80 megapixels"),
    "large.npy": (npy_claiming((10**5, 10**5)), "cut off"),
    "larger.npy": (npy_claiming((10**30, 10**30)), "larger.npy"),
    "objects.npy": (npy_claiming((2, 2), "O"), "array of numbers"),
    "text.npy": (npy_claiming((2, 2), "<U1"), "no image"),
    "zip.npy": (b"PK\3\4" + bytes(60), "array of numbers"),
    "empty.png": (b"", "not an image"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_are_refused_before_they_are_decoded(tmp_path, monkeypatch, name):
    monkeypatch.delattr(cv2, "imdecode")
    content, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(content)
    for read in READERS:
        with pytest.raises(FrameError, match=cause):
            read(tmp_path / name)


def test_paths_that_are_no_files_name_the_cause(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(10**9)
    causes = {"pipe.png": "pipe", "": "folder", "huge.png": "500 MB", "no.png": "No such file"}
    paths = {tmp_path / name: cause for name, cause in causes.items()}
    for path, cause in (paths | {"~no_one/a.png": "~/no_one", "a\0": "null"}).items():
        with pytest.raises(FrameError, match=cause):
            read_color(path)


@pytest.mark.parametrize("name", ["palette.png", "palette.tif", "red.jpg", "red.png", "a.npy"])
def test_damaged_files_give_an_image_or_a_frame_error(tmp_path, name):
    path, rng = tmp_path / name, np.random.default_rng(0)
    MASKS[name].save(path) if name in MASKS else np.save(path, MASK)
    whole = np.fromfile(path, np.uint8)
    for _ in range(40):
        data = whole.copy()
        data[rng.integers(min(len(data), 130), size=2)] = rng.integers(256, size=2)
        data.tofile(path)
        for read in READERS:
            with suppress(FrameError):
                assert read(path).ndim in (2, 3)
