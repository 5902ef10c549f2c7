"""A result as message fields, built once for the node and the bag writer."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.depth import to_units
from ..core.transforms import transformed
from ..geometry.boxes import OrientedBox
from ..geometry.clouds import point_cloud
from ..geometry.inventory import Object, Surface
from ..geometry.obstacles import obstacle_pixels
from ..pipeline import PICTURED
from ..result import Result
from . import shapes
from .intake import Input
from .placing import Placement
from .wire import IMAGE, POINT_CLOUD, Fields, header, image_fields

_MARKER = "visualization_msgs/msg/Marker"
_POINT_FIELD_TYPES = {"f": 7, "u": 6}


@dataclass
class Composer:
    """Makes one frame's messages. The 3-D ones are only for a frame that could be placed."""

    source: Input
    result: Result
    place: Placement

    def labels(self) -> Fields:
        return self._image(self.result.labels, "mono16")

    def mask(self) -> Fields:
        return self._image(self.result.mask, "mono8")

    def state(self) -> Fields:
        return {"data": self.result.state}

    def object_labels(self) -> Fields:
        return self._image(self.result.object_labels, "mono16")

    def overlay(self) -> Fields:
        return self._image(self.result.overlay(), "rgb8")

    def depth_valid(self) -> Fields:
        return self._image(self.result.frame.measured, "mono8")

    def depth_filled(self) -> Fields:
        source, metres = self.source, self.result.depth_filled
        if source.depth_encoding != "32FC1":
            return self._image(to_units(metres, source.depth_scale), source.depth_encoding)
        missing = np.float32(0 if self.result.frame.valid.any() else np.nan)
        return self._image(metres / np.float32(source.depth_scale) + missing, "32FC1")

    def detections_2d(self) -> Fields:
        assert self.result.object_labels is not None
        found = shapes.detections_2d(self.result.objects, self.result.object_labels)
        return self._flat | {"detections": [self._flat | one for one in found]}

    def detections(self) -> Fields:
        found = shapes.detections_3d(self._objects(self.result.objects))
        return self._solid | {"detections": [self._solid | one for one in found]}

    def object_pose(self) -> Fields | None:
        box = self.result.object_box
        return self._solid | {"pose": shapes.poses([self._box(box)])[0]} if box else None

    def object_box(self) -> Fields:
        if not (markers := self._object_marker()):
            return self._solid | {"ns": "object", "action": shapes.DELETE_ALL}
        # Its id changes with the region's.
        return self._solid | markers[0] | {"lifetime": {"nanosec": 500_000_000}}

    def markers(self) -> Fields:
        boxes = {label: self._box(box) for label, box in self.result.region_boxes.items()}
        return self._markers(shapes.box_markers("regions", boxes, 0.3) + self._object_marker())

    def object_markers(self) -> Fields:
        markers = shapes.object_markers("objects", self._objects(self.result.objects), 0.5)
        remembered = self._objects(self.result.remembered)
        return self._markers(markers + shapes.object_markers("remembered", remembered, 0.15))

    def surfaces(self) -> Fields:
        return self._markers(map(shapes.outline_marker, self._surfaces(self._to_output)))

    def cloud(self) -> Fields:
        return self._cloud(self.result.labels)

    def object_cloud(self) -> Fields:
        chosen = self.result.mask & self.result.frame.measured
        return self._cloud(self.result.labels, np.flatnonzero(chosen))

    def objects_cloud(self) -> Fields:
        pixels = [np.empty(0, np.intp), *(found.pixels() for found in self.result.objects)]
        return self._cloud(self.result.object_labels, np.concatenate(pixels))

    def obstacles(self) -> Fields:
        frame, labels, pose = self.result.frame, self.result.object_labels, self.place.to_output
        assert labels is not None and pose is not None
        floors = (s for s in self._surfaces(self._to_optical) if s.kind == "floor")
        floor = next((np.append(s.normal, s.offset) for s in floors), None)
        return self._cloud(labels, obstacle_pixels(frame, floor, labels, pose))

    def snapshot(self) -> str:
        """The objects and surfaces as JSON."""
        objects, surfaces = self._objects(self.result.objects), [*self._surfaces(self._to_output)]
        summary = Result(self.result.frame, objects=objects, surfaces=surfaces).summary()
        where = {"stamp": self.source.stamp / 1e9, "frame_id": self.place.output_frame}
        return json.dumps(where | summary)

    @cached_property
    def _flat(self) -> Fields:
        return {"header": header(self.source.stamp, self.source.frame_id)}

    @cached_property
    def _solid(self) -> Fields:
        return {"header": header(self.source.stamp, self.place.output_frame)}

    @cached_property
    def _to_optical(self) -> np.ndarray:
        """From the frame of the result's boxes and planes."""
        pose = self.result.frame.pose
        return np.eye(4) if pose is None else np.linalg.inv(pose)

    @cached_property
    def _to_output(self) -> np.ndarray:
        return self.place.to_output @ self._to_optical

    def _box(self, box: OrientedBox) -> OrientedBox:
        pose = self._to_output
        return OrientedBox(transformed(box.centre, pose), pose[:3, :3] @ box.axes, box.size)

    def _objects(self, objects: Iterable[Object]) -> list[Object]:
        return [replace(found, box=found.box and self._box(found.box)) for found in objects]

    def _surfaces(self, pose: np.ndarray) -> Iterable[Surface]:
        for surface in self.result.surfaces:
            normal, outline = pose[:3, :3] @ surface.normal, transformed(surface.outline, pose)
            offset = float(surface.offset + normal @ pose[:3, 3])
            yield replace(surface, normal=normal, offset=offset, outline=outline)

    def _object_marker(self) -> list[Fields]:
        box = self.result.object_box
        boxes = {self.result.object_region: self._box(box)} if box else {}
        return shapes.box_markers("object", boxes, 0.8, grey=0.8)

    def _markers(self, markers: Iterable[Fields]) -> Fields:
        # Deleting all first leaves nothing stale, even for a subscriber that missed a message.
        return {"markers": [self._solid | one for one in ({"action": shapes.DELETE_ALL}, *markers)]}

    def _image(self, pixels: np.ndarray | None, encoding: str) -> Fields:
        assert pixels is not None
        pixels = pixels.view(np.uint8) * np.uint8(255) if pixels.dtype == bool else pixels
        return self._flat | image_fields(pixels, encoding)

    def _cloud(self, labels: np.ndarray | None, pixels: np.ndarray | None = None) -> Fields:
        frame = self.result.frame
        labels = np.zeros(frame.shape, np.uint16) if labels is None else labels
        points = point_cloud(frame, labels, self.place.to_output, pixels)
        layout = [
            dict(name=name, offset=offset, datatype=_POINT_FIELD_TYPES[dtype.kind], count=1)
            for name, (dtype, offset, *_) in (points.dtype.fields or {}).items()
        ]
        height, width = points.shape
        fields = dict(height=height, width=width, fields=layout, is_dense=pixels is not None)
        steps = dict(point_step=points.itemsize, row_step=width * points.itemsize)
        return self._solid | fields | steps | {"data": points.reshape(-1).view(np.uint8)}


@dataclass(frozen=True)
class Output:
    """A topic's type, the parts of a result that it needs, and how it is made.

    It has no message in the mode `not_in`, nor when `make` returns None.
    """

    typename: str
    needs: tuple[str, ...]
    make: Callable[[Composer], Fields | None]
    not_in: str = ""

    @property
    def is_3d(self) -> bool:
        return self.typename not in (IMAGE, _STRING, _DETECTIONS_2D)


_STRING, _DETECTIONS_2D = "std_msgs/msg/String", "vision_msgs/msg/Detection2DArray"
_OBJECTS, LISTED = ("objects",), ("objects", "surfaces")
# Small and urgent ones come first.
OUTPUTS = {
    "labels": Output(IMAGE, ("labels",), Composer.labels, "object"),
    "object/mask": Output(IMAGE, ("mask",), Composer.mask, "scene"),
    "object/state": Output(_STRING, ("mask",), Composer.state, "scene"),
    "object/pose": Output(
        "geometry_msgs/msg/PoseStamped", ("object_box",), Composer.object_pose, "scene"
    ),
    "object/box": Output(_MARKER, ("labels", "object_box"), Composer.object_box, "scene"),
    "objects/detections": Output("vision_msgs/msg/Detection3DArray", _OBJECTS, Composer.detections),
    "objects/detections_2d": Output(_DETECTIONS_2D, _OBJECTS, Composer.detections_2d),
    "objects/labels": Output(IMAGE, _OBJECTS, Composer.object_labels),
    "obstacles": Output(POINT_CLOUD, LISTED, Composer.obstacles),
    "object/cloud": Output(POINT_CLOUD, ("labels", "mask"), Composer.object_cloud, "scene"),
    "objects/cloud": Output(POINT_CLOUD, _OBJECTS, Composer.objects_cloud),
    "objects/markers": Output(f"{_MARKER}Array", _OBJECTS, Composer.object_markers),
    "surfaces": Output(f"{_MARKER}Array", ("surfaces",), Composer.surfaces),
    "overlay": Output(IMAGE, PICTURED, Composer.overlay),
    "depth_filled": Output(IMAGE, (), Composer.depth_filled),
    "depth_valid": Output(IMAGE, (), Composer.depth_valid),
    "cloud": Output(POINT_CLOUD, ("labels",), Composer.cloud),
    "markers": Output(f"{_MARKER}Array", ("region_boxes", "object_box"), Composer.markers),
}
