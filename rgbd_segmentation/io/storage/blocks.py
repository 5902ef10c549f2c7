"""Files that are a row of records, as MCAP and ROS 1 bags are, read in order of time."""

import heapq
import io
import struct
from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO, ClassVar

from .base import MOST_BYTES, Message, Storage

_BLOCK_BYTES = 2**20
_MOST_WAITING_BYTES = 2**27  # past it, memory comes before order


@dataclass(slots=True)
class Block:
    """A stretch of whole records, with the earliest time and the channels of its messages."""

    time: int
    start: int
    end: int
    channels: Collection[int]


class BlockStorage(Storage):
    """The blocks come from the file's index if it has a whole one, and else from a scan."""

    MAGIC: ClassVar[bytes]
    ERRORS: ClassVar[tuple[type[Exception], ...]] = (EOFError, OSError, ValueError, struct.error)

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[Block] = []
        self._stated_total = 0  # messages, by the file's own summary
        self._has_ended = False  # whether a record has been read that the recorder writes last

    @abstractmethod
    def _index(self, path: Path) -> list[Block]:
        """The blocks that the index lists, if it is whole. Fills in channels and counts."""

    @abstractmethod
    def _skip(self, file: BinaryIO) -> None:
        """Moves past one record. Raises if there is none."""

    @abstractmethod
    def _read(self, file: BinaryIO) -> Iterator[Message]:
        """The messages in one record. Takes note of the channels that it declares."""

    def survey(self, path: Path) -> None:
        try:
            self._blocks = self._index(path)
        except self.ERRORS:
            self._blocks = []
        if not self._blocks:
            self.counts.clear()
            self._scan(path)
            if self.counts.total() < self._stated_total:
                self.note(f"it holds {self.counts.total()} of its {self._stated_total} messages")
        self._blocks.sort(key=lambda block: block.time)

    def messages(self, path: Path, channels: Collection[int]) -> Iterator[Message]:
        waiting: list[tuple[int, int, Message]] = []
        size, order = 0, count()
        with path.open("rb") as file:
            for block in self._blocks:
                while waiting and (waiting[0][0] < block.time or size > _MOST_WAITING_BYTES):
                    message = heapq.heappop(waiting)[-1]
                    size -= len(message.data)
                    yield message
                if not any(channel in channels for channel in block.channels):
                    continue
                for _, _, messages in self._records(file, block.start, block.end):
                    for message in messages:
                        if message.channel in channels:
                            heapq.heappush(waiting, (message.time, next(order), message))
                            size += len(message.data)
        yield from (entry[-1] for entry in sorted(waiting))

    def _scan(self, path: Path) -> None:
        blocks = self._blocks
        with path.open("rb") as file:
            for start, end, messages in self._records(file, len(self.MAGIC), path.stat().st_size):
                if messages:
                    channels = [message.channel for message in messages]
                    self.counts.update(channels)
                    block = Block(min(messages).time, start, end, set(channels))
                    if blocks and end - blocks[-1].start <= _BLOCK_BYTES:
                        last = blocks.pop()
                        time = min(last.time, block.time)
                        block = Block(time, last.start, end, {*last.channels, *channels})
                    blocks.append(block)
                if self._has_ended:
                    return
        self.note("the recorder did not close it")

    def _records(
        self, file: BinaryIO, start: int, end: int
    ) -> Iterator[tuple[int, int, list[Message]]]:
        """Each record's start, end and messages. A damaged one gives those that are whole."""
        while start < end:
            try:
                file.seek(start)
                self._skip(file)
            except self.ERRORS as cause:
                return self.note(cause)
            following, messages = file.tell(), []
            file.seek(start)
            try:
                for message in self._read(file):
                    messages.append(message)
            except self.ERRORS as cause:
                self.note(cause)
            yield start, following, messages
            start = following

    def _unpacked(self, data: bytes) -> Iterator[Message]:
        """The messages in a chunk's records."""
        chunk = io.BytesIO(data)
        while chunk.tell() < len(data):
            yield from self._read(chunk)


def read_exactly(file: BinaryIO, size: int) -> bytes:
    if len(data := file.read(checked_size(size))) < size:
        raise EOFError
    return data


def checked_size(size: int) -> int:
    if size > MOST_BYTES:
        raise ValueError(f"a record claims {size} bytes, and the limit is {MOST_BYTES >> 20} MB")
    return size
