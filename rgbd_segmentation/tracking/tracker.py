"""Remembering: what earlier frames say of this one, in plain state that pickles."""

from dataclasses import dataclass

import numpy as np

from ..core.frame import Frame
from ..core.perception import Prompts, Seen
from .follower import Follower
from .motion import MotionMeter
from .regions import RegionTracker


@dataclass(frozen=True)
class Tracked:
    """`ids` has the lasting id of each part of the partition. `mask` is None with no object.

    `retry` is set when the object that was found has gone, and another may take its place.
    """

    ids: np.ndarray | None
    mask: np.ndarray | None
    retry: Prompts | None


class Tracker:
    """For each frame, call `predict`, and then `update` with what its prompts gave."""

    def __init__(self) -> None:
        self.regions, self.follower, self._meter = RegionTracker(), Follower(), MotionMeter()

    def reset(self) -> None:
        """The next frame has nothing to do with the last."""
        self._meter = MotionMeter()

    def predict(self, frame: Frame, *, regions: bool = True, thing: bool = True) -> Prompts:
        """What is remembered, in this view. The `regions` or the `thing` may be left untracked."""
        motion = self._meter.measure(frame)
        previous = self.regions.predict(motion if regions else None)
        if not thing:
            self.follower.forget()
            return Prompts(regions, previous)
        prompt = self.follower.predict(frame, motion)
        return Prompts(regions, previous, prompt, self.follower.saliency)

    def update(self, frame: Frame, seen: Seen) -> Tracked:
        ids = None if seen.regions is None else self.regions.update(seen.regions)
        if seen.mask is None:
            return Tracked(ids, None, None)
        mask, retry = self.follower.update(frame, seen.mask, seen.saliency)
        return Tracked(ids, mask, None if retry is None else Prompts(object=retry))
