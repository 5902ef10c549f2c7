"""Image messages in, output messages out. The node and the bag command both run this."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.frame import checked_camera
from ..geometry.robot import robot_pixels
from ..pipeline import Pipeline
from ..settings import Settings
from .intake import Input, Intake
from .outputs import OUTPUTS, Composer
from .placing import Anchor, Placement, place
from .tf import TransformBuffer
from .wire import serialize


@dataclass
class Answer(Composer):
    """One frame's result, and the outputs that were asked for and can be given."""

    outputs: list[str]
    after_time_jump: bool

    def messages(self) -> Iterator[tuple[str, bytes]]:
        """Each output's name and bytes."""
        for name in self.outputs:
            if (fields := OUTPUTS[name].make(self)) is not None:
                yield name, serialize(OUTPUTS[name].typename, fields)


class Stream:
    """One camera, whose colour and depth images come on `topics`."""

    def __init__(self, settings: Settings, topics: tuple[str, str]) -> None:
        self.intake, self.pipeline = Intake(topics), Pipeline(settings)
        self._last_stamp, self._anchor = 0, Anchor()
        # Until the output frame is known, nothing is known to be in the workspace.
        self._workspace_pose = np.full((4, 4), np.nan)

    def answer(
        self,
        color: Any,
        depth: Any | None,
        outputs: Collection[str],
        where: Placement | None = None,
        *,
        parts: Collection[str] = (),
        carry: bool = False,
    ) -> Answer:
        """`where` is tf's answer. `parts` are wanted too, and `carry` passed on."""
        settings, start = self.pipeline.settings, time.perf_counter()
        where = where or place(TransformBuffer(), color, depth, settings)
        source = self.intake.read(color, depth, settings)
        robot = _robot(source, where, settings.robot_radius)
        decoding = time.perf_counter() - start
        jumped, self._last_stamp = source.stamp < self._last_stamp, source.stamp
        if jumped:
            self.pipeline.reset()
        if where.to_output is not None:
            self._workspace_pose = where.to_output
        names = [
            name
            for name, output in OUTPUTS.items()
            if name in outputs and output.not_in != settings.mode
            if not (output.is_3d and where.to_output is None)
        ]
        result = self.pipeline.process(
            source.color,
            source.depth,
            source.camera,
            wanted={*parts, *(part for name in names for part in OUTPUTS[name].needs)},
            stamp=source.stamp / 1e9 or None,
            pose=self._anchor.pose(where),
            ignore=robot,
            workspace_pose=self._workspace_pose,
            carry=carry,
        )
        result.seconds["decode"] = decoding
        return Answer(source, result, where, names, jumped)


def _robot(source: Input, where: Placement, radius: float) -> np.ndarray | None:
    if where.robot is None:
        return None
    shape = (source.color.shape[0], source.color.shape[1])
    camera = checked_camera(source.camera, shape)
    return robot_pixels(source.depth, camera, shape, where.robot, radius)
