"""Calibration files of the usual tools, as the fields of a CameraInfo message."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import FrameError
from .depth import MILLIMETRE
from .documents import read_documents

# The tools' names for each entry, in lower case and without underscores.
_K = ("cameramatrix", "k", "camk", "intrinsicmatrix", "intrinsics", "mtx")
_P = ("projectionmatrix", "projection", "p")
_D = (
    "distortioncoefficients",
    "distortioncoeffs",
    "distcoeffs",
    "distcoeff",
    "coeffs",
    "dist",
    "d",
)
_MOST_LEVELS = 3

Entries = dict[str, Any]


class Region(NamedTuple):
    x_offset: int
    y_offset: int
    width: int
    height: int


class Calibration(NamedTuple):
    """A CameraInfo's fields, and the metres in a unit of integer depth if the file states them."""

    k: list[float]
    p: list[float]
    d: list[float]
    distortion_model: str
    width: int
    height: int
    binning_x: int
    binning_y: int
    roi: Region
    depth_scale: float


def read_calibration(path: str | Path) -> Calibration:
    """Of several messages that `ros2 topic echo` printed, the first is taken."""
    document = next(iter(read_documents(path, FrameError, 1)), None)
    if isinstance(document, str):  # a bare matrix
        document = {"k": document.replace(",", " ").split()}
    if isinstance(document, list):
        document = {"k": document}
    if not isinstance(document, dict):
        raise FrameError(f"{path} holds no 'name: value' entries")
    try:
        found = _calibrations(document, _MOST_LEVELS)
    except (KeyError, TypeError, ValueError, OverflowError) as cause:
        raise FrameError(f"{path} is not a usable calibration: {cause!s:.200}") from cause
    if not found:
        raise FrameError(
            f"{path} is not a calibration: it needs a camera_matrix of 9 numbers, "
            "or fx, fy, cx and cy"
        )
    (first, calibration), *others = found
    if other := next((name for name, each in others if each != calibration), None):
        raise FrameError(
            f"{path} holds different calibrations, such as '{first}' and '{other}': "
            "keep only this camera's"
        )
    return calibration


def _calibrations(document: Entries, levels: int, name: str = "") -> list[tuple[str, Calibration]]:
    """The document's own, or else its sections': Kalibr has one a camera, and BOP one a frame."""
    entries = {_plain(key): value for key, value in document.items()}
    if calibration := _calibration(entries):
        return [(name, calibration)]
    sections = [item for item in document.items() if levels and isinstance(item[1], dict)]
    return [
        found
        for key, inner in sections
        for found in _calibrations(inner, levels - 1, f"{name}/{key}".lstrip("/"))
    ]


def _plain(key: object) -> str:
    """ORB-SLAM writes `Camera.fx` or `Camera1.fx`."""
    return str(key).lower().replace("_", "").removeprefix("camera.").removeprefix("camera1.")


def _calibration(entries: Entries) -> Calibration | None:
    k, p = _matrix(entries), _numbers(entries, *_P)
    if not (k or p):
        return None
    if (model := str(entries.get("cameramodel", "")).lower()) in ("omni", "ds", "eucm", "mei"):
        raise ValueError(f"its camera model is '{model}', and must be pinhole")
    lens = str(entries.get("distortionmodel") or entries.get("model") or entries.get("type", ""))
    names = "k1 k2 k3 k4" if "kannala" in lens.lower() else "k1 k2 p1 p2 k3 k4 k5 k6"
    d = _numbers(entries, *_D) or [_number(entries, name) for name in names.split()]
    width, height = _size(entries)
    roi = entries.get("roi")
    region = Region(*(int(roi.get(n, 0)) if isinstance(roi, dict) else 0 for n in Region._fields))
    binning = int(_number(entries, "binningx")), int(_number(entries, "binningy"))
    # BOP's depth_scale is in millimetres. Other tools mean other things by that name.
    scale = _number(entries, "depthscale") * MILLIMETRE if "camk" in entries else 0.0
    if not 0 <= scale <= 1:
        raise ValueError("its depth_scale must be from 0 to 1000 millimetres")
    return Calibration(k, p, d, lens, width, height, *binning, region, scale)


def _matrix(entries: Entries) -> list[float]:
    k = _numbers(entries, *_K)
    if not k and "fx" in entries:
        k = [
            n for name in ("fx", "fy", "cx ppx", "cy ppy") for n in _numbers(entries, *name.split())
        ]
    if len(k) == 4:
        return [k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1]
    if len(k) == 16:
        return k[0:3] + k[4:7] + k[8:11]
    if len(k) == 9 and "intrinsicmatrix" in entries and k[2] == k[5] == 0:
        return k[0::3] + k[1::3] + k[2::3]  # Open3D writes column by column
    if len(k) not in (0, 9):
        raise ValueError(f"its intrinsics must be 9 numbers, or fx, fy, cx and cy, not {len(k)}")
    return k


def _size(entries: Entries) -> tuple[int, int]:
    width, height = (
        _number(entries, "imagewidth", "width"),
        _number(entries, "imageheight", "height"),
    )
    if not width and isinstance(entries.get("resolution"), list):
        width, height = _numbers(entries, "resolution")
    if min(width, height) < 0:
        raise ValueError(f"its image size is {width:g}x{height:g}")
    return int(width), int(height)


def _number(entries: Entries, *names: str) -> float:
    return next(iter(_numbers(entries, *names)), 0.0)


def _numbers(entries: Entries, *names: str) -> list[float]:
    """The first of these entries: a number, rows of them, or a matrix with `data`."""
    for name in names:
        entry = entries.get(name)
        if (entry := entry.get("data") if isinstance(entry, dict) else entry) is not None:
            return np.array(entry, float).ravel().tolist()
    return []
