"""The pixels of Image and CompressedImage messages, from rclpy or from a bag."""

import io
import struct
import zlib
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.Image

from ..core.images import DECODING_ERRORS, check_size, read_header
from ..errors import FrameError
from .rvl import decode_rvl

MOST_MEGAPIXELS = 16
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
# OpenCV names a Bayer pattern by its second row, and ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
} | {f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()}
# For each encoding: the type of a value, the channels, and the conversion to RGB.
COLOR_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    f"{name}{8 * size}": (f"u{size}", *layout)
    for name, layout in _LAYOUTS.items()
    for size in (1, 2)
}
COLOR_ENCODINGS |= dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY))
COLOR_ENCODINGS |= dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2))
COLOR_ENCODINGS |= {"8UC1": COLOR_ENCODINGS["mono8"], "8UC3": COLOR_ENCODINGS["bgr8"]}
# A plane of brightness comes first, and then one of chroma pairs.
_PLANAR = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21, "nv24": None}
COLOR_ENCODINGS |= {name: ("u1", 1, code) for name, code in _PLANAR.items()}
# BT.601 with video range, as in OpenCV's conversions, which lack NV24.
_YUV_TO_RGB = np.array(
    [[1.164, 0, 1.596, -222.912], [1.164, -0.391, -0.813, 135.488], [1.164, 2.018, 0, -276.928]]
)
_MOST_BYTES = 8 * MOST_MEGAPIXELS * 1_000_000
_ZSTD_HEADER = struct.Struct("<IIBII")
_DEPTH_HEADER = struct.Struct("<iff")
_RVL_HEADER = struct.Struct("<II")


class _Image(NamedTuple):
    """The fields of an Image message, which the zstd transport packs into its bytes."""

    height: int
    width: int
    is_bigendian: int
    step: int
    encoding: str
    data: bytes | memoryview


def encoding_of(message: Any) -> str:
    """The image's encoding, before any compression."""
    if _is_zstd(message):
        return _zstd_fields(message).encoding
    return message.format.split(";")[0].strip() if is_compressed(message) else message.encoding


def is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def decode_color(message: Any) -> np.ndarray:
    """(H, W, 3) RGB uint8."""
    encoding = encoding_of(message)
    if is_compressed(message) and not _is_zstd(message):
        pixels = _decompress(memoryview(message.data), "colour")
        encoding = _payload_encoding(message.format, pixels)
    elif encoding not in COLOR_ENCODINGS:
        raise FrameError(
            f"the colour image has the encoding '{encoding}', which is not RGB, BGR, mono, "
            "YUV 4:2:2, NV12, NV21, NV24 or Bayer"
        )
    elif encoding in _PLANAR:
        pixels = _planes(_unpacked(message, "colour"))
    else:
        pixels = _raw_pixels(_unpacked(message, "colour"), *COLOR_ENCODINGS[encoding][:2], "colour")
    conversion = COLOR_ENCODINGS[encoding][2]
    try:
        pixels = pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as cause:
        raise FrameError(f"no {encoding} image can be of shape {pixels.shape}") from cause
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=1 / 257)


def decode_depth(message: Any) -> np.ndarray:
    """(H, W) uint16 or float32, in the message's own units."""
    encoding = encoding_of(message)
    if not is_compressed(message) or _is_zstd(message):
        if encoding not in DEPTH_ENCODINGS:
            raise FrameError(
                f"the depth image has the encoding '{encoding}', not 16UC1, mono16 or 32FC1"
            )
        return _raw_pixels(_unpacked(message, "depth"), DEPTH_ENCODINGS[encoding], 1, "depth")[
            ..., 0
        ]
    data = memoryview(message.data)
    if "compressedDepth" not in message.format:
        return _checked_depth(_decompress(data, "depth"))
    if len(data) < _DEPTH_HEADER.size + _RVL_HEADER.size:
        raise FrameError(f"the compressed depth image is cut off after {len(data)} bytes")
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    data = data[_DEPTH_HEADER.size :]
    if "rvl" in message.format:
        width, height = _RVL_HEADER.unpack_from(data)
        _check_size(width, height, "depth")
        values = decode_rvl(data[_RVL_HEADER.size :], (height, width))
    else:
        values = _checked_depth(_decompress(data, "depth"))
    if encoding != "32FC1":
        return values
    with np.errstate(all="ignore"):
        metres = np.float32(scale) / (values.astype(np.float32) - np.float32(offset))
    metres[values == 0] = np.nan
    return metres


def _payload_encoding(format: str, pixels: np.ndarray) -> str:
    """A format such as `rgb8; jpeg compressed bgr8` names the image's order, then the payload's.

    Where it names only the first, as for TIFF, the channels were not reordered.
    """
    encoding, separator, codec = (part.strip() for part in format.partition(";"))
    if pixels.ndim == 2:
        return encoding if encoding in COLOR_ENCODINGS and "bayer" in encoding else "mono8"
    order = codec.partition("compressed")[2].strip() or encoding
    return "rgb8" if separator and order.startswith("rgb") else "bgr8"


def _is_zstd(message: Any) -> bool:
    return is_compressed(message) and message.format == "zstd"


def _zstd_fields(message: Any) -> _Image:
    """The image, with its data still compressed."""
    data, start = memoryview(message.data), _ZSTD_HEADER.size
    height, width, is_bigendian, step, length = _ZSTD_HEADER.unpack(
        bytes(data[:start]).ljust(start)
    )
    encoding = str(data[start : start + length][:32], "ascii", "replace")
    return _Image(height, width, is_bigendian, step, encoding, data[start + length :])


def _unpacked(message: Any, name: str) -> Any:
    """An Image's fields. Despite its name, the zstd transport compresses with gzip."""
    if not _is_zstd(message):
        return message
    image = _zstd_fields(message)
    _check_size(image.width, image.height, name)
    most = 3 * image.height * image.step  # NV24 has three planes' worth
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        data = inflater.decompress(image.data, min(most, _MOST_BYTES) + 1)
    except zlib.error as cause:
        raise FrameError(f"the {name} image of the zstd transport is corrupt") from cause
    if not inflater.eof:
        raise FrameError(f"the {name} image of the zstd transport is cut off, or overlong")
    return image._replace(data=data)


def _planes(image: Any) -> np.ndarray:
    """NV12 and NV21 as the rows that OpenCV converts; NV24 as RGB."""
    width, height, encoding = image.width, image.height, image.encoding
    _check_size(width, height, "colour")
    data, is_full = memoryview(image.data), encoding == "nv24"
    rows = 3 * height if is_full else height + height // 2
    # With no room for padding the step does not matter, and drivers disagree on it.
    step = width if len(data) == rows * width else image.step or width
    if not is_full:
        return _raw_pixels(_Image(rows, width, 0, step, encoding, data), "u1", 1, "colour")
    light = _Image(height, width, 0, step, encoding, data)
    chroma = light._replace(step=2 * step, data=data[step * height :])
    planes = _raw_pixels(light, "u1", 1, "colour"), _raw_pixels(chroma, "u1", 2, "colour")
    return cv2.transform(np.dstack(planes), _YUV_TO_RGB)


def _raw_pixels(message: Any, kind: str, channels: int, name: str) -> np.ndarray:
    """A view of the message's bytes, unless they must be swapped."""
    width, height = message.width, message.height
    _check_size(width, height, name)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    row = width * channels * dtype.itemsize
    step = message.step or row
    if step < row or len(message.data) < step * (height - 1) + row:
        raise FrameError(
            f"the {name} image is truncated: {width}x{height} {message.encoding} needs "
            f"{height} rows of {max(row, step)} bytes, but step is {message.step} "
            f"and there are {len(message.data)} bytes"
        )
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    pixels: np.ndarray = np.ndarray(
        (height, width, channels), dtype, memoryview(message.data), 0, strides
    )
    return pixels.astype(dtype.newbyteorder("="), copy=False)


def _decompress(data: memoryview, name: str) -> np.ndarray:
    """Pixels in OpenCV's channel order. The size is checked from the header alone."""
    try:
        stream = io.BytesIO(data)
        if (
            read_header(stream, f"the {name} image", MOST_MEGAPIXELS, ("PNG", "JPEG")).format
            != "JPEG"
        ):
            flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        elif name == "depth":
            raise FrameError(
                "the depth image is a JPEG, whose 8 bits have lost the distances: "
                "use the raw topic, compressedDepth, or PNG"
            )
        else:  # OpenCV would fill a truncated JPEG with grey
            image = PIL.Image.open(stream)
            pixels = cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)
            pixels = pixels[..., 0] if image.mode == "L" else pixels
    except FrameError:
        raise
    except DECODING_ERRORS:
        pixels = None
    if pixels is None:
        raise FrameError(f"the compressed {name} image is corrupt, or is not a PNG, JPEG or TIFF")
    return pixels


def _checked_depth(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim != 2 or pixels.dtype not in (np.uint16, np.float32):
        raise FrameError(
            f"the compressed depth image holds {pixels.dtype} of shape {pixels.shape}: "
            "8-bit or colourised depth has lost its distances"
        )
    return pixels


def _check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise FrameError(f"the {name} image is empty ({width}x{height})")
    check_size(width, height, f"the {name} image", MOST_MEGAPIXELS)
