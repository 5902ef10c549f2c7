"""The conventions of the TUM RGB-D format: lists of stamps and files, and 5000 units a metre."""

import re
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from ..core.images import read_array
from ..errors import FrameError

UNITS_IN_A_METRE = 5000
_NEAREST = 2000  # units; the format's cameras measure nothing within 0.4 m
_SAMPLES = 5
_NAME = re.compile(r"\d+\.\d{6}")
_LINE = re.compile(r"(?P<stamp>\d+(\.\d*)?([eE][-+]?\d\d?)?)[\s,;]+(?P<file>.+)")


def find_lists(folder: Path) -> tuple[Path, Path] | None:
    """`rgb.txt` and `depth.txt`, if `folder` holds both."""
    entries = {entry.name.lower(): entry for entry in folder.glob("*.[tT][xX][tT]")}
    if "rgb.txt" in entries and "depth.txt" in entries:
        return entries["rgb.txt"], entries["depth.txt"]
    return None


def read_list(path: Path) -> list[tuple[int, Path]]:
    """Each listed file once, after its time in nanoseconds, in order of time."""
    times = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if text := re.split(r"(?:^|\s)#", line)[0].strip():
            if not (entry := _LINE.fullmatch(text)):
                raise FrameError(f"{path}, line {number}: expected 'stamp file', not {line[:80]!r}")
            file = path.parent / entry["file"].strip("\"'").replace("\\", "/")
            times[file] = round(Decimal(entry["stamp"]) * 10**9)
    if not times:
        raise FrameError(f"{path} lists no images: expected lines of 'stamp file'")
    return sorted((time, file) for file, time in times.items())


def has_tum_units(colors: Collection[Path], depths: Collection[Path]) -> bool:
    """Whether files in `rgb/` and `depth/` are TUM's, where there may be no lists to say so.

    People name their own frames by stamp too, in millimetres. Those mostly bear their partners'
    names, or else hold values that would be too near for TUM's cameras.
    """
    ordered = sorted(depths)
    if not ordered or any(path.parent.name.lower() != "depth" for path in ordered):
        return False
    folder = ordered[0].absolute().parent.parent
    if find_lists(folder):
        return True
    if not all(_NAME.fullmatch(path.stem) for path in (*colors, *depths)):
        return False
    partnered = {path.stem for path in colors} & {path.stem for path in depths}
    if 2 * len(partnered) > len(depths) and not folder.name.startswith("rgbd_dataset_"):
        return False
    near = measured = 0
    for path in ordered[:: max(len(ordered) // _SAMPLES, 1)]:
        with suppress(FrameError):  # it is reported when its frame is read
            depth = read_array(path)
            measured += int((depth > 0).sum())
            near += int(((depth > 0) & (depth < _NEAREST)).sum())
    return near <= measured / 100
