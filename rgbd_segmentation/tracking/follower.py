"""Keeps the mask on one object through a stream."""

from dataclasses import dataclass

import numpy as np

from ..core.frame import QUARTER_VGA, Frame
from ..errors import SettingError
from ..objects.extraction import extract
from ..objects.focus import SaliencyFilter
from ..objects.hints import Hint, checked_hint
from ..settings import Settings
from .memory import Memory
from .motion import Motion

NONE, FOUND, CHOSEN, LOST = "none", "found", "chosen", "lost"
_DEEPEST = 0.3  # metres, or a share of the distance: how far inside an object its point may lie


@dataclass(frozen=True)
class Choice:
    """One of: a box or a point in pixels, or a position in the optical frame."""

    box: tuple[float, float, float, float] | None = None
    point: tuple[float, float] | None = None
    position: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        if sum(part is not None for part in (self.box, self.point, self.position)) != 1:
            raise SettingError("choose by one of box, point or position")
        checked_hint(self.box, self.point)
        if self.position is not None:
            position = np.asarray(self.position, float)
            if position.shape != (3,) or not np.isfinite(position).all() or position[2] <= 0:
                raise SettingError(
                    f"the position {self.position} is not in front of the camera: "
                    "in the optical frame, x is right, y is down and z is forward"
                )

    def hint(self, frame: Frame) -> Hint:
        """The hint in `frame`, which is empty while something hides the position."""
        if self.position is None:
            return checked_hint(self.box, self.point, frame.shape)
        x, y = frame.camera.project(np.array([self.position], float))[0].round(1).tolist()
        hint, distance = checked_hint(None, (x, y), frame.shape), self.position[2]
        seen = 0 if frame.estimated else frame.depth[int(y), int(x)]
        return Hint() if 0 < seen < distance - _DEEPEST * max(distance, 1) else hint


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
        self._saliency = SaliencyFilter()

    def follow(
        self, frame: Frame, settings: Settings, motion: Motion | None
    ) -> tuple[np.ndarray, str]:
        """The mask and the object's state."""
        mask = self._followed(frame, settings, motion)
        if mask is None and (self._pending or not self.has_choice):
            mask = self._started(frame, settings)
        if mask is None:
            return np.zeros(frame.shape, bool), self.missing
        return mask, CHOSEN if self.has_choice else FOUND

    @property
    def missing(self) -> str:
        """The state while there is no mask."""
        return LOST if self.has_choice else NONE

    def _followed(
        self, frame: Frame, settings: Settings, motion: Motion | None
    ) -> np.ndarray | None:
        if motion is None:
            self.forget()
        if motion is None or self._memory is None:
            return None
        expected = self._memory.expect(motion)
        if expected is not None:
            mask = extract(frame, settings, Hint(mask=expected))
            mask &= (frame.depth >= self._memory.nearest) | ~frame.valid
            if self._memory.accept(motion.now, expected, mask):
                return mask
        self._memory.miss()
        return None

    def _started(self, frame: Frame, settings: Settings) -> np.ndarray | None:
        choice, self._pending, self._memory = self._pending, None, None
        hint = choice.hint(frame) if choice else Hint()
        if choice and not hint:
            self._pending = choice
            return None
        mask = extract(frame, settings, hint, self._saliency)
        if not mask.any():
            return None
        # The paper's own way through a video is its filter on saliency.
        if choice or settings.preset != "paper":
            self._memory = Memory(frame.at_area(QUARTER_VGA), mask)
        return mask
