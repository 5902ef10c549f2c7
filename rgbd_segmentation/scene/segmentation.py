"""One frame's regions, by either preset."""

import numpy as np

from ..core.frame import Frame
from ..settings import Settings
from . import learned
from .regions import Partition


def partition(frame: Frame, settings: Settings, earlier: np.ndarray | None = None) -> Partition:
    """`earlier` is the previous frame's ids, moved to this one, at any size."""
    if settings.preset == "paper":
        from . import paper  # scikit-learn takes half a second to import

        return paper.partition(frame, settings)
    return learned.partition(frame, settings, earlier)
