"""Image messages in, output messages out. The node and the bag command both run this."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ..pipeline import Pipeline
from ..result import Result
from ..settings import Settings
from .intake import Input, Intake
from .outputs import OUTPUTS
from .wire import serialize


@dataclass
class Answer:
    """One frame's result, and the outputs that were asked for."""

    source: Input
    result: Result
    outputs: list[str]
    after_time_jump: bool

    def messages(self) -> Iterator[tuple[str, bytes]]:
        """Each output's name and bytes, small and urgent ones first."""
        for name in self.outputs:
            if (fields := OUTPUTS[name].make(self.result, self.source)) is not None:
                yield name, serialize(OUTPUTS[name].typename, fields)


class Stream:
    """One camera, whose colour and depth images come on `topics`."""

    def __init__(self, settings: Settings, topics: tuple[str, str]) -> None:
        self.intake, self.pipeline = Intake(topics), Pipeline(settings)
        self.pipeline.eager = False  # a subscriber sees no object id from before it came
        self._last_stamp = 0

    def answer(self, color: Any, depth: Any | None, outputs: Collection[str]) -> Answer:
        settings, start = self.pipeline.settings, time.perf_counter()
        source = self.intake.read(color, depth, settings)
        decoding = time.perf_counter() - start
        jumped, self._last_stamp = source.stamp < self._last_stamp, source.stamp
        if jumped:
            self.pipeline.reset()
        names = [
            n for n, output in OUTPUTS.items() if n in outputs and output.not_in != settings.mode
        ]
        wanted = {part for name in names for part in OUTPUTS[name].needs}
        images, stamp = (source.color, source.depth), source.stamp / 1e9 or None
        result = self.pipeline.process(*images, source.camera, wanted=wanted, stamp=stamp)
        result.seconds["decode"] = decoding
        return Answer(source, result, names, jumped)
