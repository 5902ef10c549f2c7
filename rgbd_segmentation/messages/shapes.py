"""Boxes and outlines as the fields of markers and detections."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.ndimage import find_objects
from scipy.spatial.transform import Rotation

from ..draw.overlay import PALETTE
from ..geometry.boxes import OrientedBox
from ..geometry.inventory import Object, Surface
from .wire import Fields

_CUBE, _LINE_STRIP, _TEXT = 1, 4, 9
DELETE_ALL = 3
_THINNEST = 0.001  # metres; RViz refuses a scale of 0
_SURFACE_COLORS = {"floor": (0.3, 0.9, 0.3), "wall": (0.4, 0.6, 1.0), "support": (1.0, 0.7, 0.2)}
_UNTURNED = {"orientation": {"w": 1.0}}


def poses(boxes: Sequence[OrientedBox]) -> list[Fields]:
    if not boxes:
        return []
    turns = Rotation.from_matrix(np.array([box.axes for box in boxes])).as_quat(canonical=True)
    return [
        {"position": _named("xyz", box.centre.tolist()), "orientation": _named("xyzw", turn)}
        for box, turn in zip(boxes, turns.tolist(), strict=True)
    ]


def box_markers(
    namespace: str, boxes: Mapping[int, OrientedBox], alpha: float, grey: float | None = None
) -> list[Fields]:
    """Each has the colour of its id, or else is `grey`."""
    return [
        {
            "ns": namespace,
            "id": number,
            "type": _CUBE,
            "pose": pose,
            "scale": _named("xyz", (max(side, _THINNEST) for side in box.size.tolist())),
            "color": _named("rgba", [*([grey] * 3 if grey else PALETTE[number] / 255), alpha]),
        }
        for (number, box), pose in zip(boxes.items(), poses([*boxes.values()]), strict=True)
    ]


def object_markers(namespace: str, objects: Iterable[Object], alpha: float) -> list[Fields]:
    """A box for each object that has one, and its id as text."""
    boxes = box_markers(namespace, {found.id: found.box for found in objects if found.box}, alpha)
    white = _named("rgba", (1, 1, 1, 2 * alpha))
    text = {"ns": f"{namespace}/ids", "type": _TEXT, "scale": {"z": 0.04}, "color": white}
    return boxes + [box | text | {"text": str(box["id"])} for box in boxes]


def outline_marker(surface: Surface) -> Fields:
    points = [_named("xyz", point) for point in surface.outline.tolist()]
    return {
        "ns": surface.kind,
        "id": surface.id,
        "type": _LINE_STRIP,
        "pose": _UNTURNED,
        "scale": {"x": 0.01},
        "color": _named("rgba", (*_SURFACE_COLORS[surface.kind], 1)),
        "points": points + points[:1],
    }


def detections_3d(objects: Iterable[Object]) -> list[Fields]:
    """Objects without measured depth have no box, and are left out."""
    boxed = [(found, found.box) for found in objects if found.box]
    return [
        _detection(found, pose, {"center": pose, "size": _named("xyz", box.size.tolist())})
        for (found, box), pose in zip(boxed, poses([box for _, box in boxed]), strict=True)
    ]


def detections_2d(objects: Iterable[Object], labels: np.ndarray) -> list[Fields]:
    """Each box runs from the left edge of its first pixel to the right edge of its last."""
    windows, detections = dict(enumerate(find_objects(labels), 1)), []
    for found in objects:
        if window := windows.get(found.id):
            y, x = window
            centre = {"x": (x.start + x.stop) / 2, "y": (y.start + y.stop) / 2}
            size = {"size_x": x.stop - x.start, "size_y": y.stop - y.start}
            detections.append(
                _detection(found, _UNTURNED, {"center": {"position": centre}, **size})
            )
    return detections


def _detection(found: Object, pose: Fields, box: Fields) -> Fields:
    result = {"hypothesis": {"class_id": "object", "score": found.score}, "pose": {"pose": pose}}
    return {"id": str(found.id), "results": [result], "bbox": box}


def _named(names: str, values: Iterable[float]) -> Fields:
    return dict(zip(names, values, strict=True))
