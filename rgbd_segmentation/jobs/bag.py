"""Runs every pair of a recording through the node's pipeline, into a new bag."""

from collections import Counter
from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass, field
from typing import Any

from ..core.parallel import in_background
from ..errors import BagError, FrameError
from ..io.pairs import PairReader
from ..io.recording import Record, Recording
from ..io.topics import CameraTopics
from ..io.writer import BagWriter
from ..messages.intake import SetupError
from ..messages.outputs import OUTPUTS
from ..messages.stream import Answer, Stream
from ..messages.wire import CAMERA_INFO
from ..settings import Settings

NAMESPACE = "/rgbd_segmentation"
_BACKLOG = 8


@dataclass
class Tally:
    """`causes` counts the bad frames by what was wrong."""

    done: int = 0
    unpaired: int = 0
    without_depth: int = 0
    causes: Counter[str] = field(default_factory=Counter)

    def add_bad(self, cause: str, count: int = 1) -> None:
        known = cause in self.causes or len(self.causes) < 10
        self.causes += {cause if known else "other causes": count}

    def __str__(self) -> str:
        lines = [
            f"{self.done} frames done, {self.unpaired} images unpaired, {self.causes.total()} bad"
        ]
        lines += [f"  {count} bad: {cause}" for cause, count in self.causes.most_common()]
        if self.without_depth:
            lines.append(
                f"  {self.without_depth} done had no valid depth, so their results are empty"
            )
        return "\n".join(lines)


class BagJob:
    """Iterate over `run` to do the work; stop early, and what is written is still whole."""

    def __init__(self, recording: Recording, topics: CameraTopics, settings: Settings) -> None:
        self.tally, self._recording = Tally(), recording
        self.stream = Stream(settings, (topics.color, topics.depth))
        self.reader = PairReader(recording, topics, settings, self.stream.intake)
        self._copied = [
            name
            for name, topic in recording.topics.items()
            if topic.typename in (CAMERA_INFO, "tf2_msgs/msg/TFMessage")
        ]

    def run(
        self,
        writer: BagWriter,
        outputs: Collection[str],
        also: Callable[[Answer], None] | None = None,
    ) -> Generator[None, None, None]:
        """Yields after each pair. `also` is given each answer, with labels and mask."""
        computed = {*outputs, "labels", "object/mask"} if also else outputs

        def write(answer: Answer, time: int) -> None:
            answer.outputs = [name for name in answer.outputs if name in outputs]
            for name, data in answer.messages():
                writer.write(f"{NAMESPACE}/{name}", OUTPUTS[name].typename, time, data)
            if also:
                also(answer)

        def copy(record: Record) -> None:
            if record.data:
                typename = self._recording.topics[record.topic].typename
                behind(writer.write, record.topic, typename, record.time, record.data)

        with in_background(_BACKLOG) as behind:
            try:
                for pair in self.reader.pairs(self._copied, copy):
                    if answer := self._answer(pair.color, pair.depth, computed):
                        behind(write, answer, pair.time)
                    yield
            finally:
                self.tally.unpaired = self.reader.unpaired
                self.tally.add_bad("an image message is corrupt", self.reader.corrupt)
        if not self.tally.done:
            raise BagError(f"no frame could be processed. {self._why_nothing()}")

    def _answer(self, color: Any, depth: Any, outputs: Collection[str]) -> Answer | None:
        try:
            answer = self.stream.answer(color, depth, outputs)
        except FrameError as error:
            self.tally.add_bad(str(error))
            if (
                isinstance(error, SetupError)
                and not self.tally.done
                and self.tally.causes.total() > 30
            ):
                raise
            return None
        self.tally.done += 1
        self.tally.without_depth += not answer.result.frame.valid.any()
        return answer

    def _why_nothing(self) -> str:
        if self.tally.causes:
            return str(self.tally)
        times = "record times" if self.reader.by_record_time else "stamps"
        return (
            f"The {times} of colour and depth are {self.reader.nearest_gap * 1000:.0f} ms apart at "
            "best: raise --max-pair-gap, or pair by record time with --sync arrival"
        )
