"""A result as message fields, built once for the node and the bag writer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..core.depth import to_units
from ..core.transforms import transformed
from ..draw.overlay import PALETTE
from ..geometry.boxes import OrientedBox
from ..pipeline import PICTURED
from ..result import Result
from .intake import Input
from .wire import IMAGE, Fields, header, image_fields

_CLOUD, _MARKER = "sensor_msgs/msg/PointCloud2", "visualization_msgs/msg/Marker"
_POINT_FIELD_TYPES = {"f": 7, "u": 6}
_CUBE, _DELETE_ALL = 1, 3
_THINNEST = 0.001  # metres; RViz refuses a scale of 0


@dataclass(frozen=True)
class Output:
    """A topic's type, the parts of a result that it needs, and how it is made.

    It has no message in the mode `not_in`, nor when `make` returns None.
    """

    typename: str
    needs: tuple[str, ...]
    make: Callable[[Result, Input], Fields | None]
    not_in: str = ""


def _stamped(source: Input, fields: Fields) -> Fields:
    return {"header": header(source.stamp, source.frame_id), **fields}


def _image(source: Input, pixels: np.ndarray | None, encoding: str) -> Fields:
    assert pixels is not None
    pixels = pixels.view(np.uint8) * np.uint8(255) if pixels.dtype == bool else pixels
    return _stamped(source, image_fields(pixels, encoding))


def _depth_filled(result: Result, source: Input) -> Fields:
    if source.depth_encoding != "32FC1":
        units = to_units(result.depth_filled, source.depth_scale)
        return _image(source, units, source.depth_encoding)
    missing = np.float32(0 if result.frame.valid.any() else np.nan)
    return _image(source, result.depth_filled / np.float32(source.depth_scale) + missing, "32FC1")


def _cloud(source: Input, points: np.ndarray, *, dense: bool) -> Fields:
    if source.transform is not None:
        positions = points.reshape(-1).view(np.float32).reshape(-1, points.itemsize // 4)[:, :3]
        positions[:] = transformed(positions, source.transform)
    layout = [
        dict(name=name, offset=offset, datatype=_POINT_FIELD_TYPES[dtype.kind], count=1)
        for name, (dtype, offset, *_) in (points.dtype.fields or {}).items()
    ]
    height, width = points.shape
    fields = dict(height=height, width=width, fields=layout, is_dense=dense)
    steps = dict(point_step=points.itemsize, row_step=width * points.itemsize)
    return _stamped(source, {**fields, **steps, "data": points.reshape(-1).view(np.uint8)})


def _named(names: str, values: np.ndarray) -> Fields:
    return dict(zip(names, values.tolist(), strict=True))


def _pose(source: Input, box: OrientedBox) -> Fields:
    if (transform := source.transform) is not None:
        centre, axes = transformed(box.centre, transform), transform[:3, :3] @ box.axes
        box = replace(box, centre=centre, axes=axes)
    return {"position": _named("xyz", box.centre), "orientation": _named("xyzw", box.quaternion)}


def _marker(source: Input, namespace: str, label: int, box: OrientedBox) -> Fields:
    color = np.append(PALETTE[label] / 255, 0.3) if namespace == "regions" else np.full(4, 0.8)
    shape = {
        "type": _CUBE,
        "pose": _pose(source, box),
        "scale": _named("xyz", np.maximum(box.size, _THINNEST)),
    }
    return _stamped(source, {"ns": namespace, "id": label, "color": _named("rgba", color), **shape})


def _markers(result: Result, source: Input) -> Fields:
    # Deleting all first leaves nothing stale, even for a subscriber that missed a message.
    markers = [_stamped(source, {"action": _DELETE_ALL})]
    markers += [_marker(source, "regions", *entry) for entry in result.region_boxes.items()]
    if result.object_box:
        markers.append(_marker(source, "object", result.object_region, result.object_box))
    return {"markers": markers}


def _object_pose(result: Result, source: Input) -> Fields | None:
    box = result.object_box
    return _stamped(source, {"pose": _pose(source, box)}) if box else None


def _object_box(result: Result, source: Input) -> Fields:
    if result.object_box is None:
        return _stamped(source, {"ns": "object", "action": _DELETE_ALL})
    marker = _marker(source, "object", result.object_region, result.object_box)
    return marker | {"lifetime": {"nanosec": 500_000_000}}  # its id changes with the region's


_BOTH = ("labels", "mask")
OUTPUTS = {
    "labels": Output(IMAGE, ("labels",), lambda r, s: _image(s, r.labels, "mono16"), "object"),
    "object/mask": Output(IMAGE, ("mask",), lambda r, s: _image(s, r.mask, "mono8"), "scene"),
    "object/state": Output(
        "std_msgs/msg/String", ("mask",), lambda r, _: {"data": r.state}, "scene"
    ),
    "object/pose": Output("geometry_msgs/msg/PoseStamped", ("object_box",), _object_pose, "scene"),
    "object/box": Output(_MARKER, ("labels", "object_box"), _object_box, "scene"),
    "object/cloud": Output(
        _CLOUD, _BOTH, lambda r, s: _cloud(s, r.cloud(object_only=True), dense=True), "scene"
    ),
    "overlay": Output(IMAGE, PICTURED, lambda r, s: _image(s, r.overlay(), "rgb8")),
    "depth_filled": Output(IMAGE, (), _depth_filled),
    "depth_valid": Output(IMAGE, (), lambda r, s: _image(s, r.depth_valid, "mono8")),
    "cloud": Output(_CLOUD, ("labels",), lambda r, s: _cloud(s, r.cloud(), dense=False)),
    "markers": Output(f"{_MARKER}Array", ("region_boxes", "object_box"), _markers),
}
