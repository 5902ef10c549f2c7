"""A frame with whatever truth is known about it."""

from dataclasses import dataclass

import numpy as np

from .camera import Camera


@dataclass
class Sample:
    """`labels` are region ids with 0 for unknown; `mask` marks the foreground object."""

    name: str
    color: np.ndarray
    depth: np.ndarray | None
    camera: Camera | None
    labels: np.ndarray | None = None
    mask: np.ndarray | None = None
