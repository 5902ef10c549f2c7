"""Remembering: what earlier frames say of this one, in plain state that pickles."""

from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.frame import Frame, resize_nearest
from ..core.labels import Partition
from ..core.perception import Detections, Prompts, Seen
from ..geometry.inventory import Object
from .carrying import carried_detections, carried_mask, carried_parts, explains
from .follower import Follower
from .motion import MotionMeter, pose_of
from .objects import ObjectTracker
from .recollection import note_boxes, recalled
from .regions import RegionTracker
from .surfaces import SurfaceTracker

# After a look by the networks, so many frames may be carried, or all within so many seconds.
_MOST_CARRIED, _LONGEST_CARRY = 2, 0.09


@dataclass(frozen=True)
class Tracked:
    """What a frame shows, with lasting ids.

    `ids` has one for each part of the `regions`. `object_ids` and `surface_ids` are those of the
    `detections` and their planes, after a first 0. The followed object, if it is in view, is either
    the detection `listed`, counting from 1, or a `mask`. If it may yet be found, `retry` says how.
    """

    frame: Frame
    regions: Partition | None = None
    ids: np.ndarray | None = None
    detections: Detections | None = None
    object_ids: np.ndarray = field(default_factory=lambda: np.zeros(1, np.intp))
    surface_ids: np.ndarray = field(default_factory=lambda: np.zeros(1, np.intp))
    listed: int = 0
    mask: np.ndarray | None = None
    retry: Prompts | None = None
    carried: bool = False


class Tracker:
    """For each frame, call `predict` and then `update` with what its prompts gave, or `carry`."""

    def __init__(self) -> None:
        self.regions, self.objects = RegionTracker(), ObjectTracker()
        self.surfaces, self.follower = SurfaceTracker(), Follower(self.objects)
        self.reset()

    def reset(self) -> None:
        """The next frame has nothing to do with the last. Ids go on counting."""
        self._meter = self._newest_meter = MotionMeter()
        self.last: Tracked | None = None  # of the last frame that was not carried
        for part in (self.objects, self.surfaces, self.follower):
            part.forget()

    def predict(
        self, frame: Frame, *, regions: bool = True, thing: bool = True, detections: bool = True
    ) -> Prompts:
        """What is remembered, in this view. Each of the three may be left untracked."""
        now, motion = self._meter.measure(frame)
        self._newest_meter, self._carried, self.last = self._meter, 0, None
        previous = self.regions.predict(motion if regions else None)
        self.objects.predict(now, motion, posed=frame.pose is not None)
        if not thing:
            self.follower.forget()
        prompt = self.follower.predict(frame, motion) if thing else None
        return Prompts(regions, previous, prompt, self.follower.saliency, detections)

    def update(self, frame: Frame, seen: Seen) -> Tracked:
        tracked = Tracked(frame, seen.regions, detections=seen.detections)
        if found := seen.detections:
            now, count = self.objects.now, len(found.scores)
            parts = resize_nearest(found.partition.parts, now.shape)
            ids = self.objects.update(found.object_of.astype(np.uint16).take(parts), count)
            self.objects.tracks["score"][:count] = found.scores
            surface_ids = self.surfaces.update(found.planes, pose_of(now))
            tracked = replace(tracked, object_ids=ids, surface_ids=surface_ids)
        if seen.regions:
            tracked = replace(tracked, ids=self._region_ids(seen.regions, seen.detections))
        return self.follow(tracked, seen)

    def _region_ids(self, regions: Partition, found: Detections | None) -> np.ndarray:
        """An object that returns brings back the id of its largest region."""
        indices = regions.ids_by_size()
        owners = np.zeros(indices.max() + 1, np.intp)
        if found and found.partition.parts is regions.parts:
            owners[indices] = found.object_of
        former = self.objects.tracks["region"][: owners.max()]
        return self.regions.update(regions.parts, indices, owners, former)[indices]

    def follow(self, tracked: Tracked, seen: Seen) -> Tracked:
        """Adds the followed object. Call it again with the answer to a `retry`."""
        number, mask, retry = self.follower.update(tracked.frame, seen.mask, seen.saliency)
        listed = int(np.argmax(tracked.object_ids == number))
        prompts = None if retry is None else Prompts(object=retry)
        self.last = replace(tracked, listed=listed, mask=mask, retry=prompts)
        return self.last

    def carry(self, frame: Frame, *, detections: bool, placed: bool) -> Tracked | None:
        """The `last` answer, moved onto this frame, or None if it would not fit.

        Each carried frame starts from that answer, so that errors do not add up, and changes
        nothing that is remembered. Its planes are right only if it is `placed`.
        """
        last, meter = self.last, copy(self._meter)
        if not last or self.follower.starting or (detections and not last.detections):
            return None
        now, then = frame.stamp, last.frame.stamp
        recent = now is not None and then is not None and 0 < now - then < _LONGEST_CARRY
        if last.frame.shape != frame.shape or not (recent or self._carried < _MOST_CARRIED):
            return None
        motion = meter.measure(frame, odometry=placed)[1]
        if not (motion and explains(motion, self.objects.image, *self.follower.images)):
            return None
        regions = last.regions and carried_parts(last.regions, frame, motion)
        if found := last.detections:
            shared = last.regions and last.regions.parts is found.partition.parts
            parts = (shared and regions) or carried_parts(found.partition, frame, motion)
            if not (found := carried_detections(found, parts, motion)):
                return None
        mask = None if last.mask is None else carried_mask(last.mask, last.frame, frame, motion)
        self._newest_meter, self._carried = meter, self._carried + 1
        return replace(
            last, frame=frame, regions=regions, detections=found, mask=mask, carried=True
        )

    def remembered(self, frame: Frame, objects: list[Object]) -> list[Object]:
        """All that is known but the frame's `objects`, whose boxes it keeps in turn."""
        to_world = self._newest_meter.to_world(frame)
        note_boxes(self.objects.tracks, objects, to_world)
        tracks = self.objects.believed(but=[found.id for found in objects])
        return recalled(tracks, np.linalg.inv(to_world), frame.shape)
