"""Each command's options, as the arguments of its job."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any

from tqdm import tqdm

from ..checks import check_files
from ..core.process import stop_on_signals
from ..extras import require_extra
from ..io.resources import camera_preset, read_parameters
from ..io.topics import CameraTopics
from ..jobs.bag import process_bag
from ..jobs.batch import process_bags
from ..jobs.demo import run_demo, without_ros
from ..jobs.depth_model import train_depth_on
from ..jobs.evaluation import evaluate_folder
from ..jobs.fleet import Fleet
from ..jobs.images import process_images
from ..jobs.reports import Progress, Report
from ..jobs.workers import Workers
from ..ros.demo_route import through_node
from ..settings import RULES, Settings
from .parser import SAM


class _Terminal(Progress):
    """With `finishes`, Ctrl-C ends the job after the frame in hand, and not at once."""

    def __init__(self, *, finishes: bool = False) -> None:
        self._finishes = finishes

    def say(self, text: str) -> None:
        if sys.stderr.isatty():
            tqdm.write(text, sys.stderr)
        else:  # tqdm would draw a bar that it has been told to delay
            print(text, file=sys.stderr)

    def track[Item](
        self, frames: Iterable[Item], total: int | None = None, unit: str = "frame"
    ) -> Iterator[Item]:
        stop = self._finishes and stop_on_signals()
        pace = {} if sys.stderr.isatty() else {"mininterval": 5, "delay": 5, "position": 0}  # a log
        for frame in tqdm(frames, total=total, unit=unit, leave=None, **pace):
            yield frame
            if stop and stop.is_set():
                self.interrupted = True
                return


def demo(options: Namespace) -> Report:
    route = through_node if find_spec("rclpy") else without_ros
    report = run_demo(
        options.output, _settings(options), route, bag=options.bag, topics=_topics(options)
    )
    print(f"\n{report}")
    return report


def images(options: Namespace) -> Report:
    report = process_images(
        options.input,
        options.output,
        _settings(options),
        depth=options.depth,
        sequence=options.sequence,
        box=options.box,
        point=options.point,
        overwrite=options.overwrite,
        progress=_Terminal(finishes=True),
    )
    return _printed(report)


def bag(options: Namespace) -> Report:
    report = process_bag(
        options.input,
        options.output,
        _settings(options),
        **_bag_options(options),
        overwrite=options.overwrite,
        progress=_Terminal(finishes=True),
    )
    return _printed(report)


def batch(options: Namespace) -> Report:
    report = process_bags(_fleet(options), _settings(options), **_bag_options(options))
    return _printed(report)


def dataset(options: Namespace) -> Report:
    from ..jobs.dataset import make_dataset  # no other command needs pycocotools

    report = make_dataset(
        _fleet(options),
        _settings(options),
        topics=_topics(options),
        min_change=options.min_change,
        sequence=options.sequence,
        with_yolo=options.yolo,
        refine=options.refine_model or (SAM if options.refine else ""),
    )
    return _printed(report)


def evaluate(options: Namespace) -> Report:
    report = evaluate_folder(
        options.input,
        _settings(options),
        objects=options.objects,
        sheet=options.sheet,
        overwrite=options.overwrite,
        progress=_Terminal(),
    )
    print(report.to_json() if options.json else report)
    return report


def train(options: Namespace) -> Report:
    require_extra("train", "The command train", "torch", "onnxscript")
    from ..jobs.tuning import tune_scene_model

    report = tune_scene_model(
        options.inputs,
        options.output,
        _settings(options),
        minutes=options.minutes,
        overwrite=options.overwrite,
        progress=_Terminal(),
    )
    return _printed(report)


def train_depth(options: Namespace) -> Report:
    report = train_depth_on(
        options.input,
        options.output,
        _settings(options),
        topics=_topics(options),
        overwrite=options.overwrite,
        progress=_Terminal(),
    )
    return _printed(report)


def _printed(report: Report) -> Report:
    print(report, *(f"Wrote {path}" for path in report.written), sep="\n")
    return report


def _bag_options(options: Namespace) -> dict[str, Any]:
    same = {name: getattr(options, name) for name in ("outputs", "video", "box", "point")}
    return same | {"topics": _topics(options), "pictures": options.png}


def _fleet(options: Namespace) -> Fleet:
    workers = Workers(options.jobs, options.scheduler)
    return Fleet(options.inputs, options.output, workers, options.overwrite, _Terminal())


def _settings(options: Namespace) -> Settings:
    """Options win over the parameter file, and that over the camera's settings."""
    values = camera_preset(options.camera)["settings"] if vars(options).get("camera") else {}
    values |= read_parameters(options.params) if options.params else {}
    values |= {name: value for name, value in vars(options).items() if name in RULES}
    values.pop("use_sim_time", None)
    settings = Settings().changed(**values)
    check_files(settings)
    return settings


def _topics(options: Namespace) -> CameraTopics:
    return CameraTopics(
        options.color_topic, options.depth_topic, options.info_topic, options.depth_info_topic
    )
