"""The paper's data term (Eq. 3): colour and depth mixtures, fitted to samples from a prior."""

import numpy as np

from ...core.frame import Frame
from .mixtures import Mixture

_SAMPLES = 600
_COLOR_COMPONENTS, _DEPTH_COMPONENTS = 5, 3
_COLOR_FLOOR = 100.0
_DEPTH_FLOOR = 0.02**2  # flat, quantised depth would collapse a mixture


class Likelihood:
    """`prior` (H, W) is each pixel's chance of being the object; it is neither all 0 nor all 1."""

    def __init__(
        self, frame: Frame, prior: np.ndarray, object_weight: float, background_weight: float
    ) -> None:
        # Depth counts as nearness, relative to the frame's median, so that scale cannot matter.
        self._unit = np.median(frame.filled[::4, ::4])
        self._terms: list[tuple[float, bool, Mixture]] = []
        for sign, chances, depth_weight in (
            (1, prior, object_weight),
            (-1, 1 - prior, background_weight),
        ):
            color, depth = self._values(frame, _drawn(chances))
            self._terms.append((sign, False, Mixture.fit(color, _COLOR_COMPONENTS, _COLOR_FLOOR)))
            if depth_weight:
                mixture = Mixture.fit(depth, _DEPTH_COMPONENTS, _DEPTH_FLOOR)
                self._terms.append((sign * depth_weight, True, mixture))

    def log_odds(self, frame: Frame, pixels: np.ndarray) -> np.ndarray:
        """The background's cost less the object's, at flat indices into `frame`, of any size."""
        color, depth = self._values(frame, pixels)
        odds = np.zeros(len(pixels), np.float32)
        for weight, of_depth, mixture in self._terms:
            odds += weight * mixture.log_density(depth if of_depth else color)
        return odds

    def _values(self, frame: Frame, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        color = frame.color.reshape(-1, 3).take(pixels, axis=0)
        return color, self._unit / frame.filled.take(pixels)[:, None]


def _drawn(chances: np.ndarray) -> np.ndarray:
    """Flat indices in proportion to `chances`, by systematic sampling, which needs no seed."""
    totals = np.cumsum(chances, dtype=float)
    return np.searchsorted(totals, (np.arange(_SAMPLES) + 0.5) * (totals[-1] / _SAMPLES))
