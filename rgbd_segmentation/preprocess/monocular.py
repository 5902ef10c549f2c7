"""Depth from one image (paper, section 3): texture energies, ridge regression, a median filter."""

import cv2
import numpy as np

from ..core.frame import resize_smooth
from ..models.files import load_model

GRID = (30, 40)
_FINE, _COARSE = (480, 640), (120, 160)
_LAWS = np.array([[1, 2, 1], [-1, 0, 1], [-1, 2, -1]], np.float32) / 4  # level, edge, spot
_FINE_PRIMITIVES, _PRIMITIVES = 17, 32
FEATURES = 1 + 6 * _PRIMITIVES
LOCAL_FEATURES = 1 + 2 * _PRIMITIVES  # the constant, and the two kinds of patch around a cell


def _gradient_mask(angle: float) -> np.ndarray:
    y, x = np.mgrid[-2:3, -2:3]
    return (np.clip(x * np.cos(angle) + y * np.sin(angle), -1, 1) / 10).astype(np.float32)


_MASKS = [np.outer(down, across) for down in _LAWS for across in _LAWS]
_MASKS += [_gradient_mask(step * np.pi / 6) for step in range(6)]


def estimate_depth(color: np.ndarray, model_path: str = "") -> np.ndarray:
    """(H, W) float32 metres for an RGB image."""
    cells = load_model("depth", model_path)["features"](features(energies(color)))["depth"]
    return cv2.resize(cv2.medianBlur(cells, 3), color.shape[1::-1])


def energies(color: np.ndarray) -> np.ndarray:
    """Each cell's two colour channels, and its mean response to nine Laws masks and six texture
    gradient masks at two scales."""
    chroma = cv2.cvtColor(resize_smooth(color, _COARSE), cv2.COLOR_RGB2YCrCb)
    planes = [resize_smooth(chroma, GRID)[..., 1:]]
    for shape in (_FINE, _COARSE):
        intensity = cv2.cvtColor(resize_smooth(color, shape), cv2.COLOR_RGB2GRAY).astype(np.float32)
        planes += [resize_smooth(abs(cv2.filter2D(intensity, -1, mask)), GRID) for mask in _MASKS]
    return np.dstack(planes)


def features(cells: np.ndarray) -> np.ndarray:
    """A constant, then the log energies in a patch, its 3x3 neighbours and its column's quarters.

    A patch is one cell at the fine scale, and three cells across at the coarse one.
    """
    fine, coarse = cells[..., :_FINE_PRIMITIVES], cells[..., _FINE_PRIMITIVES:]
    own = np.dstack([fine, cv2.blur(coarse, (3, 3))])
    around = np.dstack([cv2.blur(fine, (3, 3)), cv2.blur(coarse, (9, 9))])
    quarters = np.hstack([rows.mean(axis=0) for rows in np.array_split(around, 4)])
    cues = np.ones((*GRID, FEATURES), np.float32)
    cues[..., 1:LOCAL_FEATURES] = np.log(np.dstack([own, around]) + np.float32(0.5))
    cues[..., LOCAL_FEATURES:] = np.log(quarters + np.float32(0.5))
    return cues
