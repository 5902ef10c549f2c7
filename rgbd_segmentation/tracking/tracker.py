"""Remembering: what earlier frames say of this one, in plain state that pickles."""

from dataclasses import dataclass, field, replace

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
    `object_ids` and `surface_ids` are those of the detections and their planes, after a first 0.
    """

    ids: np.ndarray | None = None
    mask: np.ndarray | None = None
    retry: Prompts | None = None
    object_ids: np.ndarray = field(default_factory=lambda: np.zeros(1, np.intp))
    surface_ids: np.ndarray = field(default_factory=lambda: np.zeros(1, np.intp))


class Tracker:
    """For each frame, call `predict`, and then `update` with what its prompts gave."""

    def __init__(self) -> None:
        self.regions, self.follower, self._meter = RegionTracker(), Follower(), MotionMeter()
        self.objects, self.surfaces = RegionTracker(), RegionTracker()

    def reset(self) -> None:
        """The next frame has nothing to do with the last."""
        self._meter = MotionMeter()

    def predict(
        self, frame: Frame, *, regions: bool = True, thing: bool = True, detections: bool = True
    ) -> Prompts:
        """What is remembered, in this view. Each of the three may be left untracked."""
        motion = self._meter.measure(frame)
        previous = self.regions.predict(motion if regions else None)
        for tracker in (self.objects, self.surfaces):
            tracker.predict(motion if detections else None)
        if not thing:
            self.follower.forget()
        prompt = self.follower.predict(frame, motion) if thing else None
        return Prompts(regions, previous, prompt, self.follower.saliency, detections)

    def update(self, frame: Frame, seen: Seen) -> Tracked:
        tracked = Tracked()
        if seen.regions:
            indices = seen.regions.ids_by_size()
            tracked = Tracked(self.regions.update(seen.regions.parts, indices)[indices])
        if found := seen.detections:
            tracked = replace(
                tracked,
                object_ids=self.objects.update(found.partition.parts[::2, ::2], found.object_of),
                surface_ids=self.surfaces.update(found.partition.parts[::4, ::4], found.plane_of),
            )
        if seen.mask is None:
            return tracked
        mask, retry = self.follower.update(frame, seen.mask, seen.saliency)
        return replace(tracked, mask=mask, retry=None if retry is None else Prompts(object=retry))
