"""Keeps the mask on one object through a stream."""

from numbers import Integral

import cv2
import numpy as np

from ..core.frame import Frame, resize_nearest
from ..core.perception import Saliency
from ..core.prompts import Prompt
from ..errors import SettingError
from .choice import Choice
from .motion import Motion
from .objects import ALIKE, ObjectTracker
from .tracks import Projection, depth_tolerance, likeness, tracks_of

NONE, FOUND, CHOSEN, LOST = "none", "found", "chosen", "lost"
_GONE = "the chosen object is hidden or out of view"
_LEAST_PIXELS = 4
_SHARE_TO_RETURN = 0.2
_AGREEMENT = 0.9  # the share of each of two masks that must lie within a pixel of the other
_MOST_GROWTH = 1.35
_CRUMB = 0.1  # of the object; so small a piece of anything may have some of its colours
_MOST_ANNEXED = 0.25  # of a mask: what was in view a frame ago, and not the object
_NEARER = 0.93  # of the object's least distance; what is nearer hides it
_SQUARE = np.ones((3, 3), np.uint8)

# The id of a listed object, or else a mask, or else a prompt to try. Or none of them.
type Followed = tuple[int, np.ndarray | None, Prompt | None]


class Follower:
    """An object that it found gives way to the next when it goes. A chosen one never does.

    With `lists`, an object that is one of the tracked `objects` is taken from there, for as long
    as that goes on as expected. Any other needs the object stage in each frame.
    """

    def __init__(self, objects: ObjectTracker) -> None:
        self._objects, self.lists = objects, False
        self._own: ObjectTracker | None = None  # of the followed object alone
        self.choose(None)

    def choose(self, choice: Choice | None) -> None:
        self.has_choice, self._pending = choice is not None, choice
        self.forget()

    def choose_id(self, number: int) -> None:
        if not isinstance(number, Integral) or number not in self._objects.believed()["id"]:
            raise SettingError(f"no object in view or remembered has the id {number!r}")
        self.choose(None)
        self.has_choice, self._own = True, self._objects.only(number)
        self._bind(number)

    def forget(self) -> None:
        """Drops what was seen. An object that had been chosen stays lost."""
        self._own = None
        self._id = self._objects.kept = 0
        self.saliency: Saliency | None = None
        self.reason, self.starting = _GONE, True

    @property
    def images(self) -> list[np.ndarray]:
        """Where the object was last seen, if there is one."""
        return [self._own.image] if self._own else []

    def state(self, *, seen: bool) -> str:
        if self.has_choice:
            return CHOSEN if seen else LOST
        return FOUND if seen else NONE

    def predict(self, frame: Frame, motion: Motion | None) -> Prompt | None:
        """What the object stage should look for, if that is known before there is a list."""
        if self._own is None:
            return self._restart(frame)
        self._motion, self._pixels = motion, np.count_nonzero(self._own.image)
        self._own.predict(self._objects.now, motion, posed=frame.pose is not None)
        return None if self._id else self._search(frame, self._own)

    def update(self, frame: Frame, mask: np.ndarray | None, saliency: Saliency | None) -> Followed:
        """`mask` answers the last prompt, if there was one."""
        self.starting, own = self._pending is not None, self._own
        if mask is None:
            return self._from_list(frame, own) if own and self._id else (0, None, None)
        if own is None:
            self.saliency = saliency
            self.reason = _GONE if mask.any() else "there is no object at the chosen place"
            # A method that filters saliency has its own way through a video.
            if mask.any() and saliency is None:
                self._start(mask)
            return 0, (mask if mask.any() else None), None
        mask = mask & ((frame.depth >= self._nearest) | ~frame.valid)
        labels = resize_nearest(mask, own.now.shape).astype(np.uint16)
        listed = self._listed_as(labels > 0)
        if self._is_still_it(labels, listed, own) and own.update(labels, 1, recall=False)[1]:
            self._bind(listed or self._id)
            return 0, mask, None
        own.image[:] = 0
        return 0, None, self._restart(frame)

    def _start(self, mask: np.ndarray) -> None:
        own = self._own = ObjectTracker()
        own.predict(self._objects.now, None, posed=True)
        labels = resize_nearest(mask, own.now.shape).astype(np.uint16)
        own.kept = own.update(labels, 1)[1]
        self._bind(self._listed_as(labels > 0))

    def _bind(self, number: int) -> None:
        """Notes the object's id in the list, and its track there."""
        if number != self._id:
            self._listed = self._objects.only(number).tracks
        self._id = number * self.lists
        self._objects.kept = self._id * self.has_choice

    def _from_list(self, frame: Frame, own: ObjectTracker) -> Followed:
        """The list may miss the object for a while, split it, or join it with another."""
        one = self._objects.only(self._id)
        if self.lists and one.image.any() and not one.tracks["odd"].any():
            self._own, self._listed = one, one.tracks.copy()
            return self._id, None, None
        return 0, None, self._search(frame, own)

    def _listed_as(self, pixels: np.ndarray) -> int:
        """The id of the listed object that `pixels` are, or 0."""
        if not self.lists:
            return 0
        number = int(np.bincount(self._objects.image[pixels], minlength=1).argmax())
        return number if number and _agree(self._objects.image == number, pixels) else 0

    def _is_still_it(self, labels: np.ndarray, listed: int, own: ObjectTracker) -> bool:
        """A mask that builds on the last one can creep onto an arm or a neighbour.

        So it is held to the object as that was last listed.
        """
        if not self._id:
            return True
        known, new = self._listed, tracks_of(own.now, labels, 1)
        beside = (self._objects.only(listed).tracks["born"] <= known["seen"][0]).any()
        if beside and listed != self._id and not own.image.any():
            return False
        jumped = labels.sum() > _MOST_GROWTH * self._pixels
        if jumped and self._motion and own.image.any() and listed != self._id:
            annexed = self._motion.steady & (cv2.dilate(own.image, _SQUARE) == 0)
            if annexed[labels > 0].sum() > _MOST_ANNEXED * labels.sum():
                return False
        if new["area"][0] < _CRUMB * known["area"][0]:
            return False
        grown = new["area"][0] > _MOST_GROWTH * known["area"][0] and not known["cut"][0]
        new["area"] = np.minimum(new["area"], known["area"])
        return not grown and bool(likeness(known, new)[0] > ALIKE)

    def _search(self, frame: Frame, own: ObjectTracker) -> Prompt | None:
        """A prompt for where the object should be visible. If nowhere, perhaps one for another."""
        view, depths = Projection.of(own.tracks, own.now), own.now.filled
        expected, ahead = own.image > 0, view.depths[view.pixels >= 0]
        self._nearest = _NEARER * np.append(ahead, depths[expected]).min(initial=np.inf)
        if np.count_nonzero(expected) < _LEAST_PIXELS:
            if view.present.mean() < max(_SHARE_TO_RETURN, view.empty.mean()):
                return self._restart(frame)
            points = np.zeros(depths.shape, np.uint8)
            points.flat[view.pixels[view.present]] = 1
            cv2.fillConvexPoly(points, cv2.convexHull(cv2.findNonZero(points)), 1)
            farthest = ahead.max() + depth_tolerance(ahead.max())
            expected = (
                (cv2.dilate(points, _SQUARE) > 0) & (self._nearest <= depths) & (depths <= farthest)
            )
        return Prompt(mask=expected.astype(np.float32)) if expected.any() else self._restart(frame)

    def _restart(self, frame: Frame) -> Prompt | None:
        """The prompt for a new object, unless a chosen one is lost or cannot be seen yet."""
        if self.has_choice and self._pending is None:
            return None
        choice, self._pending, self._own, self._id = self._pending, None, None, 0
        prompt, self.reason = choice.prompt(frame) if choice else (Prompt(), _GONE)
        if choice and not prompt:
            self._pending = choice
            return None
        return prompt


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    return all(
        np.count_nonzero(own & cv2.dilate(other.view(np.uint8), _SQUARE))
        > _AGREEMENT * np.count_nonzero(own)
        for own, other in ((first, second), (second, first))
    )
