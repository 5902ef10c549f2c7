"""Finding and reading frames in folders, as people keep them."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.camera import Camera
from ..core.images import read_array, read_color
from ..core.sample import Sample
from ..errors import FrameError
from ..messages.pairing import Pairer

_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".npy")
_ROLES = {"color": "color", "colour": "color", "rgb": "color", "depth": "depth"}
_ROLES |= {"labels": "labels", "mask": "mask"}
_ROLE = f"(?P<role>{'|'.join(_ROLES)})"
_NAMINGS = (
    f"(?P<name>.+?)[-_. ]{_ROLE}",
    f"{_ROLE}(?:[-_. ]|(?=[0-9]))(?P<name>.+)",
    f"{_ROLE}(?P<name>)",
)
_TUM_UNITS_IN_A_METRE = 5000
_TUM_PAIR_GAP = 20_000_000  # nanoseconds


@dataclass(frozen=True)
class FrameFiles:
    """The files of one frame. `units_in_a_metre` overrides millimetres for integer depth."""

    name: str
    color: Path
    depth: Path | None = None
    labels: Path | None = None
    mask: Path | None = None
    units_in_a_metre: float | None = None

    def read(self, camera: Camera | None, *, needs_depth: bool = False) -> Sample:
        if needs_depth and self.depth is None:
            raise FrameError(f"{self.color} has no depth image; without any, pass --estimate-depth")
        depth, labels, mask = (
            read_array(path) if path else None for path in (self.depth, self.labels, self.mask)
        )
        if depth is not None and self.units_in_a_metre and depth.dtype == np.uint16:
            depth = depth / np.float32(self.units_in_a_metre)
        if mask is not None:
            mask = np.atleast_3d(mask)[..., 0] > mask.max() / 2
        color = read_color(self.color)
        for path, truth in ((self.labels, labels), (self.mask, mask)):
            if truth is not None and (truth.shape != color.shape[:2] or truth.dtype.kind == "f"):
                raise FrameError(
                    f"{path} must be one channel of whole numbers, sized as {self.color}"
                )
        return Sample(self.name, color, depth, camera, labels, mask)


def name_of(color: Path) -> str:
    """A frame's name: its colour file's, less a first or last word such as `color`."""
    named = _named(color)
    return (named["name"] or "frame") if named else color.stem


def _named(path: Path) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(n, path.stem, re.IGNORECASE) for n in _NAMINGS)), None)


def find_frames(folder: Path) -> list[FrameFiles]:
    """The frames in `folder`, in natural order.

    It may hold `<id>_color` beside `<id>_depth`, `rgb/` beside `depth/`, or TUM's two lists.
    """
    if not folder.is_dir():
        raise FrameError(f"{folder} is not a folder")
    entries = {entry.name.lower(): entry for entry in folder.iterdir()}
    if "rgb.txt" in entries and "depth.txt" in entries:
        return _tum_frames(entries["rgb.txt"], entries["depth.txt"])
    found: dict[str, dict[str, Path]] = {}
    names: dict[str, str] = {}
    for name, role, path in _files_with_roles(folder):
        key = unicodedata.normalize("NFC", name).casefold()
        if (other := found.setdefault(key, {}).setdefault(role, path)) != path:
            raise FrameError(f"both {other} and {path} could be the {role} image of '{name}'")
        if role == "color":
            names[key] = name
    if not names:
        raise FrameError(
            f"no frames in {folder}: expected <id>_color.jpg beside <id>_depth.png, "
            "rgb/ beside depth/, or rgb.txt and depth.txt"
        )
    return [
        FrameFiles(names[key], *map(found[key].get, ("color", "depth", "labels", "mask")))  # type: ignore[arg-type]
        for key in sorted(names, key=natural_order)
    ]


def find_camera(folder: Path, *, rectified: bool = True) -> Camera | None:
    """The calibration that `folder` holds as `camera.yaml`, if any."""
    for entry in folder.iterdir():
        if entry.name.lower() in ("camera.yaml", "camera.yml"):
            return Camera.from_yaml(entry, rectified=rectified)
    return None


def read_folder(folder: Path) -> list[Sample]:
    camera = find_camera(folder)
    return [files.read(camera) for files in find_frames(folder)]


def _files_with_roles(folder: Path) -> list[tuple[str, str, Path]]:
    files = []
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if path.suffix.lower() not in _SUFFIXES or path.name.startswith("."):
            continue
        if path.parent == folder and (named := _named(path)):
            files.append((name_of(path), _ROLES[named["role"].lower()], path))
        elif path.parent != folder and (role := _ROLES.get(path.parent.name.lower())):
            files.append((name_of(path), role, path))
    return files


def natural_order(name: str) -> list[str]:
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _tum_frames(color_list: Path, depth_list: Path) -> list[FrameFiles]:
    pairer: Pairer[Path] = Pairer(_TUM_PAIR_GAP)
    entries = [(*entry, 0) for entry in _tum_list(color_list)]
    entries += [(*entry, 1) for entry in _tum_list(depth_list)]
    partners = dict(
        filter(None, (pairer.add(side, at, path) for at, path, side in sorted(entries)))
    )
    return [
        FrameFiles(path.stem, path, partners.get(path), units_in_a_metre=_TUM_UNITS_IN_A_METRE)
        for _, path, side in sorted(entries)
        if side == 0
    ]


def _tum_list(path: Path) -> list[tuple[int, Path]]:
    entries = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                stamp, name = line.strip().split(maxsplit=1)
                entries.append((round(float(stamp) * 1e9), path.parent / name.replace("\\", "/")))
            except (ValueError, OverflowError) as cause:
                raise FrameError(f"{path}, line {number}: expected 'stamp file': {line}") from cause
    return entries
