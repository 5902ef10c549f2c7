"""Messages as drivers and transports make them. These encoders share no code with the decoders."""

import gzip
import struct
import zlib
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation import Settings
from rgbd_segmentation.io.writer import info_fields
from rgbd_segmentation.messages import wire
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.messages.pairing import COLOR, DEPTH
from rgbd_segmentation.messages.stream import Stream

FRAME = "camera_rgb_optical_frame"
SECOND = 10**9
START = 1_700_000_000 * SECOND


class Draft(NamedTuple):
    """A message that still needs its header."""

    typename: str
    fields: dict

    def but(self, **fields):
        return Draft(self.typename, self.fields | fields)

    def stamped(self, stamp=START, frame_id=FRAME):
        return self.but(header=wire.header(stamp, frame_id))

    def message(self):
        return wire.build(*self)

    def serialized(self):
        return wire.serialize(*self)


def image(pixels, encoding, padding=0, big_endian=False):
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = ordered.reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    layout = dict(height=pixels.shape[0], width=pixels.shape[1], step=rows.shape[1])
    return Draft(
        wire.IMAGE, dict(layout, encoding=encoding, is_bigendian=int(big_endian), data=rows.ravel())
    )


def info(camera, **fields):
    return Draft(wire.CAMERA_INFO, info_fields(camera) | fields)


def compressed(payload, format):
    return Draft(wire.COMPRESSED_IMAGE, dict(format=format, data=np.frombuffer(payload, np.uint8)))


def encoded(pixels, suffix):
    """An image file's bytes, from RGB or one channel."""
    return cv2.imencode(suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def compressed_depth(values, codec="png", encoding="16UC1", scale=0.0, offset=0.0):
    payload = encoded(values, ".png") if codec == "png" else rvl(values)
    return compressed(
        struct.pack("<iff", 0, scale, offset) + payload, f"{encoding}; compressedDepth {codec}"
    )


def rvl(depth):
    values, numbers, at, previous = depth.ravel().tolist(), [], 0, 0
    while at < len(values):
        start = at
        while at < len(values) and not values[at]:
            at += 1
        first = at
        while at < len(values) and values[at]:
            at += 1
        numbers += [first - start, at - first]
        for value in values[first:at]:
            delta, previous = value - previous, value
            numbers.append(2 * delta if delta >= 0 else -2 * delta - 1)
    digits = ""
    for number in numbers:
        while number > 7:
            digits, number = digits + f"{8 + number % 8:x}", number // 8
        digits += str(number)
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<{len(words) + 2}I", depth.shape[1], depth.shape[0], *words)


def png_claiming(width, height):
    """A tiny PNG whose header claims another size."""
    payload = encoded(np.zeros((2, 2), np.uint16), ".png")
    header = b"IHDR" + struct.pack(">II", width, height) + payload[24:29]
    return payload[:12] + header + struct.pack(">I", zlib.crc32(header)) + payload[33:]


def bayer(color, pattern):
    mosaic = np.empty(color.shape[:2], np.uint8)
    for letter, (y, x) in zip(pattern, np.ndindex(2, 2), strict=True):
        mosaic[y::2, x::2] = color[y::2, x::2, "rgb".index(letter)]
    return image(mosaic, f"bayer_{pattern}8")


def _yuv_planes(color):
    """BT.601."""
    matrix = [[0.257, 0.504, 0.098], [-0.148, -0.291, 0.439], [0.439, -0.368, -0.071]]
    return np.moveaxis(np.rint(color @ np.transpose(matrix) + (16, 128, 128)), 2, 0)


def yuv(color, encoding):
    """One chroma sample for two pixels."""
    light, blue, red = _yuv_planes(color)
    chroma = np.dstack([blue[:, ::2], red[:, ::2]]).reshape(light.shape)
    planes = [chroma, light] if encoding == "yuv422" else [light, chroma]
    return image(np.dstack(planes).astype(np.uint8), encoding)


def planar(color, encoding, padding=0):
    """NV12, NV21 or NV24."""
    light, blue, red = _yuv_planes(color)
    chroma = np.dstack([red, blue] if encoding == "nv21" else [blue, red])
    chroma = chroma if encoding == "nv24" else chroma[::2, ::2]
    planes = [
        image(plane.astype(np.uint8), encoding, padding * plane[0].size // light.shape[1])
        for plane in (light, chroma)
    ]
    return planes[0].but(data=np.concatenate([plane.fields["data"] for plane in planes]))


def zstd(draft):
    """An Image as zstd_image_transport sends it, which is with gzip."""
    *layout, encoding, data = map(
        draft.fields.get, ("height", "width", "is_bigendian", "step", "encoding", "data")
    )
    header = struct.pack("<IIBII", *layout, len(encoding)) + encoding.encode()
    return compressed(header + gzip.compress(data, mtime=0), "zstd")


def with_alpha(color):
    return np.dstack([color, np.full(color.shape[:2], 255, np.uint8)])


def metres(depth, missing=np.nan):
    """Millimetres as 32FC1."""
    return np.where(depth > 0, depth * np.float32(0.001), np.float32(missing))


def published(color, depth, camera, depth_camera=None, outputs=OUTPUTS, **settings):
    """What a stream answers to one pair of drafts, by the outputs' names."""
    stream = Stream(Settings(**settings), ("color/image_raw", "depth/image_raw"))
    for side, calibrated in ((COLOR, camera), (DEPTH, depth_camera)):
        if calibrated:
            stream.intake.add_info(side, info(calibrated).stamped().message())
    messages = stream.answer(color.message(), depth.message(), outputs).messages()
    return {name: wire.TYPES.deserialize_cdr(d, OUTPUTS[name].typename) for name, d in messages}


def pixels_of(message):
    kind = {"mono16": "<u2", "16UC1": "<u2", "32FC1": "<f4"}.get(message.encoding, "u1")
    values = np.frombuffer(message.data, kind).reshape(message.height, message.width, -1)
    return values.squeeze(2) if values.shape[2] == 1 else values
