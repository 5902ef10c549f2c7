"""Fits the single-image depth model to colour and depth pairs."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..core.frame import Frame, resize_smooth
from ..errors import FrameError
from .monocular import FEATURES, GRID, LOCAL_FEATURES, energies, features

_MOST_FRAMES = 1500
_LEAST_FRAMES = 5
_PENALTIES = 10.0 ** np.arange(0, 6)
_ROW_SPREAD = 2.0  # cells; rows this near share what they learn
_ROW_PENALTY = 0.002
_BATCH = 32

# Features (rows, columns, frames, FEATURES) and depths (rows, columns, frames).
Batches = Iterator[tuple[np.ndarray, np.ndarray]]


def train_depth_model(frames: Iterable[Frame]) -> tuple[dict[str, np.ndarray], int, float]:
    """A model's arrays, the number of frames that it used, and its RMSE on the last fifth of them
    when fitted to the rest.

    Each row of cells has a ridge regression, and each cell has a second one for the residual. The
    held-out fifth chooses its penalty: low for a fixed camera, high for a roaming one.
    """
    cells, depths = _thinned(frames)
    sample = np.stack([features(frame) for frame in cells[:: len(cells) // 30 + 1]])
    centre, spread = sample.mean(axis=(0, 1, 2)), sample.std(axis=(0, 1, 2)) + 1e-3
    centre[0], spread[0] = 0, 1

    def batches(start: int, stop: int) -> Batches:
        for first in range(start, stop, _BATCH):
            batch = slice(first, min(first + _BATCH, stop))
            cues = np.stack([(features(frame) - centre) / spread for frame in cells[batch]], axis=2)
            yield cues, depths[batch].transpose(1, 2, 0)

    split = len(cells) * 4 // 5
    rows = _row_weights(batches(0, split))
    moments = _residual_moments(batches(0, split), rows)
    candidates = [_ridge(*moments, penalty) for penalty in _PENALTIES]
    squares = np.zeros(len(candidates))
    for frame, depth in zip(cells[split:], depths[split:], strict=True):
        cues = (features(frame) - centre) / spread
        squares += [np.square(_regress(cues, rows, own) - depth).mean() for own in candidates]

    rows = _row_weights(batches(0, len(cells)))
    own = _ridge(*_residual_moments(batches(0, len(cells)), rows), _PENALTIES[squares.argmin()])
    model = {"row_weights": rows, "cell_weights": own.astype(np.float16)}
    model |= {"centre": centre, "spread": spread, "limits": np.percentile(depths, (0.1, 99.9))}
    return model, len(cells), float(np.sqrt(squares.min() / (len(cells) - split)))


def _regress(cues: np.ndarray, row_weights: np.ndarray, cell_weights: np.ndarray) -> np.ndarray:
    """Each cell's depth: its row's regression on all features, plus its own on the local ones."""
    own = np.einsum("yxf,yxf->yx", cues[..., :LOCAL_FEATURES], cell_weights)
    return np.einsum("yxf,yf->yx", cues, row_weights) + own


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
        raise FrameError(
            f"training needs {_LEAST_FRAMES} frames with depth or more, not {len(kept)}"
        )
    cells, depths = zip(*kept, strict=True)
    return np.stack(cells), np.stack(depths)


def _row_weights(batches: Batches) -> np.ndarray:
    gram, cross = _moments(
        (cues.reshape(GRID[0], -1, FEATURES), depths.reshape(GRID[0], -1))
        for cues, depths in batches
    )
    rows = np.arange(GRID[0])
    nearness = np.exp(-0.5 * ((rows[:, None] - rows) / _ROW_SPREAD) ** 2)
    gram, cross = np.tensordot(nearness, gram, 1), nearness @ cross
    return _ridge(gram, cross, _ROW_PENALTY * gram[:, :1, :1])


def _residual_moments(batches: Batches, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _moments(
        (cues[..., :LOCAL_FEATURES], depths - np.einsum("yxnf,yf->yxn", cues, rows))
        for cues, depths in batches
    )


def _moments(batches: Batches) -> tuple[np.ndarray, np.ndarray]:
    gram, cross = np.zeros(()), np.zeros(())
    for cues, targets in batches:
        gram = np.add(gram, cues.swapaxes(-1, -2) @ cues, dtype=float)
        cross = np.add(cross, (targets[..., None, :] @ cues)[..., 0, :], dtype=float)
    return gram, cross


def _ridge(gram: np.ndarray, cross: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    shrunk = np.diag(np.arange(cross.shape[-1]) > 0)  # the constant is free
    return np.linalg.solve(gram + penalty * shrunk, cross[..., None])[..., 0].astype(np.float32)
