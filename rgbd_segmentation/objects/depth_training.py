"""Fits the single-image depth model to colour and depth pairs."""

from collections.abc import Iterable

import numpy as np

from ..errors import FrameError
from ..frame.frame import Frame, resize_smooth
from .monocular import FEATURES, GRID, energies, features

_MOST_FRAMES = 2000
_LEAST_FRAMES = 5
_PENALTIES = 10.0 ** np.arange(-1, 6)
_ROW_SPREAD = 2.0  # cells; rows this near share what they learn
_ROW_PENALTY = 0.003


def train_depth_model(frames: Iterable[Frame]) -> tuple[dict[str, np.ndarray], int, float]:
    """A model's arrays, the number of frames that it used, and its RMSE on the last fifth of them
    when fitted to the rest.

    Each row of cells has a ridge regression, and each cell another for what its row leaves. The
    held-out fifth chooses the second penalty: low for a fixed camera, high for a roaming one.
    """
    cells, depths = _thinned(frames)
    sample = np.stack([features(frame) for frame in cells[:: len(cells) // 50 + 1]])[..., :-1]
    centre, spread = sample.mean(axis=(0, 1, 2)), sample.std(axis=(0, 1, 2)) + 1e-3

    def moments(chosen: slice) -> tuple[np.ndarray, np.ndarray]:
        gram, cross = np.zeros((*GRID, FEATURES, FEATURES)), np.zeros((*GRID, FEATURES))
        for start in range(chosen.start, chosen.stop, 64):
            batch = slice(start, min(start + 64, chosen.stop))
            cues = np.stack([features(frame) for frame in cells[batch]], axis=2).astype(float)
            cues[..., :-1] = (cues[..., :-1] - centre) / spread
            gram += cues.swapaxes(2, 3) @ cues
            cross += np.einsum("yxnf,nyx->yxf", cues, depths[batch])
        return gram, cross

    split = len(cells) * 4 // 5
    early, late = moments(slice(0, split)), moments(slice(split, len(cells)))

    def held_out_error(penalty: float) -> float:
        weights = _ridge(*early, penalty)
        excess = np.vdot(weights, (late[0] @ weights[..., None])[..., 0] - 2 * late[1])
        return float(np.sqrt(max(np.square(depths[split:]).mean() + excess / depths[split:].size, 0)))

    error, penalty = min((held_out_error(penalty), penalty) for penalty in _PENALTIES)
    weights = _ridge(early[0] + late[0], early[1] + late[1], penalty)
    limits = np.percentile(depths, (0.1, 99.9))
    model = {"weights": weights.astype(np.float16), "centre": centre, "spread": spread, "limits": limits}
    return model, len(cells), error


def _thinned(frames: Iterable[Frame]) -> tuple[np.ndarray, np.ndarray]:
    """Energies and depths of frames spread evenly over a stream of any length."""
    kept: list[tuple[np.ndarray, np.ndarray]] = []
    stride = 1
    for number, frame in enumerate(frame for frame in frames if frame.valid.any()):
        if number % stride == 0:
            kept.append((energies(frame.color), resize_smooth(frame.filled, GRID)))
        if len(kept) > _MOST_FRAMES:
            kept, stride = kept[::2], 2 * stride
    if len(kept) < _LEAST_FRAMES:
        raise FrameError(f"training needs {_LEAST_FRAMES} frames with depth or more, not {len(kept)}")
    cells, depths = zip(*kept, strict=True)
    return np.stack(cells), np.stack(depths).astype(float)


def _ridge(gram: np.ndarray, cross: np.ndarray, penalty: float) -> np.ndarray:
    shrunk = np.diag([*np.ones(FEATURES - 1), 1e-6])  # the constant is free
    rows = np.arange(GRID[0])
    nearness = np.exp(-0.5 * ((rows[:, None] - rows) / _ROW_SPREAD) ** 2)
    row_grams, row_crosses = (np.tensordot(nearness, sums.sum(axis=1), 1) for sums in (gram, cross))
    row_grams += _ROW_PENALTY * row_grams[:, -1:, -1:] * shrunk
    shared = np.linalg.solve(row_grams, row_crosses[..., None])[:, None]
    left_over = cross[..., None] - gram @ shared
    return (shared + np.linalg.solve(gram + penalty * shrunk, left_over))[..., 0]
