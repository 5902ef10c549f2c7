"""Runs every pair of a recording through the node's pipeline, into a new bag."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, astuple, dataclass, field
from itertools import count
from pathlib import Path

import yaml

from .. import __version__
from ..core.parallel import in_background
from ..errors import BagError, FrameError, SettingError
from ..io.pairs import Pair, PairReader
from ..io.pictures import Video, write_pictures
from ..io.recording import Record
from ..io.signatures import BAG_NOTE, COPIED_TYPES
from ..io.staging import Staging
from ..io.topics import CameraTopics
from ..io.writer import BagWriter
from ..messages.intake import SetupError
from ..messages.outputs import OUTPUTS
from ..messages.stream import Answer, Stream
from ..messages.warm_up import COMPILING, warm_up
from ..settings import Settings
from .inputs import ANY_TOPICS, input_files, open_camera
from .reports import SILENT, Progress, Report

NAMESPACE = "/rgbd_segmentation"
_BACKLOG = 8


@dataclass
class BagReport(Report):
    """`causes` counts the bad frames by what was wrong. `unplaced` ones lack 3-D outputs."""

    done: int = 0
    unpaired: int = 0
    without_depth: int = 0
    unplaced: int = 0
    tf_trouble: str = ""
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
        if self.unplaced:
            lines.append(f"  {self.unplaced} done had {self.tf_trouble}")
        return "\n".join(lines)


def process_bag(
    source: Path,
    output: Path,
    settings: Settings,
    outputs: Collection[str],
    *,
    topics: CameraTopics = ANY_TOPICS,
    pictures: Path | None = None,
    video: Path | None = None,
    box: Sequence[float] | None = None,
    point: Sequence[float] | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> BagReport:
    """Writes the node's `outputs`, or "all" of them, into a bag folder or an `.mcap` file."""
    names = list(OUTPUTS) if "all" in outputs else outputs
    if unknown := set(names) - set(OUTPUTS):
        raise SettingError(f"--outputs are {', '.join(OUTPUTS)}; not {', '.join(sorted(unknown))}")
    computed = {*names, "overlay"} if pictures or video else names
    report = BagReport()

    def write(answer: Answer, time: int) -> None:
        answer.outputs = [name for name in answer.outputs if name in names]
        for name, data in answer.messages():
            writer.write(f"{NAMESPACE}/{name}", OUTPUTS[name].typename, time, data)
        draw(answer)

    def copy(record: Record) -> None:
        if record.data:
            typename = recording.topics[record.topic].typename
            later(writer.write, record.topic, typename, record.time, record.data)

    with (
        open_camera(source, topics, settings) as (recording, topics, settings),
        Staging(input_files(source, settings), overwrite=overwrite) as staging,
    ):
        stream = Stream(settings, (topics.color, topics.depth))
        reader = PairReader(recording, topics, settings, stream.intake)
        if box or point:
            stream.pipeline.choose(box=box, point=point)
        copied = [n for n, topic in recording.topics.items() if topic.typename in COPIED_TYPES]
        with ExitStack() as files:
            writer = files.enter_context(_bag_writer(staging, source, output, settings))
            draw = _drawing(staging, files, pictures, video, recording.rate(topics.color))
            later = files.enter_context(in_background(_BACKLOG))
            progress.say(f"Reading {', '.join(filter(None, astuple(topics)))}")
            warm_up(settings, lambda: progress.say(COMPILING))
            pairs = reader.pairs(copied, copy)
            for pair in progress.track(pairs, recording.topics[topics.color].count):
                if answer := _answer(stream, pair, computed, report):
                    later(write, answer, pair.time)
        report.unpaired, report.damage = reader.unpaired, recording.damage
        report.interrupted = progress.interrupted
        report.add_bad("an image message is corrupt", reader.corrupt)
        if not (report.done or report.interrupted):
            cause = report if report.causes else reader.why_unpaired()
            raise BagError(f"no frame could be processed. {cause}")
        if report.done and report.unplaced == report.done:
            report.damage = report.damage or report.tf_trouble
        if report.done and staging.commit(report.damage, interrupted=report.interrupted):
            report.written = tuple(filter(None, (output, pictures, video)))
    return report


def _bag_writer(staging: Staging, source: Path, output: Path, settings: Settings) -> BagWriter:
    real = Path(os.path.realpath(output))
    single, folder = real.suffix.lower() == ".mcap", real.parent
    path = staging.add(output, "bag", folder=not single)
    if single and (folder == source.resolve() or (folder / "metadata.yaml").exists()):
        raise BagError(f"{output} would be taken for a part of the bag {folder}: put it elsewhere")
    values = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(settings).items()}
    parameters = f"# rgbd_segmentation {__version__}\n" + yaml.safe_dump(values, sort_keys=False)
    return BagWriter(path, {BAG_NOTE: parameters}, single_file=single)


def _drawing(
    staging: Staging, files: ExitStack, pictures: Path | None, video: Path | None, rate: float
) -> Callable[[Answer], None]:
    """What saves an answer's pictures and adds it to the video, where those are asked for."""
    folder, numbers = pictures and staging.add(pictures, "pictures", folder=True), count()
    film = video and files.enter_context(closing(Video(staging.add(video, "video"), rate)))

    def draw(answer: Answer) -> None:
        if folder:
            write_pictures(folder, f"{next(numbers):06d}", answer.result)
        if film:
            film.add(answer.result)

    return draw


def _answer(
    stream: Stream, pair: Pair, outputs: Collection[str], report: BagReport
) -> Answer | None:
    try:
        answer = stream.answer(pair.color, pair.depth, outputs, pair.place)
    except FrameError as error:
        report.add_bad(str(error))
        if isinstance(error, SetupError) and not report.done and report.causes.total() > 30:
            raise
        return None
    report.done += 1
    report.without_depth += not answer.result.frame.valid.any()
    if answer.place.to_output is None:
        report.unplaced, report.tf_trouble = report.unplaced + 1, answer.place.trouble
    return answer
