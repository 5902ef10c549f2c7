"""The `scene_camera.json` of a scene in the BOP format."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ..core.camera import Camera
from ..errors import FrameError

_MOST_BYTES = 64 * 2**20
_MILLIMETRE = 0.001


class SceneCamera:
    """Each frame's intrinsics and depth scale, by its number. The file is read on first use."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        path = folder / "scene_camera.json"
        return cls(path) if path.is_file() else None

    def camera(self, name: str) -> Camera:
        match self._entry(name).get("cam_K"):
            case [fx, _, cx, 0, fy, cy, 0, 0, 1] if all(map(_is_number, (fx, fy, cx, cy))):
                return Camera(fx, fy, cx, cy)
        raise FrameError(
            f"{self.path} has no cam_K of 9 numbers, row by row, for frame {name}: "
            "mend it, or pass --calibration FILE"
        )

    def depth_scale(self, name: str) -> float:
        """Metres for each unit. The file states millimetres."""
        scale = self._entry(name).get("depth_scale", 0)
        if not (_is_number(scale) and 0 < scale <= 1 / _MILLIMETRE):
            raise FrameError(
                f"{self.path} has no usable depth_scale for frame {name}: "
                "mend it, or pass --depth-scale"
            )
        return scale * _MILLIMETRE

    def _entry(self, name: str) -> dict[str, Any]:
        entry = self._entries.get(name.lstrip("0"))
        return entry if isinstance(entry, dict) else {}

    @cached_property
    def _entries(self) -> dict[str, Any]:
        if self.path.stat().st_size > _MOST_BYTES:
            raise FrameError(f"{self.path} is larger than the limit of {_MOST_BYTES >> 20} MB")
        try:
            document = json.loads(self.path.read_bytes())
        except (OSError, ValueError, RecursionError) as cause:
            raise FrameError(f"cannot read {self.path}: {cause}") from cause
        if not isinstance(document, dict):
            raise FrameError(f"{self.path} must map frame numbers to cam_K and depth_scale")
        return {number.lstrip("0"): entry for number, entry in document.items()}


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
