"""Tunes the scene model to a user's data sets, and scores it on frames that it held back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from ..core.sample import Sample
from ..errors import FrameError, SettingError
from ..evaluation.panoptic import Matches, object_scores
from ..io.coco import LabelledFrame, find_labelled
from ..io.staging import Staging
from ..models.files import load_model
from ..pipeline import Pipeline
from ..result import Result
from ..settings import Settings
from ..training.tuning import example_of, tune, unet_of
from .reports import SILENT, Progress, Report

_LEAST_FRAMES, _MOST_FRAMES = 5, 1250
_BLOCKS = 20  # of frames in a row, since neighbours are alike; every fifth is held back


@dataclass
class TuningReport(Report):
    """`before` and `after` are the panoptic quality on the `held_back` frames."""

    frames: int = 0
    held_back: int = 0
    before: float = 0
    after: float = 0

    def __str__(self) -> str:
        return (
            f"Trained on {self.frames} frames. Panoptic quality on {self.held_back} others, "
            f"against their labels: {self.before:.3f} before, {self.after:.3f} after. "
        ) + (
            "Warning: the tuned model is worse than the one that it started from"
            if self.after < self.before
            else "Use the model with the setting scene_model"
        )


def tune_scene_model(
    datasets: Sequence[Path],
    output: Path,
    settings: Settings,
    *,
    minutes: float = 15,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> TuningReport:
    """Starts from the `scene_model` of the settings. A stopped run leaves a checkpoint."""
    if not 0 < minutes < np.inf:
        raise SettingError(f"minutes must be a number above 0, not {minutes}")
    training, held_back = _split(datasets)
    if not any(label is None for frame in held_back for label, _ in frame.annotations):
        raise FrameError("the frames that are held back show no object: label more frames")
    model = load_model("scene", settings.scene_model)
    unet_of(model)
    start = Pipeline(scene_model=settings.scene_model, mode="scene")
    with Staging([*datasets, Path(model["cues"].source)], overwrite=overwrite) as staging:
        path = staging.add(output, "model")
        progress.say(f"Reading {len(training) + len(held_back)} frames")
        before, examples = _quality(start, held_back), []
        for frame in progress.track(training, len(training)):
            sample = frame.read()
            examples.append(example_of(np.asarray(sample.labels), _seen(start, sample)))
        # Only the same frames, start and length may go on from a checkpoint.
        run = repr((training, minutes)).encode() + model["cues"].graph.SerializeToString()
        checkpoint = output.with_name(f".{output.name}.{hashlib.sha256(run).hexdigest()[:12]}.pt")
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        progress.say(f"{'Resuming' if checkpoint.exists() else 'Training for'} {minutes:g} minutes")
        tune(model, examples, minutes, checkpoint, path)
        after = _quality(Pipeline(start.settings, scene_model=path), held_back)
        staging.commit()
    checkpoint.unlink()
    return TuningReport(len(training), len(held_back), before, after, written=(output,))


def _split(datasets: Sequence[Path]) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """A picture that several data sets list has the labels of the last."""
    listed = {frame.picture.resolve(): frame for path in datasets for frame in find_labelled(path)}
    if len(listed) < _LEAST_FRAMES:
        raise FrameError(f"training needs {_LEAST_FRAMES} frames or more, and has {len(listed)}")
    frames = [listed[picture] for picture in sorted(listed)][:: -(-len(listed) // _MOST_FRAMES)]
    held = np.arange(len(frames)) * min(_BLOCKS, len(frames)) // len(frames) % 5 == 2
    return list(compress(frames, ~held)), list(compress(frames, held))


def _seen(pipeline: Pipeline, sample: Sample) -> Result:
    pipeline.reset()
    wanted = ("labels", "objects", "surfaces")
    return pipeline.process(sample.color, sample.depth, sample.camera, wanted=wanted)


def _quality(pipeline: Pipeline, frames: Sequence[LabelledFrame]) -> float:
    samples = (frame.read() for frame in frames)
    matches = (
        Matches.of(np.asarray(_seen(pipeline, sample).object_labels), np.asarray(sample.labels))
        for sample in samples
    )
    return object_scores(matches)["pq"]
