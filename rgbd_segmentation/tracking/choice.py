"""Where a user says that an object is."""

from dataclasses import dataclass

import numpy as np

from ..core.frame import Frame
from ..core.prompts import Prompt, checked_prompt
from ..errors import SettingError

_DEEPEST = 0.3  # metres, or a share of the distance: how far inside an object its point may lie


@dataclass(frozen=True)
class Choice:
    """One of: a box or a point in pixels, or a position in the optical frame."""

    box: tuple[float, float, float, float] | None = None
    point: tuple[float, float] | None = None
    position: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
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
