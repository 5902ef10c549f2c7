"""The pixels of Image and CompressedImage messages, from rclpy or from a bag."""

import io
import struct
import warnings
from typing import Any

import cv2
import numpy as np
import PIL.Image

from ..errors import FrameError
from .rvl import decode_rvl

MOST_PIXELS = 16_000_000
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
_DEPTH_HEADER = struct.Struct("<iff")
_RVL_HEADER = struct.Struct("<II")


def encoding_of(message: Any) -> str:
    """The image's encoding, before any compression."""
    return message.format.split(";")[0].strip() if is_compressed(message) else message.encoding


def is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def decode_color(message: Any) -> np.ndarray:
    """(H, W, 3) RGB uint8."""
    encoding = encoding_of(message)
    if is_compressed(message):
        pixels = _decompress(memoryview(message.data), "colour")
        # Whatever the format says, the payload is in OpenCV's order, or else a Bayer mosaic.
        if pixels.ndim == 3 or encoding not in COLOR_ENCODINGS or "bayer" not in encoding:
            encoding = "bgr8" if pixels.ndim == 3 else "mono8"
    elif encoding in COLOR_ENCODINGS:
        pixels = _raw_pixels(message, *COLOR_ENCODINGS[encoding][:2], "colour")
    else:
        raise FrameError(
            f"the colour image has the encoding '{encoding}', "
            "which is not RGB, BGR, mono, YUV 4:2:2 or Bayer"
        )
    conversion = COLOR_ENCODINGS[encoding][2]
    try:
        pixels = pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as cause:
        raise FrameError(f"no {encoding} image can be of shape {pixels.shape}") from cause
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=1 / 257)


def decode_depth(message: Any) -> np.ndarray:
    """(H, W) uint16 millimetres or float32 metres."""
    encoding = encoding_of(message)
    if not is_compressed(message):
        if encoding not in DEPTH_ENCODINGS:
            raise FrameError(
                f"the depth image has the encoding '{encoding}', not 16UC1, mono16 or 32FC1"
            )
        return _raw_pixels(message, DEPTH_ENCODINGS[encoding], 1, "depth")[..., 0]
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
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of sizes that are refused below
            image = PIL.Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF"))
        _check_size(*image.size, name)
        if image.format != "JPEG":
            flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        elif name == "depth":
            raise FrameError(
                "the depth image is a JPEG, whose 8 bits have lost the distances: "
                "use the raw topic, compressedDepth, or PNG"
            )
        else:  # OpenCV would fill a truncated JPEG with grey
            pixels = cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)
            pixels = pixels[..., 0] if image.mode == "L" else pixels
    except FrameError:
        raise
    except PIL.Image.DecompressionBombError as cause:
        raise FrameError(f"the {name} image is far over the limit of 16 megapixels") from cause
    except (OSError, ValueError, SyntaxError, cv2.error):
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
    if width * height > MOST_PIXELS:
        raise FrameError(f"the {name} image is {width}x{height}, over the limit of 16 megapixels")
