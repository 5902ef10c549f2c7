"""Finding frames in folders, as people keep them."""

import re
import unicodedata
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from ..core.camera import Camera
from ..core.sample import Sample
from ..errors import FrameError
from ..messages.pairing import pair_by_time
from ..settings import Settings
from . import tum
from .bop import SceneCamera
from .frame_files import FrameFiles

_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".npy")
_ROLES = {"color": "color", "colour": "color", "rgb": "color", "depth": "depth"}
_ROLES |= {"labels": "labels", "mask": "mask"}
_ROLE = f"(?P<role>{'|'.join(_ROLES)})"
_NAMINGS = (
    f"(?P<name>.+?)[-_. ]{_ROLE}",
    f"{_ROLE}(?:[-_. ]|(?=[0-9]))(?P<name>.+)",
    f"{_ROLE}(?P<name>)",
)
# Seconds with a fraction, or else milli-, micro- or nanoseconds since 1970.
_TIME = re.compile(r"(?:.*[^\d.])?(?:(?P<seconds>\d+\.\d+)|(?P<ticks>\d{10}(?:\d{3}){1,3}))")


def find_frames(folder: Path, max_pair_gap: float = Settings.max_pair_gap) -> list[FrameFiles]:
    """The frames in `folder`, in order of time or else in natural order.

    It may hold `<id>_color` beside `<id>_depth`, `rgb/` beside `depth/`, or TUM's two lists.
    """
    if not folder.is_dir():
        raise FrameError(f"{folder} is not a folder")
    if lists := tum.find_lists(folder):
        colors, depths = map(tum.read_list, lists)
        partners = _partners(colors, depths, max_pair_gap)
        return [
            FrameFiles(path.stem, path, partners.get(path), units_in_a_metre=tum.UNITS_IN_A_METRE)
            for _, path in colors
        ]
    found = _files_by_name(folder)
    if not any("color" in files for files in found):
        raise FrameError(
            f"no frames in {folder}: expected <id>_color.jpg beside <id>_depth.png, "
            "rgb/ beside depth/, or rgb.txt and depth.txt"
        )
    partners = _partners(_timed(found, "color"), _timed(found, "depth"), max_pair_gap)
    frames = [
        FrameFiles(
            name_of(color),
            color,
            files.get("depth") or partners.get(color),
            files.get("labels"),
            files.get("mask"),
        )
        for files in found
        if (color := files.get("color"))
    ]
    return _as_stated(sorted(frames, key=lambda files: natural_order(files.name)), folder)


def holds_frames(folder: Path) -> bool:
    """Whether `folder` is laid out as `find_frames` expects, even if that would refuse it."""
    try:
        return bool(tum.find_lists(folder)) or any("color" in f for f in _files_by_name(folder))
    except FrameError:
        return True


def single_frame(color: Path, depth: Path | None = None) -> FrameFiles:
    """A frame that is given by its files, with what the folder around them states."""
    folder = color.absolute().parent
    folder = folder.parent if folder.name.lower() in _ROLES else folder
    return _as_stated([FrameFiles(name_of(color), color, depth)], folder)[0]


def find_camera(folder: Path, *, rectified: bool = True) -> Camera | None:
    """The calibration that `folder` holds as `camera.yaml`, if any."""
    for entry in folder.iterdir():
        if entry.name.lower() in ("camera.yaml", "camera.yml"):
            return Camera.from_yaml(entry, rectified=rectified)
    return None


def read_folder(folder: Path) -> list[Sample]:
    camera = find_camera(folder)
    return [files.read(camera) for files in find_frames(folder)]


def name_of(color: Path) -> str:
    """A frame's name: its colour file's, less a first or last word such as `color`."""
    named = _named(color)
    return (named["name"] or "frame") if named else color.stem


def natural_order(name: str) -> list[str | Decimal]:
    """A key that sorts the numbers in names by value: 2 before 10, and 1.05 before 1.1."""
    parts = re.split(r"((?<![\d.])\d+\.\d+(?!\.?\d)|\d+)", name)
    return [Decimal(part) if index % 2 else part.casefold() for index, part in enumerate(parts)]


def _named(path: Path) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(n, path.stem, re.IGNORECASE) for n in _NAMINGS)), None)


def _files_by_name(folder: Path) -> list[dict[str, Path]]:
    """For each name, its files by role."""
    found: dict[str, dict[str, Path]] = {}
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if path.suffix.lower() not in _SUFFIXES or path.name.startswith("."):
            continue
        named = _named(path)
        word = path.parent.name if path.parent != folder else named["role"] if named else ""
        if role := _ROLES.get(word.lower()):
            name = name_of(path)
            files = found.setdefault(unicodedata.normalize("NFC", name).casefold(), {})
            if (other := files.setdefault(role, path)) != path:
                raise FrameError(f"both {other} and {path} could be the {role} image of '{name}'")
    return list(found.values())


def _timed(found: list[dict[str, Path]], role: str) -> list[tuple[int, Path]]:
    """The files of `role` whose names end in a time, each after that time in nanoseconds."""
    timed = []
    for path in (files[role] for files in found if role in files):
        if time := _TIME.fullmatch(name_of(path)):
            seconds = time["seconds"] or f"{time['ticks'][:10]}.{time['ticks'][10:]}"
            timed.append((round(Decimal(seconds) * 10**9), path))
    return timed


def _partners(
    colors: list[tuple[int, Path]], depths: list[tuple[int, Path]], max_gap: float
) -> dict[Path, Path]:
    """The depth file of each colour file that has one."""
    pairs = pair_by_time([t for t, _ in colors], [t for t, _ in depths], round(max_gap * 1e9))
    return {colors[color][1]: depths[depth][1] for color, depth in pairs}


def _as_stated(frames: list[FrameFiles], folder: Path) -> list[FrameFiles]:
    """`frames`, with the units and intrinsics of the data set that `folder` is laid out as."""
    if scene_camera := SceneCamera.find(folder):
        return [replace(files, scene_camera=scene_camera) for files in frames]
    depths = [files.depth for files in frames if files.depth]
    if tum.has_tum_units([files.color for files in frames], depths):
        return [replace(files, units_in_a_metre=tum.UNITS_IN_A_METRE) for files in frames]
    return frames
