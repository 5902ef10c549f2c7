"""Trains the single-image depth model on a bag or a folder of frames."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import FrameError
from ..io.staging import Staging
from ..io.topics import CameraTopics
from ..models.files import save_model
from ..preprocess.depth_training import train_depth_model
from ..settings import Settings
from .footage import Footage
from .inputs import ANY_TOPICS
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
    footage = Footage(source, topics, settings, progress)
    with Staging(footage.files, overwrite=overwrite) as staging:
        path = staging.add(output, "model")
        try:
            model, report.frames, report.rmse = train_depth_model(s.frame for s in footage)
        except FrameError as error:
            raise FrameError(f"{error}\n{footage.damage}".strip()) from error
        report.damage, report.interrupted = footage.damage, progress.interrupted
        if not report.interrupted:
            save_model(path, "depth", model)
            staging.commit(report.damage)
            report.written = (output,)
    return report
