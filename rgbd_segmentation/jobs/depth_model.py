"""Trains the single-image depth model on a bag or a folder of frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.frame import Frame
from ..errors import FrameError
from ..io.folders import find_frames
from ..io.frame_files import FrameFiles
from ..io.pairs import PairReader
from ..io.recording import is_bag
from ..io.staging import Staging
from ..io.topics import CameraTopics
from ..messages.intake import Intake, SetupError
from ..models.files import save_model
from ..preprocess.depth_training import train_depth_model
from ..preprocess.preparation import prepare
from ..settings import Settings
from .inputs import ANY_TOPICS, input_files, open_camera, read_sample
from .reports import SILENT, Progress, Report


@dataclass
class TrainingReport(Report):
    """`rmse` is in metres."""

    frames: int = 0
    rmse: float = 0

    def __str__(self) -> str:
        return (
            f"Trained on {self.frames} frames. RMSE on the last fifth, when held out: "
            f"{self.rmse:.3f} m. Use the model with the setting depth_model"
        )


def train_depth_on(
    source: Path,
    output: Path,
    settings: Settings,
    *,
    topics: CameraTopics = ANY_TOPICS,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> TrainingReport:
    settings, report = settings.changed(estimate_depth=False), TrainingReport()
    found = [] if is_bag(source) else find_frames(source, settings.max_pair_gap)
    with Staging(input_files(source, settings, found), overwrite=overwrite) as staging:
        path = staging.add(output, "model")
        if found:
            frames = _of_folder(found, settings, progress, report)
        else:
            frames = _of_bag(source, topics, settings, progress, report)
        try:
            model, report.frames, report.rmse = train_depth_model(frames)
        except FrameError as error:
            raise FrameError(f"{error}\n{report.damage}".strip()) from error
        report.interrupted = progress.interrupted
        if not report.interrupted:
            save_model(path, "depth", model)
            staging.commit(report.damage)
            report.written = (output,)
    return report


def _of_folder(
    found: list[FrameFiles], settings: Settings, progress: Progress, report: Report
) -> Iterator[Frame]:
    for files in progress.track(found, len(found)):
        try:
            sample = read_sample(files, None, settings)
            yield prepare(sample.color, sample.depth, sample.camera, settings)
        except FrameError as error:
            progress.say(f"frame skipped: {error}")
            if files.depth:
                report.damage = "some image files could not be used"


def _of_bag(
    bag: Path, topics: CameraTopics, settings: Settings, progress: Progress, report: Report
) -> Iterator[Frame]:
    with open_camera(bag, topics, settings) as (recording, topics, settings):
        intake = Intake((topics.color, topics.depth))
        pairs = PairReader(recording, topics, settings, intake).pairs()
        for pair in progress.track(pairs, recording.topics[topics.color].count):
            try:
                source = intake.read(pair.color, pair.depth, settings)
                yield prepare(source.color, source.depth, source.camera, settings)
            except SetupError:
                raise
            except FrameError as error:
                progress.say(f"frame skipped: {error}")
        report.damage = recording.damage
