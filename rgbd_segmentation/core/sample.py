"""A frame with whatever truth is known about it."""

from dataclasses import dataclass

import numpy as np

from .camera import Camera


@dataclass
class Sample:
    """`labels` are region ids with 0 for unknown; `mask` marks the foreground object.

    `depth_scale` is the setting that `depth` still needs: metres for each of its units, or 0 for
    integer millimetres and float metres.
    """

    name: str
    color: np.ndarray
    depth: np.ndarray | None
    camera: Camera | None
    labels: np.ndarray | None = None
    mask: np.ndarray | None = None
    depth_scale: float = 0.0
