"""Keeps the mask on one object through a stream."""

from dataclasses import dataclass

import numpy as np

from ..core.frame import QUARTER_VGA, Frame
from ..core.perception import Saliency
from ..core.prompts import Prompt, checked_prompt
from ..errors import SettingError
from .memory import Memory
from .motion import Motion

NONE, FOUND, CHOSEN, LOST = "none", "found", "chosen", "lost"
_GONE = "the chosen object is hidden or out of view"
_DEEPEST = 0.3  # metres, or a share of the distance: how far inside an object its point may lie


@dataclass(frozen=True)
class Choice:
    """One of: a box or a point in pixels, or a position in the optical frame."""

    box: tuple[float, float, float, float] | None = None
    point: tuple[float, float] | None = None
    position: tuple[float, float, float] | None = None
    mask: np.ndarray | None = None

    def __post_init__(self) -> None:
        if sum(part is not None for part in (self.box, self.point, self.position, self.mask)) != 1:
            raise SettingError("choose by one of box, point, position or id")
        checked_prompt(self.box, self.point)
        if self.position is not None:
            position = np.asarray(self.position, float)
            if position.shape != (3,) or not np.isfinite(position).all() or position[2] <= 0:
                raise SettingError(
                    f"the position {self.position} is not in front of the camera: "
                    "in the optical frame, x is right, y is down and z is forward"
                )

    def prompt(self, frame: Frame) -> tuple[Prompt, str]:
        """The prompt in `frame`; or an empty one, and why nothing is seen at the position."""
        if self.mask is not None:
            return Prompt(mask=self.mask.astype(np.float32)), ""
        if self.position is None:
            return checked_prompt(self.box, self.point, frame.shape), ""
        x, y = frame.camera.project(np.array([self.position], float))[0].round(1).tolist()
        prompt, distance = checked_prompt(None, (x, y), frame.shape), self.position[2]
        seen = 0 if frame.estimated else frame.depth[int(y), int(x)]
        if not seen or abs(seen - distance) <= _DEEPEST * max(distance, 1):
            return prompt, ""
        cause = "something hides it" if seen < distance else "it lies in free space"
        where = f"the chosen position is {distance:.2f} m away, and the camera sees {seen:.2f} m"
        return Prompt(), f"{where}: {cause}"


class Follower:
    """An object that it found gives way to the next when it goes. A chosen one never does."""

    def __init__(self) -> None:
        self.choose(None)

    def choose(self, choice: Choice | None) -> None:
        self.has_choice, self._pending = choice is not None, choice
        self.forget()

    def forget(self) -> None:
        """Drops what was seen. An object that had been chosen stays lost."""
        self._memory: Memory | None = None
        self._expected: np.ndarray | None = None
        self.saliency: Saliency | None = None
        self.reason = _GONE  # whenever it is lost

    def state(self, *, seen: bool) -> str:
        if self.has_choice:
            return CHOSEN if seen else LOST
        return FOUND if seen else NONE

    def predict(self, frame: Frame, motion: Motion | None) -> Prompt | None:
        """Where the object should be, or None if there is nothing to look for."""
        if motion is None:
            self.forget()
        elif self._memory is not None:
            self._expected = self._memory.expect(motion)
            if self._expected is not None:
                return Prompt(mask=self._expected)
            self._memory.miss()
        return self._restart(frame)

    def update(
        self, frame: Frame, mask: np.ndarray, saliency: Saliency | None
    ) -> tuple[np.ndarray | None, Prompt | None]:
        """The object's mask, if `mask` shows it. Else, perhaps, a prompt to try instead."""
        now, expected, self._expected = frame.at_area(QUARTER_VGA), self._expected, None
        if self._memory is None or expected is None:
            self.saliency = saliency
            # A method that filters saliency has its own way through a video.
            if mask.any() and saliency is None:
                self._memory = Memory(now, mask)
            self.reason = _GONE if mask.any() else "there is no object at the chosen place"
            return (mask if mask.any() else None), None
        mask = mask & ((frame.depth >= self._memory.nearest) | ~frame.valid)
        if self._memory.accept(now, expected, mask):
            return mask, None
        self._memory.miss()
        return None, self._restart(frame)

    def _restart(self, frame: Frame) -> Prompt | None:
        """The prompt for a new object, unless a chosen one is lost or cannot be seen yet."""
        if self.has_choice and self._pending is None:
            return None
        choice, self._pending, self._memory = self._pending, None, None
        prompt, self.reason = choice.prompt(frame) if choice else (Prompt(), _GONE)
        if choice and not prompt:
            self._pending = choice
            return None
        return prompt
