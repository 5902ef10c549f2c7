"""`rgbd-segmentation demo`."""

import os
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..core.sample import Sample
from ..errors import Error
from ..evaluation.scenes import demo_room
from ..io.pairs import PairReader
from ..io.recording import Recording
from ..io.staging import staged
from ..io.topics import CameraTopics, find_topics
from ..io.writer import BagWriter
from ..messages.outputs import OUTPUTS
from ..messages.stream import Stream
from ..messages.wire import TYPES
from ..ros.runtime import ros_node
from ..settings import Settings
from .demo_report import PICTURES, DemoReport
from .main import DONE
from .options import named_topics, settings_of

_FRAMES, _PERIOD, _START = 24, 100_000_000, 1_700_000_000 * 10**9


def run(options: Namespace) -> int:
    settings = settings_of(options)
    inputs = [options.bag] if options.bag else []
    with staged(
        options.output, overwrite=True, inputs=inputs, own=(*PICTURES, "bag", "summary.txt")
    ) as folder:
        folder.mkdir()
        truth = {} if options.bag else write_demo_bag(folder / "bag")
        with Recording(options.bag or folder / "bag") as recording:
            topics = find_topics(recording, CameraTopics(*named_topics(options)), settings)
            report = DemoReport(recording.topics[topics.color].count, truth)
            route = (_through_node if find_spec("rclpy") else _directly)(
                recording, topics, settings, report
            )
        if not report.answered:
            raise Error("no frame was answered: `rgbd-segmentation bag` on the same bag says why")
        lines = [
            f"Input             {options.bag or 'a rendered room'}",
            f"Played through    {route}",
        ]
        summary = "\n".join([*lines, *report.save(folder)])
        (folder / "summary.txt").write_text(summary + "\n")
    print(f"\n{summary}\nPictures          {options.output}/{', '.join(PICTURES)}")
    return DONE


def write_demo_bag(path: Path, frames: int = _FRAMES) -> dict[int, Sample]:
    """Writes a pan across the rendered room. Returns its frames, with their truth, by stamp."""
    truth = {}
    with BagWriter(path) as writer:
        for number in range(frames):
            stamp, progress = (
                _START + number * _PERIOD,
                (1 - np.cos(2 * np.pi * number / _FRAMES)) / 2,
            )
            sample = truth[stamp] = demo_room(progress).shoot(seed=number)
            assert sample.depth is not None and sample.camera is not None
            writer.write_frame(sample.color, sample.depth, sample.camera, (stamp, stamp))
    return truth


def _through_node(
    recording: Recording, topics: CameraTopics, settings: Settings, report: DemoReport
) -> str:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(60 + os.getpid() % 40)  # apart from any robot on this machine
    stream = Stream(settings, (topics.color, topics.depth))
    if PairReader(recording, topics, settings, stream.intake).by_record_time:
        settings = settings.changed(sync="arrival")
    with ros_node("demo") as listener:
        from ..ros.round_trip import play_through_node

        play_through_node(listener, recording, topics, settings, report.OUTPUTS, report.add)
    return "the node, over DDS"


def _directly(
    recording: Recording, topics: CameraTopics, settings: Settings, report: DemoReport
) -> str:
    stream = Stream(settings, (topics.color, topics.depth))
    for pair in PairReader(recording, topics, settings, stream.intake).pairs():
        for name, data in stream.answer(pair.color, pair.depth, report.OUTPUTS).messages():
            report.add(name, TYPES.deserialize_cdr(data, OUTPUTS[name].typename))
    return "the node's pipeline alone, as ROS 2 is not installed"
