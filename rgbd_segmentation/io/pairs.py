"""The colour and depth pairs of a recording, in order."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ..errors import FrameError
from ..messages.intake import Intake
from ..messages.pairing import COLOR, DEPTH, Pairer
from ..messages.placing import Placement, Placer
from ..messages.wire import TF_MESSAGE, stamp_of
from ..settings import Settings
from .recording import Record, Recording
from .topics import CameraTopics

# A recorder may write one topic well behind the other.
_MAX_DELAY = 10_000_000_000  # nanoseconds
_MAX_BYTES = 1 << 30
_LEAST_TF_TIMEOUT = 2.0  # seconds; unlike the node, a bag loses nothing by waiting

type _Image = tuple[Any, int]  # a message and its record time


@dataclass
class Pair:
    """Two image messages, the colour image's record time, and what the bag's tf says of them."""

    color: Any
    depth: Any | None
    time: int
    place: Placement | None = None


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
        self._nearest_gap = math.inf  # between the closest images of the two sides
        self._last_times: dict[int, int] = {}
        self._delay = 0  # by which one side is recorded later than the other
        self._ages: dict[int, int] = {}
        self._settings = settings.changed(tf_timeout=max(settings.tf_timeout, _LEAST_TF_TIMEOUT))
        self._placer: Placer[Pair] = Placer()
        self._tf_topics = _tf_topics(recording, topics.color) if settings.uses_tf else []
        # A recorder may find these well after the images. Until a link changes, its first holds.
        static = recording.records([name for name in self._tf_topics if name.endswith("_static")])
        for record in reversed(list(static)):
            self._add_transforms(record)

    def pairs(
        self, copied: Collection[str] = (), copy: Callable[[Record], None] = lambda _: None
    ) -> Iterator[Pair]:
        """Records on the topics `copied` are passed to `copy` on the way."""
        # A pair waits for the next image, because its own camera_info may come just after it.
        waiting: deque[Pair] = deque()
        topics = {*self._images, *self._infos, *self._tf_topics, *copied}
        for record in self._recording.records(topics):
            if record.topic in copied:
                copy(record)
            try:
                if record.topic in self._infos:
                    self._intake.add_info(self._infos[record.topic], self._recording.decode(record))
                elif record.topic in self._tf_topics:
                    self._add_transforms(record)
                elif record.topic in self._images:
                    yield from self._placed(waiting, record.time / 1e9)
                    waiting.extend(self._paired(record))
            except FrameError:
                self.corrupt += record.topic in self._images
        waiting.extend(self._counted(self._pairer.flush()))
        yield from self._placed(waiting, math.inf)

    def why_unpaired(self) -> str:
        """What to say if no images paired."""
        other_clocks = "if their clocks differ, pair by record time with --sync arrival"
        if self._delay > _MAX_DELAY:
            return (
                f"Colour and depth of the same stamp are recorded {self._delay / 1e9:.1f} s apart, "
                f"and an image waits {_MAX_DELAY / 1e9:.0f} s for its partner: record again with "
                f"compression, or at a lower rate or size; or, only {other_clocks}"
            )
        times = "record times" if self.by_record_time else "stamps"
        return (
            f"The {times} of colour and depth are {self._nearest_gap / 1e6:.0f} ms apart at best: "
            f"raise --max-pair-gap, which counts up to half a frame period; or, {other_clocks}"
        )

    def _placed(self, waiting: deque[Pair], now: float) -> Iterator[Pair]:
        """Empties `waiting`, and yields the pairs that no longer wait for tf."""
        placed = []
        while waiting:
            pair = waiting.popleft()
            placed += self._placer.add(
                pair.color, pair.depth, pair, pair.time / 1e9, self._settings
            )
        for pair, place in placed + self._placer.release(now, self._settings):
            yield replace(pair, place=place)

    def _add_transforms(self, record: Record) -> None:
        with suppress(FrameError):
            message = self._recording.decode(record)
            self._placer.tf.add(message, static=record.topic.endswith("_static"))

    def _paired(self, record: Record) -> list[Pair]:
        side, message = self._images[record.topic], self._recording.decode(record)
        if DEPTH not in self._images.values():
            return [Pair(message, None, record.time)]
        time = self._last_times[side] = record.time if self.by_record_time else stamp_of(message)
        self._ages[side] = record.time - time
        if len(self._last_times) == 2:
            self._delay = abs(self._ages[COLOR] - self._ages[DEPTH])
            gap = abs(self._last_times[COLOR] - self._last_times[DEPTH])
            self._nearest_gap = min(self._nearest_gap, gap)
        self.unpaired += 1
        return self._counted(self._pairer.add(side, time, (message, record.time), len(record.data)))

    def _counted(self, pairs: list[tuple[_Image, _Image]]) -> list[Pair]:
        self.unpaired -= 2 * len(pairs)
        return [Pair(color, depth, time) for (color, time), (depth, _) in pairs]


def _tf_topics(recording: Recording, color_topic: str) -> list[str]:
    """Robots that share a bag may share frame names too, each with tf in its own namespace."""
    spaces = {
        name: name.rpartition("/")[0] + "/"
        for name, topic in recording.topics.items()
        if topic.typename == TF_MESSAGE and name.rpartition("/")[2] in ("tf", "tf_static")
    }
    return [name for name, space in spaces.items() if color_topic.startswith(space)] or [*spaces]
