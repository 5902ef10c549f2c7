"""Reading ROS 1 and ROS 2 bags, whole or cut off, as CDR bytes."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2

from ..errors import BagError, FrameError
from ..messages.wire import TYPES
from .folders import natural_order

_RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}


@dataclass
class Topic:
    typename: str
    count: int = 0


class Record(NamedTuple):
    """`time` is when it was recorded, in nanoseconds."""

    topic: str
    time: int
    data: bytes


def is_bag(path: Path) -> bool:
    return not path.is_dir() or any(
        file.suffix in (".mcap", ".db3", ".zstd") for file in path.iterdir()
    )


class Recording:
    """A context manager. `damage` says why reading ended early, once it has."""

    def __init__(self, path: Path) -> None:
        self.path, self.damage = path, ""
        self.topics: dict[str, Topic] = {}
        self._stack = ExitStack()
        if not path.exists():
            raise BagError(f"there is no bag at {path}")
        self._parts = self._open(path.parent if path.name == "metadata.yaml" else path)
        for part in self._parts:
            for name, typename, count in part.topics():
                self.topics.setdefault(name, Topic(typename)).count += count

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for part in self._parts:
            try:
                yield from part.records(topics)
            except Exception as cause:  # each storage and compression has errors of its own
                self.damage = f"{self.path} is cut off or damaged ({_reason(cause)})"

    def decode(self, record: Record) -> Any:
        try:
            return TYPES.deserialize_cdr(record.data, self.topics[record.topic].typename)
        except Exception as cause:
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

    def _open(self, path: Path) -> "list[_Indexed | _Salvaged]":
        try:
            is_ros1 = path.is_file() and path.suffix.lower() == ".bag"
            reader = rosbag1.Reader if is_ros1 else rosbag2.Reader
            return [_Indexed(self._stack.enter_context(reader(path)))]
        except Exception as cause:
            # A recorder that was killed leaves files without an index, or without metadata.yaml.
            files = sorted(
                [*path.glob("*.mcap"), *path.glob("*.db3")], key=lambda f: natural_order(f.name)
            )
            if files:
                if "missing" in str(cause):
                    self.damage = f"{path} is incomplete ({cause})"
                return [part for file in files for part in self._open(file)]
            if path.suffix.lower() == ".mcap" and path.is_file():
                return [_Salvaged(path)]
            raise BagError(f"cannot read {path} as a bag: {_reason(cause)}") from cause


class _Indexed:
    def __init__(self, reader: Any) -> None:
        self._reader = reader

    def topics(self) -> list[tuple[str, str, int]]:
        return [
            (c.topic, _RENAMED.get(c.msgtype, c.msgtype), c.msgcount)
            for c in self._reader.connections
        ]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        connections = [c for c in self._reader.connections if c.topic in topics]
        for connection, time, data in self._reader.messages(connections) if connections else ():
            if isinstance(self._reader, rosbag1.Reader):
                try:
                    data = TYPES.ros1_to_cdr(
                        data, _RENAMED.get(connection.msgtype, connection.msgtype)
                    )
                except Exception:
                    data = b""  # one corrupt message, which `decode` reports
            yield Record(connection.topic, time, data)


class _Salvaged:
    """An MCAP file, read from its start for as long as it lasts."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def topics(self) -> list[tuple[str, str, int]]:
        counts: Counter[tuple[str, str]] = Counter()
        with suppress(Exception):
            for typename, record in self._scan():
                counts[record.topic, typename] += 1
        return [(*key, count) for key, count in counts.items()]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        return (record for _, record in self._scan() if record.topic in topics)

    def _scan(self) -> Iterator[tuple[str, Record]]:
        schemas, channels = {0: ""}, {}
        with self._path.open("rb") as file:
            for item in StreamReader(file).records:
                if isinstance(item, Schema):
                    schemas[item.id] = item.name
                elif isinstance(item, Channel):
                    channels[item.id] = item
                elif isinstance(item, Message):
                    channel = channels[item.channel_id]
                    yield (
                        schemas[channel.schema_id],
                        Record(channel.topic, item.log_time, item.data),
                    )


def _reason(cause: Exception) -> str:
    return str(cause).rstrip(".") or "it ends too early"
