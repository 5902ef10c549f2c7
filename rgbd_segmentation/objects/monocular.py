"""Depth from one image (paper, section 3): texture energies, ridge regression, a median filter."""

import cv2
import numpy as np

from ..errors import ModelError
from ..frame.frame import resize_smooth
from ..model_files import load_model

GRID = (30, 40)
_SHAPE = (240, 320)
_LAWS = np.array([[1, 2, 1], [-1, 0, 1], [-1, 2, -1]], np.float32) / 4  # level, edge, spot
_PRIMITIVES = 15
FEATURES = 6 * _PRIMITIVES + 1


def _gradient_mask(angle: float) -> np.ndarray:
    y, x = np.mgrid[-2:3, -2:3]
    return (np.clip(x * np.cos(angle) + y * np.sin(angle), -1, 1) / 10).astype(np.float32)


_MASKS = [np.outer(down, across) for down in _LAWS for across in _LAWS]
_MASKS += [_gradient_mask(step * np.pi / 6) for step in range(6)]


def estimate_depth(color: np.ndarray, model_path: str = "") -> np.ndarray:
    """(H, W) float32 metres for an RGB image."""
    model = load_model("depth", model_path)
    if {name: array.shape for name, array in model.items()} != MODEL_SHAPES:
        raise ModelError(f"{model_path} is damaged (its arrays do not fit): train it again")
    cues = features(energies(color))
    cues[..., :-1] = (cues[..., :-1] - model["centre"]) / model["spread"]
    cells = np.einsum("yxf,yxf->yx", cues, model["weights"])
    cells = cv2.medianBlur(cells.clip(*model["limits"]), 3)
    return cv2.resize(cells, color.shape[1::-1])


MODEL_SHAPES = {
    "weights": (*GRID, FEATURES),
    "centre": (FEATURES - 1,),
    "spread": (FEATURES - 1,),
    "limits": (2,),
}


def energies(color: np.ndarray) -> np.ndarray:
    """(30, 40, 15): each cell's mean response to nine Laws masks and six texture gradient masks."""
    intensity = cv2.cvtColor(resize_smooth(color, _SHAPE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    responses = (abs(cv2.filter2D(intensity, -1, mask)) for mask in _MASKS)
    return np.dstack([resize_smooth(response, GRID) for response in responses])


def features(cells: np.ndarray) -> np.ndarray:
    """Log energies in each cell, its 3x3 neighbourhood and its column's quarters; and a constant."""
    quarters = [rows.mean(axis=0) for rows in np.array_split(cells, 4)]
    columns = np.broadcast_to(np.hstack(quarters), (*GRID, 4 * _PRIMITIVES))
    patches = np.dstack([cells, cv2.blur(cells, (3, 3)), columns])
    return np.dstack([np.log(patches + np.float32(0.5)), np.ones(GRID, np.float32)])
