"""Plays a rendered table or a user's bag, and saves pictures of what comes out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..core.sample import Sample
from ..errors import Error
from ..evaluation.clips import demo_table, ids_on
from ..evaluation.scores import scene_scores
from ..io.pairs import PairReader
from ..io.pictures import write_gif, write_png
from ..io.recording import Recording
from ..io.staging import Staging
from ..io.topics import CameraTopics
from ..io.writer import BagWriter
from ..messages.encodings import decode_color, decode_depth
from ..messages.outputs import OUTPUTS
from ..messages.stream import Stream
from ..messages.wire import TYPES, stamp_of
from ..settings import Settings
from .inputs import ANY_TOPICS, input_files, open_camera
from .reports import Report

type OnMessage = Callable[[str, Any], None]
# Plays a recording, passes on the messages of the named outputs, and says what it went through.
type Route = Callable[[Recording, CameraTopics, Settings, Collection[str], OnMessage], str]

_FRAMES, _PERIOD, _START = 36, 100_000_000, 1_700_000_000 * 10**9
_OUTPUTS = ("labels", "object/mask", "objects/labels", "overlay")
_MOST_PICTURES = 40


@dataclass
class DemoReport(Report):
    summary: dict[str, str]

    def __str__(self) -> str:
        return "\n".join(f"{title:<18}{text}" for title, text in self.summary.items())


def run_demo(
    output: Path,
    settings: Settings,
    route: Route,
    *,
    bag: Path | None = None,
    topics: CameraTopics = ANY_TOPICS,
) -> DemoReport:
    """Replaces an earlier demo's output unasked."""
    kept, counts = defaultdict[str, list[Any]](list), Counter[str]()

    def keep(name: str, message: Any) -> None:
        if counts[name] % (frames // _MOST_PICTURES + 1) == 0:
            kept[name].append(message)
        counts[name] += 1

    with Staging(input_files(bag, settings), overwrite=True) as staging:
        folder = staging.add(output, "demo", folder=True)
        folder.mkdir()
        truth = {} if bag else write_demo_bag(folder / "bag")
        with open_camera(bag or folder / "bag", topics, settings) as (recording, topics, settings):
            frames = recording.topics[topics.color].count
            way = route(recording, topics, settings, _OUTPUTS, keep)
            if not counts["overlay"]:
                raise Error("no frame was answered: `rgbd-segmentation bag` on that bag says why")
        summary = {
            "Input": str(bag or "a rendered table"),
            "Played through": way,
            "Frames answered": f"{counts['overlay']} of {frames}",
        }
        report = DemoReport(summary | _save_pictures(folder, kept, truth), damage=recording.damage)
        (folder / "summary.txt").write_text(f"{report}\n", "utf-8", "surrogateescape")
        pictures = sorted(file.name for file in folder.iterdir() if file.suffix in (".gif", ".png"))
        report.summary["Pictures"] = f"{output}/{', '.join(pictures)}"
        staging.commit()
    report.written = (output,)
    return report


def without_ros(
    recording: Recording,
    topics: CameraTopics,
    settings: Settings,
    outputs: Collection[str],
    on_message: OnMessage,
) -> str:
    """The `Route` that needs no node."""
    stream = Stream(settings, (topics.color, topics.depth))
    for pair in PairReader(recording, topics, settings, stream.intake).pairs():
        for name, data in stream.answer(pair.color, pair.depth, outputs, pair.place).messages():
            on_message(name, TYPES.deserialize_cdr(data, OUTPUTS[name].typename))
    return "the node's pipeline alone, as ROS 2 is not installed"


def write_demo_bag(path: Path, frames: int = _FRAMES) -> dict[int, Sample]:
    """Writes a swing around the rendered table. Returns its frames, with their truth, by stamp."""
    truth = {}
    with BagWriter(path) as writer:
        for number in range(frames):
            stamp = _START + number * _PERIOD
            sample = truth[stamp] = demo_table(number / _FRAMES).shoot(seed=number)
            assert sample.depth is not None and sample.camera is not None
            writer.write_frame(sample.color, sample.depth, sample.camera, (stamp, stamp))
    return truth


def _save_pictures(
    folder: Path, messages: dict[str, list[Any]], truth: dict[int, Sample]
) -> dict[str, str]:
    """Returns what the summary says of them. `truth` is by stamp, and empty for a user's bag."""
    labels = {stamp_of(m): decode_depth(m) for m in messages["labels"]}
    masks = {stamp_of(m): decode_color(m)[..., 0] > 0 for m in messages["object/mask"]}
    overlays = dict(enumerate(map(decode_color, messages["overlay"])))
    for name, images in (("labels", labels), ("mask", masks), ("overlay", overlays)):
        if images:
            write_png(folder / f"{name}.png", list(images.values())[len(images) // 2])
    write_gif(folder / "overlay.gif", list(overlays.values()))

    objects = {stamp_of(m): decode_depth(m) for m in messages["objects/labels"]}
    summary = {}
    if objects:
        summary["Objects a frame"] = (
            f"{fmean(len(np.unique(x[x > 0])) for x in objects.values()):.0f}"
        )
    if labels:
        summary["Regions a frame"] = f"{fmean(len(np.unique(x)) for x in labels.values()):.0f}"
    if masks:
        summary["Object's size"] = f"{fmean(x.mean() for x in masks.values()):.1%} of the image"
    if labels and truth:
        iou = fmean(scene_scores(x, truth[at].labels)["region_iou"] for at, x in labels.items())  # type: ignore[arg-type]
        summary["Region IoU"] = f"{iou:.3f} against the rendered truth"
    if objects and truth:
        first, last = (ids_on(truth[at].labels, objects[at]) for at in (min(objects), max(objects)))  # type: ignore[arg-type]
        summary["Ids that held"] = (
            f"{len(first.items() & last.items())} of {len(first)}, from first frame to last"
        )
    return summary
