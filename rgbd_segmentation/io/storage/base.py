"""What the readers of all formats share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

MOST_BYTES = 2**30  # of one message or chunk


class Channel(NamedTuple):
    topic: str
    typename: str
    is_ros1: bool = False


class Message(NamedTuple):
    """As it is stored. `time` is when it was recorded, in nanoseconds."""

    time: int
    channel: int
    data: bytes


class Storage(ABC):
    """One file of a bag. `damage` is the first reason why a part of it could not be read.

    It holds no file open, and is given the path for each use: a compressed file is unpacked only
    for as long as it is needed.
    """

    def __init__(self) -> None:
        self.channels: dict[int, Channel] = {}
        self.counts: Counter[int] = Counter()
        self.damage = ""

    @abstractmethod
    def survey(self, path: Path) -> None:
        """Finds the channels, and counts their messages."""

    @abstractmethod
    def messages(self, path: Path, channels: Collection[int]) -> Iterator[Message]:
        """Every readable message on `channels`, in order of time."""

    def note(self, cause: object) -> None:
        self.damage = self.damage or str(cause).rstrip(".") or "it ends too early"
