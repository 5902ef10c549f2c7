"""Object ids that last, also while an object is hidden or out of view."""

from collections.abc import Collection
from copy import copy
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from ..core.frame import Frame
from ..core.transforms import transformed
from .ids import IdCounter, paired
from .layout import drift
from .motion import Motion, pose_of
from .tracks import TRACK, VIEW, Projection, likeness, moved, tracks_of

MOST_REMEMBERED = 128
_SIGHT = 40 * 30  # pixels, of the frames that are kept
_LEAST_OVERLAP = 0.15
# The likeness that is needed: of what flow has followed, of what is in its place, of all else.
_FOLLOWED, _IN_PLACE, ALIKE = 0.4, 0.55, 0.7
_SAME_SIZE = 0.55  # the least ratio of two areas, where little else says that they are one object
_MOST_ODD, _MOST_GROWN = 15, 3  # sightings
_YOUNG = 60  # sightings, during which a track may turn out to be an older one
_GONE, _MOST_DOUBT = 3, 1800  # the doubt that one sight of an empty place adds, and the last
_DRIFT, _MOST_SLACK = 0.1, 0.3  # of the way that odometry moved a place; metres


class ObjectTracker:
    """For each frame call `predict`, and then `update` if its objects were looked for.

    `image` has the last ids, moved into this frame. The id `kept` is never forgotten or given up.
    """

    def __init__(self) -> None:
        self.counter, self.kept, self.time = IdCounter(), 0, 0
        self.forget()

    def forget(self) -> None:
        self.tracks, self.image = np.zeros(0, TRACK), np.zeros((0, 0), np.uint16)
        self._sights: dict[int, Frame] = {}  # the frames in which the tracks were last seen
        self._wary = False

    def only(self, number: int) -> Self:
        """A tracker that knows one of the objects, and keeps it."""
        one = copy(self)
        one.tracks, one.kept = self.tracks[self.tracks["id"] == number], number
        one.image = self.image * (self.image == number)
        return one

    def predict(self, now: Frame, motion: Motion | None, *, posed: bool) -> None:
        self.now, self._posed, tracks = now, posed, self.tracks
        if motion is None or motion.after_pause or self.image.shape != now.shape:
            self.image, self._wary = np.zeros(now.shape, np.uint16), True
        elif len(tracks):
            self.image = motion.carried(self.image) * motion.steady
        way = np.linalg.norm(tracks["velocity"], axis=1)
        if motion and not posed:
            step = pose_of(now) @ np.linalg.inv(pose_of(motion.before))
            shifts = transformed(tracks["centre"], step) - tracks["centre"]
            way += _DRIFT * np.linalg.norm(shifts, axis=1)
        tracks["slack"] = np.minimum(tracks["slack"] + way, _MOST_SLACK)

    def update(self, labels: np.ndarray, count: int, *, recall: bool = True) -> np.ndarray:
        """The id of each of the `labels` (uint16) up to `count`, with 0 for 0.

        Without `recall`, an object must be where it was expected. Any other is left out, as 0.
        """
        self.time += 1
        new, view = tracks_of(self.now, labels, count), Projection.of(self.tracks, self.now)
        shares = view.shares_on(labels, count)
        rows = paired(self._scores(new, labels, view, shares))
        if recall and self._recall(rows, new, labels):
            view = Projection.of(self.tracks, self.now)
            shares = view.shares_on(labels, count)
        known, empty = rows >= 0, view.empty.mean(axis=1)
        self.tracks["doubt"] += np.where(empty > 0.4, _GONE, view.in_view > 0.6)
        own, new["whole"], new["born"] = rows[known], True, self.time
        new[known] = self._continued(own, new[known], view, shares[:, known])
        for index in np.flatnonzero(~known & recall):
            new["id"][index] = self.counter.fresh(self.tracks["id"])
        new["seen"], new["slack"], new["doubt"] = self.time, 0, 0
        new["sightings"] += 1
        ids = np.append(0, new["id"])
        self.image = ids.astype(np.uint16).take(labels)
        self._wary &= not (recall or known.any())
        self._keep(new[new["id"] > 0], np.delete(self.tracks, own))
        return ids

    def believed(self, but: Collection[int] = ()) -> np.ndarray:
        """The tracks whose places have not been seen without them."""
        tracks = self.tracks
        unrefuted = tracks["doubt"] < np.minimum(tracks["sightings"], _GONE)
        return tracks[unrefuted & ~np.isin(tracks["id"], list(but))]

    def _scores(
        self, new: np.ndarray, labels: np.ndarray, view: Projection, shares: np.ndarray
    ) -> np.ndarray:
        """(tracks, new): how well they overlap, by flow or by place, and how alike they look."""
        old, width = self.tracks, len(new) + 1
        row_of = np.zeros(old["id"].max(initial=0) + 1, np.intp)
        row_of[old["id"]] = np.arange(1, len(old) + 1)
        pairs = row_of.take(self.image.ravel()) * width + labels.ravel()
        table = np.bincount(pairs, minlength=(len(old) + 1) * width).reshape(-1, width)
        by_flow = (table / (table.sum(axis=0) + table.sum(axis=1)[:, None] - table + 1))[1:, 1:]
        shared = np.minimum(shares * old["area"][:, None], new["area"])
        expected = np.maximum(view.in_view[:, None], shares) * old["area"][:, None]
        by_place = shared / (expected + new["area"] - shared + 1e-9)

        scores = np.maximum(by_flow, by_place) + 0.3 * np.minimum(by_flow, by_place)
        scores *= np.maximum(by_flow, by_place) > (_SAME_SIZE if self._wary else _LEAST_OVERLAP)
        rows, columns = np.nonzero(scores)
        alike = likeness(old[rows], new[columns])
        least = np.where(by_flow > _LEAST_OVERLAP, _FOLLOWED, ALIKE if self._wary else _IN_PLACE)
        scores[rows, columns] *= alike * (alike > least[rows, columns])
        # A piece that was listed apart for a moment does not take the id of the whole.
        return scores * (10 + np.minimum(old["sightings"], 10))[:, None]

    def _recall(self, rows: np.ndarray, new: np.ndarray, labels: np.ndarray) -> bool:
        """Gives objects that are new, or were so lately, the missing tracks that they look like.

        It changes `rows`, and says whether the tracks have moved.
        """
        tracks, known = self.tracks, rows >= 0
        missing = np.delete(np.arange(len(tracks)), rows[known])
        born, young, released = np.full(len(new), self.time), ~known, known & ~new["cut"]
        born[known], free = tracks["born"][rows[known]], tracks["id"][rows[known]] != self.kept
        young[known] = free & (tracks["sightings"][rows[known]] < _YOUNG)
        released[known] &= free & tracks["cut"][rows[known]]  # it may have the id of an arm
        # Two that were seen at the same time are two.
        later = young & (tracks["seen"][missing, None] < born)
        ratios = (tracks["area"][missing, None] + 1e-9) / (new["area"] + 1e-9)
        alike = np.minimum(ratios, 1 / ratios)
        # What was carried off may have been half hidden, by a neighbour or by the gripper.
        grown = (tracks["doubt"][missing, None] >= _GONE) & (ratios < 1) & ~new["cut"]
        alike = np.sqrt(alike) * (alike > _SAME_SIZE ** (1 + 1.5 * grown)) * (later | released)
        olds, news = np.nonzero(alike)
        colors = likeness(tracks[missing[olds]], new[news])
        alike[olds, news] *= colors * (colors > ALIKE)
        if not alike.any():
            return False

        old = tracks[missing]
        transform = None if self._posed else drift(old, new, alike * later, self.now, labels)
        if transform is not None:
            old = moved(old, transform)
            old["slack"], old["doubt"] = 0, 0
            tracks[missing] = old
        reach = (1 if self._wary else 2) * old["radius"] + old["slack"] + 1e-9
        distances = cdist(old["centre"], new["centre"]) / reach[:, None]
        near = (distances < 1) & later
        for row in np.flatnonzero((old["doubt"] >= _GONE) & alike.any(axis=1)):
            # Only what was moving already can be far away in the very next frame.
            possible = released | (born > old["seen"][row] + 1) | old["velocity"][row].any()
            near[row] |= self._arrived(new, since=old["seen"][row]) & possible
        scores = alike * near / (np.minimum(distances, 1) + 0.2)
        # A close call between twins waits for a better view.
        for axis in (0, 1):
            scores *= (scores > 0.7 * scores.max(axis, keepdims=True)).sum(axis, keepdims=True) == 1
        found = paired(scores)
        tracks["doubt"][rows[known & (found >= 0)]] = _MOST_DOUBT
        rows[found >= 0] = missing[found[found >= 0]]
        return transform is not None

    def _arrived(self, new: np.ndarray, since: int) -> np.ndarray:
        """Which of `new` stand where nothing stood at that time.

        Those may have been carried there unseen. Any other may be a twin that was always there.
        """
        return Projection.of(new, self._sights[since]).empty.mean(axis=1) > 0.3

    def _continued(
        self, rows: np.ndarray, new: np.ndarray, view: Projection, shares: np.ndarray
    ) -> np.ndarray:
        """The tracks of `rows`, each seen again as one of `new`, on which their `shares` lie.

        A partial view leaves the fuller one in place, unless that has proved wrong.
        """
        old, own, in_view = self.tracks[rows], shares[rows, range(len(rows))], view.in_view[rows]
        # In an arm's shadow an object has no depth, and is taken to be as far away as it was.
        blind = old["measured"] & ~new["measured"]
        before, now = (cdist(t["centre"], pose_of(self.now)[None, :3, 3])[:, 0] for t in (old, new))
        new["area"] *= np.where(blind, before / now, 1) ** 2
        shifted, growth = view.empty[rows].mean(axis=1) > 0.15, new["area"] / (old["area"] + 1e-9)
        outdated = shifted | (in_view - own > 0.25)
        others = self.tracks["doubt"] < self.tracks["sightings"]
        others[rows] = False
        excess = growth / np.maximum(np.maximum(in_view, own), 0.3)
        covers = (shares[others] > 0.15).any(axis=0) & (excess > 1.2)
        joined, split = ~old["cut"] & (excess > 1.5), outdated & ~shifted & (growth < 0.7)
        # What goes on like that is so, unless it reaches in from outside, as an arm does.
        lasting = old["odd"] >= np.minimum(old["sightings"] - old["odd"], _MOST_ODD)
        # More of an object may just have come into view, if it has taken in no other.
        lasting |= joined & ~blind & (old["odd"] >= _MOST_GROWN)
        odd = covers | (joined & new["cut"]) | ((joined | split) & ~lasting)
        old["odd"] = (old["odd"] + 1) * odd
        whole = old["whole"] = (outdated | ((growth > 0.85) & ~blind)) & ~odd
        moving = shifted & whole & (old["seen"] == self.time - 1)
        old["velocity"] = (old["velocity"] + (new["centre"] - old["centre"]) * moving[:, None]) / 2
        # Or an object that is covered slowly would shrink, a little each frame.
        new["area"] = np.maximum(new["area"], 0.995 * old["area"] * ~outdated)
        old["box"][outdated & whole] = 0
        for name in VIEW:
            old[name][whole] = new[name][whole]
        return old

    def _keep(self, seen: np.ndarray, missing: np.ndarray) -> None:
        """What was seen only briefly goes soonest, and then what was seen longest ago."""
        kept, patience = missing["id"] == self.kept, _GONE * missing["sightings"] ** 2
        alive = kept | (missing["doubt"] < np.minimum(patience, _MOST_DOUBT))
        order = np.lexsort((-missing["seen"], missing["doubt"] >= _GONE, ~kept))
        self.tracks = np.concatenate([seen, missing[order[alive[order]][:MOST_REMEMBERED]]])
        sights = self._sights | {self.time: self.now.at_area(_SIGHT)}
        self._sights = {time: sights[time] for time in self.tracks["seen"].tolist()}
