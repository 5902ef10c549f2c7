"""What the pipeline makes of one frame."""

from dataclasses import dataclass, field

import numpy as np

from .core.frame import Frame
from .draw.overlay import draw_overlay
from .geometry.boxes import OrientedBox
from .geometry.clouds import point_cloud


@dataclass
class Result:
    """What was not asked for, or is not part of the `mode`, is None or empty.

    `state` is the object's: "none", "found", "chosen" or "lost". `seconds` is each stage's time.
    """

    frame: Frame
    labels: np.ndarray | None = None
    mask: np.ndarray | None = None
    state: str = "none"
    object_box: OrientedBox | None = None
    region_boxes: dict[int, OrientedBox] = field(default_factory=dict)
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

    def overlay(self) -> np.ndarray:
        return draw_overlay(self.frame.color, self.labels, self.mask)

    def cloud(self, *, object_only: bool = False) -> np.ndarray:
        """Points with x, y, z, rgb and label: (H, W) with NaN, or the object's (1, N)."""
        labels = np.zeros(self.frame.shape, np.uint16) if self.labels is None else self.labels
        mask = np.zeros(self.frame.shape, bool) if self.mask is None else self.mask
        return point_cloud(self.frame, labels, mask if object_only else None)
