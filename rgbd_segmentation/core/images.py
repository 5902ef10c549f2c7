"""Reading image files. Sizes are checked from the header, before any pixel is decoded."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from ..errors import FrameError
from .paths import input_file

MOST_MEGAPIXELS = 80
MOST_MEGABYTES = 500
# What Pillow, OpenCV and NumPy raise for damaged bytes.
DECODING_ERRORS = (
    *(OSError, ValueError, TypeError, IndexError, EOFError, OverflowError, SyntaxError),
    *(TokenError, struct.error, cv2.error),
)
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0")
_MOST_IDS = 63  # a mask that is no brighter than this holds ids, not paint
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Header(NamedTuple):
    """Pillow's names for a file's format and for its kind of pixel."""

    format: str
    mode: str = ""


def read_array(path: str | Path, flags: int = cv2.IMREAD_UNCHANGED) -> np.ndarray:
    """An image file's values, with OpenCV's channel order."""
    with _opened(path) as (file, header):
        return _values(file, header, flags)


def read_color(path: str | Path, upright: bool = False) -> np.ndarray:
    """RGB. Only `upright` obeys a rotation tag, which would turn an image away from its depth."""
    with _opened(path) as (file, header):
        if header.format == "JPEG":  # OpenCV would fill a truncated one with grey
            with Image.open(file) as picture:
                if upright:
                    ImageOps.exif_transpose(picture, in_place=True)
                return np.array(picture.convert("RGB"))
        flags = cv2.IMREAD_COLOR | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
        image = _values(file, header, flags)
        return image if header.format == "NPY" else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def read_mask(path: str | Path) -> np.ndarray:
    """(H, W) bool: what is painted, in any colour, on black or on a transparent layer."""
    with _opened(path) as (file, header):
        if header.format == "JPEG":
            return _painted(read_color(file), lossy=True)
        if header.mode not in ("P", "PA", "LA"):
            return _painted(_values(file, header))
        with Image.open(file) as picture:
            mask = _painted(np.asarray(picture.convert("RGBA")))
            if header.mode == "P" and mask.all() == mask.any():
                indices = np.asarray(picture)  # the palette has no black, or nothing else
                return indices > 0 if indices.min() < indices.max() else mask
            return mask


def read_labels(path: str | Path) -> np.ndarray:
    """(H, W) whole numbers: grey values, or a palette's indices."""
    with _opened(path) as (file, header):
        if header.format == "JPEG":
            raise FrameError(f"{path} is a JPEG, which blurs ids: save labels as PNG")
        if header.mode == "P":
            with Image.open(file) as picture:
                return np.array(picture)
        channels = np.atleast_3d(_values(file, header))[..., :3]
    labels = np.ascontiguousarray(channels[..., 0])
    if (channels != labels[..., None]).any() or (labels.dtype.kind == "f" and (labels % 1).any()):
        raise FrameError(
            f"{path} must be one channel of whole numbers: save labels as a grey or palette PNG"
        )
    return labels if labels.dtype.kind in "iu" else labels.astype(np.int32)


def read_header(
    stream: BinaryIO, name: str, most_megapixels: int, formats: tuple[str, ...] | None = None
) -> Header:
    """Of a TIFF, or one of Pillow's `formats`. Damaged bytes raise one of `DECODING_ERRORS`."""
    start = stream.read(16)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of sizes that are refused here, and of odd tags
        if start.startswith(_TIFF_MARKS):  # Pillow does not open every kind that OpenCV reads
            tags = TiffImagePlugin.ImageFileDirectory_v2(start if b"+" in start[:4] else start[:8])
            stream.seek(tags.next)
            tags.load(stream)
            for side in (TiffImagePlugin.IMAGEWIDTH, TiffImagePlugin.TILEWIDTH):
                check_size(
                    int(tags.get(side, 0)), int(tags.get(side + 1, 0)), name, most_megapixels
                )
            return Header("TIFF", "P" if TiffImagePlugin.COLORMAP in tags else "")
        try:
            picture = Image.open(stream, formats=formats)
        except Image.DecompressionBombError as cause:
            raise FrameError(
                f"{name} is far over the limit of {most_megapixels} megapixels: scale it down"
            ) from cause
    check_size(*picture.size, name, most_megapixels)
    return Header("JPEG" if picture.format == "MPO" else picture.format or "", picture.mode)


def check_size(width: int, height: int, name: str, most_megapixels: int) -> None:
    if width * height > most_megapixels * 1_000_000:
        raise FrameError(
            f"{name} is {width}x{height}, over the limit of {most_megapixels} megapixels: "
            "scale it down"
        )


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[Path, Header]]:
    """A file that is within the limits. Any failure to decode it becomes a `FrameError`."""
    file = input_file(path, FrameError, MOST_MEGABYTES)
    try:
        with file.open("rb") as stream:
            is_array = file.suffix.lower() == ".npy"
            header = Header("NPY") if is_array else read_header(stream, str(path), MOST_MEGAPIXELS)
        yield file, header
    except FrameError:
        raise
    except Image.UnidentifiedImageError as cause:
        raise FrameError(f"{path} is damaged, or is not an image") from cause
    except DECODING_ERRORS as cause:
        raise FrameError(f"cannot read {path}: {cause}") from cause


def _values(file: Path, header: Header, flags: int = cv2.IMREAD_UNCHANGED) -> np.ndarray:
    if header.format == "NPY":
        return _read_npy(file)
    image = cv2.imdecode(np.fromfile(file, np.uint8), flags)
    if image is None:
        raise FrameError(f"{file} is damaged, or is not an image")
    return image


def _read_npy(file: Path) -> np.ndarray:
    try:  # mapping takes no memory, whatever size the header claims
        with np.errstate(over="ignore"):
            array = np.lib.format.open_memmap(file, "r")
    except ValueError as cause:
        raise FrameError(f"{file} is cut off, or is not a NumPy array of numbers") from cause
    channels = math.prod(array.shape[2:])
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or channels > 4 or not array.size:
        raise FrameError(f"{file} holds {array.dtype} of shape {array.shape}, which is no image")
    check_size(array.shape[1], array.shape[0], str(file), MOST_MEGAPIXELS)
    return np.array(array)


def _painted(image: np.ndarray, lossy: bool = False) -> np.ndarray:
    image = np.atleast_3d(image)
    brightness = np.nan_to_num(image[..., :3].max(axis=2).astype(np.float32))
    if image.shape[2] == 4 and (alpha := image[..., 3]).min() < alpha.max():
        brightness *= alpha / alpha.max()
        if not brightness.any():  # black paint
            brightness = alpha.astype(np.float32)
    peak = float(brightness.max())
    if peak <= _MOST_IDS and not (lossy or (brightness % 1).any()):
        return brightness > 0
    # Dim pixels are paint where they are even. Elsewhere they are a soft edge, or JPEG's ripples.
    dim = brightness > peak / 8
    even = dim & (cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, _NEIGHBOURS) <= peak / 32)
    return (brightness > peak / 2) | (dim & cv2.dilate(even.view(np.uint8), _NEIGHBOURS).view(bool))
