"""Reading ROS 1 and ROS 2 bags, whole or cut off, as CDR bytes."""

import filecmp
import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import numpy as np
from rosbags.serde import SerdeError

from ..core.documents import read_yaml
from ..errors import BagError, FrameError
from ..messages.wire import TYPES
from .folders import natural_order
from .storage.files import BagFile, Record, Unpacker

_FILE_NAME = re.compile(r"[^.].*\.(mcap|db3)(\.zstd?)?", re.IGNORECASE)
_PACKED = re.compile(r"\.zstd?$", re.IGNORECASE)
_MOST_REASONS = 3


@dataclass
class Topic:
    typename: str
    count: int = 0


def is_bag(path: Path) -> bool:
    return not path.is_dir() or any(_FILE_NAME.fullmatch(file.name) for file in path.iterdir())


def is_bag_file(path: Path) -> bool:
    return (bool(_FILE_NAME.fullmatch(path.name)) or path.suffix == ".bag") and not path.is_dir()


def is_one_recording(folder: Path) -> bool:
    """Whether its files are the parts of one bag, which the recorder names after the folder."""
    files = [file.name for file in folder.iterdir() if _FILE_NAME.fullmatch(file.name)]
    named = (re.match(rf"{re.escape(folder.name)}(_\d+)?\.", name) for name in files)
    return (folder / "metadata.yaml").exists() or (bool(files) and all(named))


class Recording:
    """A context manager. Topics and messages come from the files, and not from metadata.yaml."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self._unpacker = Unpacker()
        self._problems: list[str] = []
        # The parts of one split recording follow each other, even if its clock jumps back.
        self._series: dict[str, list[BagFile]] = {}
        if not path.exists():
            raise BagError(f"there is no bag at {path}")
        try:
            if path.is_dir() or path.name == "metadata.yaml":
                self._open_folder(path if path.is_dir() else path.parent)
            else:
                self._add(BagFile(path, self._unpacker))
        except BaseException:
            self._unpacker.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._unpacker.close()

    @property
    def damage(self) -> str:
        """Why messages are missing, as far as reading has shown. Empty for a whole bag."""
        reasons = [file.damage for file in chain(*self._series.values()) if file.damage]
        return "; ".join([*reasons, *self._problems][:_MOST_REASONS])

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages on `topics`, in order of record time."""
        streams = [
            chain.from_iterable(file.records(topics) for file in files)
            for files in self._series.values()
        ]
        return heapq.merge(*streams, key=lambda record: record.time)

    def decode(self, record: Record) -> Any:
        typename = self.topics[record.topic].typename
        if typename not in TYPES.types:
            raise FrameError(f"{record.topic} has the unknown type {typename}")
        try:
            return TYPES.deserialize_cdr(record.data, typename)
        except SerdeError as cause:
            raise FrameError(f"a message on {record.topic} is corrupt") from cause

    def first(self, topic: str) -> Any | None:
        """A topic's first readable message."""
        for record in self.records([topic]):
            with suppress(FrameError):
                return self.decode(record)
        return None

    def rate(self, topic: str) -> float:
        """Messages a second at the start of a topic, or 30 if it cannot be told."""
        steps = np.diff([record.time for record in islice(self.records([topic]), 10)])
        step = float(np.median(steps)) if len(steps) else 0
        return min(max(1e9 / step, 1), 120) if step > 0 else 30

    def _open_folder(self, folder: Path) -> None:
        listed, counts = _listed(folder / "metadata.yaml")
        forms: dict[str, list[Path]] = {}
        for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
            name = _PACKED.sub("", path.name)
            if (name in listed or _FILE_NAME.fullmatch(path.name)) and not path.is_dir():
                forms.setdefault(name, []).append(path)
        for paths in forms.values():
            self._add_fullest(paths)
        if not self._series:
            reason = self.damage or "it holds no .mcap or .db3 file"
            raise BagError(f"cannot read {folder} as a bag: {reason}")
        missing = [name for name in listed if name not in forms]
        short = counts - Counter({name: topic.count for name, topic in self.topics.items()})
        if short:
            name, lack = short.most_common(1)[0]
            self._problems.append(
                f"{folder} is incomplete (metadata.yaml lists {counts[name]} messages on {name}, "
                f"and the files hold {counts[name] - lack})"
            )
        if missing and (short or len(forms) < len(listed)):  # else they were only renamed
            more = f" and {len(missing) - 1} more files" * (len(missing) > 1)
            self._problems.append(f"{folder} is missing {missing[0]}{more}")

    def _add_fullest(self, paths: list[Path]) -> None:
        """Of a file and its compressed form, either may have been left half written."""
        files, problems = [], []
        for path in paths:
            try:
                files.append(BagFile(path, self._unpacker))
            except BagError as error:
                problems.append(str(error))
        if files:
            self._add(max(files, key=lambda file: (file.counts.total(), not file.damage)))
        else:
            self._problems.append(problems[0])

    def _add(self, file: BagFile) -> None:
        for other in chain(*self._series.values()):
            if other.counts == file.counts and filecmp.cmp(other.path, file.path, shallow=False):
                return  # a copy
        series = re.sub(r"\d+", "", _PACKED.sub("", file.path.name))
        self._series.setdefault(series, []).append(file)
        for (name, typename), count in file.counts.items():
            topic = self.topics.setdefault(name, Topic(typename))
            topic.typename = topic.typename if topic.count else typename
            topic.count += count


def _listed(path: Path) -> tuple[list[str], Counter[str]]:
    """The files and each topic's count in a metadata.yaml, as far as it can be read."""
    names: list[str] = []
    counts: Counter[str] = Counter()
    with suppress(BagError, KeyError, TypeError, ValueError):
        bag = read_yaml(path, BagError)["rosbag2_bagfile_information"]
        names += [_PACKED.sub("", PureWindowsPath(p).name) for p in bag["relative_file_paths"]]
        for entry in bag["topics_with_message_count"]:
            counts[entry["topic_metadata"]["name"]] += int(entry["message_count"])
    return names, counts
