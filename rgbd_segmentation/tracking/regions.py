"""Region ids that last from frame to frame."""

import numpy as np

from ..core.labels import Partition, overlaps
from .motion import Motion

LAST_ID = 65535
_LEAST_OVERLAP = 0.25  # of the smaller of the two regions


class RegionTracker:
    """Each region takes the id of the one that it overlaps most in the previous frame."""

    def __init__(self) -> None:
        self.newest_id = 0
        self.forget()

    def forget(self) -> None:
        self._regions: np.ndarray | None = None  # indices into `_ids`, at the working size
        self._ids = np.zeros(1, np.intp)  # index 0 is what was out of view

    def predict(self, motion: Motion | None) -> np.ndarray | None:
        """The last frame's regions where they should be now, with 0 for what is new."""
        if self._regions is not None:
            self._regions = motion.carried(self._regions) if motion else None
        return self._regions

    def update(self, partition: Partition) -> np.ndarray:
        """The id of each of the partition's parts."""
        index_of_part = partition.ids_by_size().astype(np.uint16)
        regions = index_of_part.take(partition.parts)
        ids = np.zeros(int(index_of_part.max()) + 1, np.intp)
        if self._regions is not None and self._regions.shape == regions.shape:
            for new, old in _matches(overlaps(regions[::2, ::2], self._regions[::2, ::2])).items():
                ids[new] = self._ids[old]
        in_use = set(self._ids.tolist())
        for index in np.flatnonzero(ids == 0)[1:]:
            ids[index] = self._fresh_id(in_use)
        self._regions, self._ids = regions, ids
        return ids[index_of_part]

    def _fresh_id(self, in_use: set[int]) -> int:
        while True:
            self.newest_id = self.newest_id % LAST_ID + 1
            if self.newest_id not in in_use:
                return self.newest_id


def _matches(table: np.ndarray) -> dict[int, int]:
    """From new regions (rows) to old ones (columns), one to one, largest overlap first."""
    table[:, 0] = 0
    smaller = np.minimum(table.sum(axis=1, keepdims=True), table.sum(axis=0))
    pairs = np.argwhere(table > _LEAST_OVERLAP * smaller)
    matches: dict[int, int] = {}
    taken = set()
    for new, old in pairs[np.argsort(-table[tuple(pairs.T)], kind="stable")].tolist():
        if new not in matches and old not in taken:
            matches[new] = old
            taken.add(old)
    return matches
