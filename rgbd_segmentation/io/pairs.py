"""The colour and depth pairs of a recording, in order."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ..errors import FrameError
from ..messages.intake import Intake
from ..messages.pairing import COLOR, DEPTH, Pairer
from ..messages.wire import stamp_of
from ..settings import Settings
from .recording import Record, Recording
from .topics import CameraTopics

# A recorder may write one topic well behind the other.
_MAX_DELAY = 10_000_000_000  # nanoseconds
_MAX_BYTES = 1 << 30

type _Image = tuple[Any, int]  # a message and its record time


@dataclass
class Pair:
    """Two image messages, and the colour image's record time."""

    color: Any
    depth: Any | None
    time: int


class PairReader:
    """Keeps `intake` supplied with camera_info, and counts the images that it could not pair."""

    def __init__(
        self, recording: Recording, topics: CameraTopics, settings: Settings, intake: Intake
    ) -> None:
        self._recording, self._intake = recording, intake
        self._images = {
            topic: side for side, topic in enumerate((topics.color, topics.depth)) if topic
        }
        self._infos = {
            topic: side for side, topic in enumerate((topics.info, topics.depth_info)) if topic
        }
        for topic, side in self._infos.items():  # it may be recorded after the first images
            intake.add_info(side, recording.first(topic))
        stamped = all(stamp_of(recording.first(topic)) for topic in self._images)
        self.by_record_time = settings.sync == "arrival" or not stamped
        gap = 0 if settings.sync == "exact" and stamped else round(settings.max_pair_gap * 1e9)
        self._pairer: Pairer[_Image] = Pairer(gap, _MAX_DELAY, _MAX_BYTES)
        self.unpaired = self.corrupt = 0
        self.nearest_gap = float("inf")  # seconds between the closest images of the two sides
        self._last_times: dict[int, int] = {}

    def pairs(
        self, copied: Collection[str] = (), copy: Callable[[Record], None] = lambda _: None
    ) -> Iterator[Pair]:
        """Records on the topics `copied` are passed to `copy` on the way."""
        # A pair waits for the next image, because its own camera_info may come just after it.
        waiting: deque[Pair] = deque()
        for record in self._recording.records({*self._images, *self._infos, *copied}):
            if record.topic in copied:
                copy(record)
            try:
                if record.topic in self._infos:
                    self._intake.add_info(self._infos[record.topic], self._recording.decode(record))
                elif record.topic in self._images:
                    while waiting:
                        yield waiting.popleft()
                    waiting.extend(self._paired(record))
            except FrameError:
                self.corrupt += record.topic in self._images
        yield from waiting
        yield from self._counted(self._pairer.flush())

    def _paired(self, record: Record) -> list[Pair]:
        side, message = self._images[record.topic], self._recording.decode(record)
        if DEPTH not in self._images.values():
            return [Pair(message, None, record.time)]
        time = self._last_times[side] = record.time if self.by_record_time else stamp_of(message)
        if len(self._last_times) == 2:
            gap = abs(self._last_times[COLOR] - self._last_times[DEPTH]) / 1e9
            self.nearest_gap = min(self.nearest_gap, gap)
        self.unpaired += 1
        return self._counted(self._pairer.add(side, time, (message, record.time), len(record.data)))

    def _counted(self, pairs: list[tuple[_Image, _Image]]) -> list[Pair]:
        self.unpaired -= 2 * len(pairs)
        return [Pair(color, depth, time) for (color, time), (depth, _) in pairs]
