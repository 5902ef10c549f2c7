"""Region ids that last from frame to frame."""

from itertools import count

import numpy as np

from ..core.frame import Frame
from ..scene.regions import Partition, overlaps
from ..scene.segmentation import partition
from ..settings import Settings
from .motion import Motion

LAST_ID = 65535
_LEAST_OVERLAP = 0.25  # of the smaller of the two regions


class RegionTracker:
    """Each region takes the id of the one that it overlaps most in the previous frame."""

    def __init__(self) -> None:
        self._counter = (number % LAST_ID + 1 for number in count())
        self.forget()

    def forget(self) -> None:
        self._earlier: np.ndarray | None = None  # indices into `_ids`, at the working size
        self._ids = np.zeros(1, np.intp)  # index 0 is what was out of view

    def labels(self, frame: Frame, settings: Settings, motion: Motion | None) -> np.ndarray:
        earlier = None if motion is None or self._earlier is None else motion.carried(self._earlier)
        regions = partition(frame, settings, earlier)
        index_of_part = regions.ids_by_size().astype(np.uint16)
        self._earlier = index_of_part.take(regions.parts)
        self._ids = self._matched(regions, index_of_part, earlier)
        return regions.labels(self._ids[index_of_part], frame)

    def _matched(
        self, regions: Partition, index_of_part: np.ndarray, earlier: np.ndarray | None
    ) -> np.ndarray:
        ids = np.zeros(int(index_of_part.max()) + 1, np.intp)
        if earlier is not None and earlier.shape == regions.parts.shape:
            table = overlaps(index_of_part.take(regions.parts[::2, ::2]), earlier[::2, ::2])
            table[:, 0] = 0
            smaller = np.minimum(table.sum(axis=1, keepdims=True), table.sum(axis=0))
            pairs = np.argwhere(table > _LEAST_OVERLAP * smaller)
            taken = set()
            for new, old in pairs[np.argsort(-table[tuple(pairs.T)], kind="stable")].tolist():
                if not ids[new] and old not in taken:
                    ids[new] = self._ids[old]
                    taken.add(old)
        in_use = set(self._ids.tolist())
        unused = (number for number in self._counter if number not in in_use)
        for index in np.flatnonzero(ids == 0)[1:]:
            ids[index] = next(unused)
        return ids
