"""Messages as CDR bytes, which rclpy publishes and bags store as they are."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

Fields = dict[str, Any]

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
TYPES: Any = get_typestore(Stores.ROS2_JAZZY)
# The fields of vision_msgs 4, which rosbags lacks. A test holds their hashes to the package's.
_HEADER, _RESULTS = "std_msgs/Header header", "ObjectHypothesisWithPose[] results"
for _name, *_fields in (
    ("ObjectHypothesis", "string class_id", "float64 score"),
    (
        "ObjectHypothesisWithPose",
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ),
    ("Point2D", "float64 x", "float64 y"),
    ("Pose2D", "Point2D position", "float64 theta"),
    ("BoundingBox2D", "Pose2D center", "float64 size_x", "float64 size_y"),
    ("BoundingBox3D", "geometry_msgs/Pose center", "geometry_msgs/Vector3 size"),
    ("Detection2D", _HEADER, _RESULTS, "BoundingBox2D bbox", "string id"),
    ("Detection3D", _HEADER, _RESULTS, "BoundingBox3D bbox", "string id"),
    ("Detection2DArray", _HEADER, "Detection2D[] detections"),
    ("Detection3DArray", _HEADER, "Detection3D[] detections"),
):
    TYPES.register(get_types_from_msg("\n".join(_fields), f"vision_msgs/msg/{_name}"))
_AFTER_DATA = {IMAGE: 0, POINT_CLOUD: 1}  # bytes
_SECOND = 1_000_000_000


def build(typename: str, fields: Fields) -> Any:
    """A message from nested dictionaries. Fields that are left out are zero or empty."""
    values = dict(_blank(typename))
    for name, value in fields.items():
        kind, detail = _layout(typename)[name]
        if kind == Nodetype.NAME:
            value = build(detail, value)
        elif kind != Nodetype.BASE and detail[0][0] == Nodetype.NAME:
            value = [build(detail[0][1], item) for item in value]
        values[name] = value
    return TYPES.types[typename](**values)


def serialize(typename: str, fields: Fields) -> bytes:
    if typename not in _AFTER_DATA or "data" not in fields:
        return bytes(TYPES.serialize_cdr(build(typename, fields), typename))
    # The bulk is copied once, and not three times. It follows its length, and needs no padding.
    data = np.ascontiguousarray(fields["data"])
    rest = TYPES.serialize_cdr(build(typename, fields | {"data": data[:0]}), typename)
    end = len(rest) - _AFTER_DATA[typename]
    return b"".join((rest[: end - 4], np.uint32(len(data)).tobytes(), data.data, rest[end:]))


def stamp_of(message: Any) -> int:
    """A message's stamp in nanoseconds."""
    return message.header.stamp.sec * _SECOND + message.header.stamp.nanosec


def header(stamp: int, frame_id: str) -> Fields:
    return {"stamp": {"sec": stamp // _SECOND, "nanosec": stamp % _SECOND}, "frame_id": frame_id}


def image_fields(pixels: np.ndarray, encoding: str) -> Fields:
    """An Image's fields, less its header."""
    data = np.ascontiguousarray(pixels).reshape(-1).view(np.uint8)
    height, width = pixels.shape[:2]
    return dict(height=height, width=width, encoding=encoding, step=len(data) // height, data=data)


@cache
def _layout(typename: str) -> dict[str, Any]:
    return dict(TYPES.fielddefs[typename][1])


@cache
def _blank(typename: str) -> Fields:
    def zero(kind: Nodetype, detail: Any) -> Any:
        if kind == Nodetype.NAME:
            return build(detail, {})
        if kind == Nodetype.BASE:
            return "" if detail[0] == "string" else 0
        (item_kind, item), length = detail
        return [] if item_kind == Nodetype.NAME else np.zeros(length, item[0])

    return {name: zero(*description) for name, description in _layout(typename).items()}
