"""One file of a bag, in any format and compression, as messages in CDR."""

import shutil
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, gettempdir
from typing import NamedTuple

import zstandard
from rosbags.serde import SerdeError

from ...errors import BagError
from ...messages.wire import TYPES
from .base import MOST_BYTES, Channel, Storage
from .mcap import McapStorage
from .ros1 import Ros1Storage
from .sqlite import SqliteStorage

_RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}


class Record(NamedTuple):
    """`time` is when it was recorded, in nanoseconds."""

    topic: str
    time: int
    data: bytes


class Unpacker:
    """Keeps the zstd file that was last asked for unpacked, in a temporary file."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._last: tuple[Path, Path] | None = None

    def plain(self, path: Path) -> Path:
        """`path`, or as much of it as can be unpacked. Its reader notices what is missing."""
        if not _start(path).startswith(zstandard.FRAME_HEADER):
            return path
        if self._last is None or self._last[0] != path:
            self.close()
            try:
                target = self._stack.enter_context(NamedTemporaryFile())  # noqa: SIM115
                with path.open("rb") as source, suppress(zstandard.ZstdError):
                    unpacker = zstandard.ZstdDecompressor()
                    shutil.copyfileobj(
                        unpacker.stream_reader(source, read_across_frames=True), target
                    )
                target.flush()
            except OSError as cause:
                raise BagError(
                    f"cannot unpack {path} into {gettempdir()}: {cause.strerror}. "
                    "Set TMPDIR to a folder with more room"
                ) from cause
            self._last = path, Path(target.name)
        return self._last[1]

    def close(self) -> None:
        self._last = None
        with suppress(OSError):  # a full disk fails the last write again
            self._stack.close()


class BagFile:
    """`counts` holds the number of messages for each topic and type."""

    def __init__(self, path: Path, unpacker: Unpacker) -> None:
        self.path, self._unpacker = path, unpacker
        plain = unpacker.plain(path)
        self._storage = storage = _storage_for(path, _start(plain))
        storage.survey(plain)
        if not storage.channels and storage.damage:
            raise BagError(f"{path} is cut off or damaged ({storage.damage})")
        if storage.counts.keys() - storage.channels.keys():
            storage.note("some messages have lost their topic")
        self._channels = {
            number: channel._replace(typename=_ros2_typename(channel.typename))
            for number, channel in storage.channels.items()
        }
        self.counts: Counter[tuple[str, str]] = Counter()
        for number, channel in self._channels.items():
            self.counts[channel.topic, channel.typename] += storage.counts[number]

    @property
    def damage(self) -> str:
        reason = self._storage.damage
        return reason and f"{self.path} is cut off or damaged ({reason})"

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        storage = self._storage
        channels = {n: channel for n, channel in self._channels.items() if channel.topic in topics}
        if not (expected := sum(storage.counts[number] for number in channels)):
            return
        found = 0
        for time, number, data in storage.messages(self._unpacker.plain(self.path), channels):
            found += 1
            yield Record(channels[number].topic, time, _as_cdr(data, channels[number]))
        if found < expected:
            storage.note(f"{found} of {expected} messages could be read")


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(16)
    except OSError as cause:
        raise BagError(f"cannot read {path}: {cause.strerror}") from cause


def _storage_for(path: Path, start: bytes) -> Storage:
    for kind in (McapStorage, SqliteStorage, Ros1Storage):
        if start.startswith(kind.MAGIC):
            return kind()
    reason = "it is not MCAP, SQLite or a ROS 1 bag" if start else "it is empty or cut off"
    raise BagError(f"cannot read {path} as a bag: {reason}")


def _ros2_typename(typename: str) -> str:
    if typename.count("/") == 1:
        typename = typename.replace("/", "/msg/")
    return _RENAMED.get(typename, typename)


def _as_cdr(data: bytes, channel: Channel) -> bytes:
    """Empty for a message that is corrupt, or of a ROS 1 type that ROS 2 lacks."""
    try:
        if channel.is_ros1:
            known = channel.typename in TYPES.types
            return TYPES.ros1_to_cdr(data, channel.typename) if known else b""
        if data.startswith(zstandard.FRAME_HEADER):  # CDR never starts so
            fits = zstandard.frame_content_size(data) <= MOST_BYTES
            return zstandard.decompress(data, MOST_BYTES) if fits else b""
    except (SerdeError, zstandard.ZstdError, struct.error, ValueError):
        return b""
    return data
