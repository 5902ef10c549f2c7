"""Surface ids that last."""

from collections.abc import Sequence

import numpy as np

from ..core.perception import Plane
from .ids import IdCounter, paired

_MOST_PLANES = 32
_ANGLE, _STEP = np.radians(15), 0.08  # the latter is a share of the distance, and at least 5 cm


class SurfaceTracker:
    """A plane takes the id of the nearest one that was seen before."""

    def __init__(self) -> None:
        self.counter = IdCounter()
        self.forget()

    def forget(self) -> None:
        self._planes: dict[int, np.ndarray] = {}  # in the world, the last seen last

    def update(self, planes: Sequence[Plane], pose: np.ndarray) -> np.ndarray:
        """The id of each plane, after a first 0."""
        new = np.reshape([(*plane.normal, -plane.offset) for plane in planes], (-1, 4))
        known, old = [*self._planes], np.reshape([*self._planes.values()], (-1, 4)) @ pose
        angles = np.arccos((old[:, :3] @ new[:, :3].T).clip(-1, 1)) / _ANGLE
        steps = abs(old[:, 3:] - new[:, 3]) / np.maximum(_STEP * new[:, 3], 0.05)
        # Of two that fit, the one that was seen last is the likelier.
        scores = (np.hypot(angles, steps) < 1) * (
            3 - angles - steps + np.linspace(0, 2, len(old))[:, None]
        )
        ids = [known[row] if row >= 0 else self.counter.fresh(known) for row in paired(scores)]
        others = [(number, self._planes[number]) for number in known if number not in ids]
        self._planes = dict(
            [*others[-_MOST_PLANES:], *zip(ids, new @ np.linalg.inv(pose), strict=True)]
        )
        return np.array([0, *ids])
