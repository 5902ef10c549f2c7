"""What the pipeline makes of one frame."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .core.frame import Frame
from .draw.overlay import draw_outlines, draw_overlay
from .geometry.boxes import OrientedBox
from .geometry.clouds import point_cloud
from .geometry.inventory import Object, Surface


@dataclass
class Result:
    """What was not asked for, or is not part of the `mode`, is None or empty.

    `state` is the object's: "none", "found", "chosen" or "lost", and `reason` says why it is lost.
    A `carried` result is the last frame's, moved onto this one. `seconds` is each stage's time.
    """

    frame: Frame
    labels: np.ndarray | None = None
    mask: np.ndarray | None = None
    state: str = "none"
    reason: str = ""
    object_box: OrientedBox | None = None
    region_boxes: dict[int, OrientedBox] = field(default_factory=dict)
    objects: list[Object] = field(default_factory=list)
    remembered: list[Object] = field(default_factory=list)
    object_labels: np.ndarray | None = None
    surfaces: list[Surface] = field(default_factory=list)
    surface_labels: np.ndarray | None = None
    carried: bool = False
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def depth_valid(self) -> np.ndarray:
        """(H, W) bool: where depth was measured."""
        return self.frame.measured.copy()

    @property
    def depth_filled(self) -> np.ndarray:
        """(H, W) float32 metres without holes, or all 0 if nothing was measured."""
        return self.frame.filled if self.frame.valid.any() else self.frame.depth

    @property
    def object_region(self) -> int:
        """The id of the region that holds most of the object, or 0."""
        if self.labels is None or self.mask is None:
            return 0
        return int(np.bincount(self.labels[self.mask], minlength=1).argmax())

    def summary(self) -> dict[str, list[dict[str, Any]]]:
        """The objects and the surfaces in plain values, as JSON holds them."""

        def plain(source: object, *names: str) -> dict[str, Any]:
            return {name: np.asarray(getattr(source, name, None)).tolist() for name in names}

        return {
            "objects": [
                plain(o, "id", "score", "support") | plain(o.box, "centre", "size", "quaternion")
                for o in self.objects
            ],
            "surfaces": [
                plain(s, "id", "kind", "normal", "offset", "outline") for s in self.surfaces
            ],
        }

    def overlay(self) -> np.ndarray:
        """RGB: tinted regions, or else tinted objects, with whatever else the result holds."""
        tints = self.object_labels if self.labels is None else self.labels
        picture = draw_overlay(self.frame.color, tints, self.mask)
        if self.surface_labels is not None:
            draw_outlines(picture, self.surface_labels, {s.id: s.kind for s in self.surfaces})
        if self.object_labels is not None:
            draw_outlines(picture, self.object_labels, {o.id: str(o.id) for o in self.objects})
        return picture

    def cloud(self, *, object_only: bool = False) -> np.ndarray:
        """Points with x, y, z, rgb and label: (H, W) with NaN, or the object's (1, N)."""
        labels = np.zeros(self.frame.shape, np.uint16) if self.labels is None else self.labels
        mask = np.zeros(self.frame.shape, bool) if self.mask is None else self.mask
        pixels = np.flatnonzero(mask & self.frame.measured) if object_only else None
        return point_cloud(self.frame, labels, self.frame.pose, pixels)
