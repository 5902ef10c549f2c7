"""Region ids that last from frame to frame."""

import numpy as np

from ..core.labels import overlaps
from .ids import IdCounter, paired
from .motion import Motion

_LEAST_OVERLAP = 0.25  # of the smaller of the two regions
_MOST_VOTES = 4  # frames that a pixel's usual id outlasts another


class RegionTracker:
    """Each region takes the id that it overlaps most, in the last frame and in those before it.

    The last frame alone would leave a surface that splits and joins again with a piece's id.
    """

    def __init__(self) -> None:
        self.counter = IdCounter()
        self._last: np.ndarray | None = None  # ids, at the working size
        self._usual = np.zeros((0, 0, 2), np.uint16)  # at half that: an id, and its lead in votes

    def predict(self, motion: Motion | None) -> np.ndarray | None:
        """The last frame's ids where they should be now, with 0 for what is new."""
        if motion is None or self._last is None:
            self._last = None
        else:
            self._last, self._usual = motion.carried(self._last), motion.carried(self._usual)
        return self._last

    def update(
        self, parts: np.ndarray, index_of_part: np.ndarray, owners: np.ndarray, former: np.ndarray
    ) -> np.ndarray:
        """The id of each index, which counts from 1. Index 0 is no region, and has the id 0.

        `owners` has each index's object, from 1, and `former` a region id for each object, or 0.
        If none of the object's regions has that id, its first takes it. `former` is then renewed.
        """
        regions = index_of_part.take(parts[::2, ::2])
        if self._last is None or self._last.shape != parts.shape:
            self._last = np.zeros(parts.shape, np.uint16)
            self._usual = np.zeros((*regions.shape, 2), np.uint16)
        usual, lead = self._usual.transpose(2, 0, 1)
        earlier = np.stack([self._last[::2, ::2], usual])
        ids = _matched(regions, earlier, len(owners))
        firsts = (owners == np.arange(1, len(former) + 1)[:, None]).argmax(axis=1)
        for index, number in zip(firsts, former, strict=True):
            if index and number and number not in ids[owners == owners[index]]:
                ids[ids == number], ids[index] = 0, number
        for index in np.flatnonzero(ids == 0)[1:]:
            ids[index] = self.counter.fresh(np.append(earlier, ids))
        former[:] = ids[firsts]
        now = ids.take(regions)
        usual = np.where(lead == 0, now, usual)
        lead = np.where(usual == now, np.minimum(lead + 1, _MOST_VOTES), lead - 1)
        self._last, self._usual = ids[index_of_part].take(parts), np.dstack([usual, lead])
        return ids


def _matched(regions: np.ndarray, earlier: np.ndarray, count: int) -> np.ndarray:
    """Each region's id in the images `earlier`, or 0. The largest overlaps choose first."""
    present = np.bincount(earlier.ravel()) > 0
    old_ids = np.flatnonzero(present)
    table = overlaps(np.broadcast_to(regions, earlier.shape), (present.cumsum() - 1).take(earlier))
    table[0] = table[:, old_ids == 0] = 0
    smaller = np.minimum(table.sum(axis=1, keepdims=True), table.sum(axis=0))
    found = paired((table * (table > _LEAST_OVERLAP * smaller)).T)
    ids = np.zeros(count, np.uint16)
    ids[: len(found)] = old_ids[found] * (found >= 0)
    return ids
