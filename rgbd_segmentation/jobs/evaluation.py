"""Scores the methods on a folder of frames with their truth."""

import json
import math
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from ..core.sample import Sample
from ..draw.sheet import sheet_row
from ..errors import FrameError
from ..evaluation.panoptic import Matches, background_share, lists_objects, object_scores
from ..evaluation.scores import mask_scores, mean_scores, scene_scores
from ..io.folders import find_frames
from ..io.pictures import write_png
from ..io.staging import Staging
from ..messages.warm_up import COMPILING, warm_up
from ..pipeline import Pipeline
from ..result import Result
from ..settings import Settings
from .inputs import folder_camera, input_files, read_sample
from .reports import SILENT, Progress, Report

type Scores = dict[str, float]

_WORST = 6
_TITLES = {
    "voi": "VoI (bits)",
    "rand": "Rand index",
    "covering": "Covering",
    "region_iou": "Region IoU",
    "pq": "Objects: PQ",
    "found": "Found",
    "f": "F",
    "precision": "Precision",
    "recall": "Recall",
}


@dataclass
class EvaluationReport(Report):
    """`each` has the scores by frame, and `milliseconds` is the median frame's time.

    `pooled` has the scores of the objects, which are not means over the frames.
    """

    source: Path
    preset: str
    each: dict[str, Scores]
    pooled: Scores
    milliseconds: float

    @property
    def means(self) -> Scores:
        return mean_scores(list(self.each.values())) | self.pooled

    def __str__(self) -> str:
        lines = [f"{self.source}: {len(self.each)} frames, preset {self.preset}"]
        lines += [f"  {_TITLES[name]:<12}{value:7.3f}" for name, value in self.means.items()]
        return "\n".join([*lines, f"  {'Median time':<12}{self.milliseconds:7.1f} ms"])

    def to_json(self) -> str:
        each = {name: _without_nan(scores) for name, scores in self.each.items()}
        summary = {"frames": len(each), **_without_nan(self.means)}
        return json.dumps(summary | {"milliseconds": self.milliseconds, "each": each}, indent=2)


def evaluate_folder(
    source: Path,
    settings: Settings,
    *,
    objects: bool | None = None,
    sheet: Path | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> EvaluationReport:
    """`sheet` is a PNG file to write, of the worst frames.

    `objects` says whether the labels are objects on a background of 1. By default they are if
    that label covers most of the truth.
    """
    found = find_frames(source, settings.max_pair_gap)
    frames = [
        files
        for files in found
        if (files.labels and settings.mode != "object") or (files.mask and settings.mode != "scene")
    ]
    if not frames:
        raise FrameError(
            f"no frame in {source} has the <id>_labels or <id>_mask that the mode needs"
        )
    camera = folder_camera(source, settings)
    matches, backgrounds = dict[str, Matches](), list[float]()
    each, seconds, worst = {}, [], list[tuple[float, np.ndarray]]()
    with Staging(input_files(source, settings, found), overwrite=overwrite) as staging:
        picture = sheet and staging.add(sheet, "sheet")
        warm_up(settings, lambda: progress.say(COMPILING))
        for files in progress.track(frames, len(frames)):
            sample = read_sample(files, camera, settings)
            # A method that has no truth here would only add to the time.
            mode = (
                settings.mode
                if files.labels and files.mask
                else "object"
                if files.mask
                else "scene"
            )
            pipeline, start = Pipeline(settings, mode=mode), time.perf_counter()
            wanted = ["labels", "mask", *["objects"] * bool(files.labels and objects is not False)]
            result = pipeline.process(sample.color, sample.depth, sample.camera, wanted=wanted)
            seconds.append(time.perf_counter() - start)
            scores = each[files.name] = _scores(sample, result)
            if sample.labels is not None and result.object_labels is not None:
                matches[files.name] = Matches.of(result.object_labels, sample.labels)
                backgrounds.append(background_share(sample.labels))
            if picture:
                name, sign = ("voi", -1) if "voi" in scores else ("f", 1)
                caption = f"{files.name}: {_TITLES[name]} {scores[name]:.2f}"
                row = sheet_row(sample, result.labels, result.mask, caption)
                worst = sorted([*worst, (sign * scores[name], row)], key=lambda e: e[0])[:_WORST]
        pooled: Scores = {}
        if matches and (objects or lists_objects(backgrounds)):
            pooled = object_scores(matches.values())
            each |= {name: each[name] | object_scores([own]) for name, own in matches.items()}
        report = EvaluationReport(source, settings.preset, each, pooled, 1000 * median(seconds))
        report.interrupted = progress.interrupted
        if sheet and picture and not report.interrupted:
            write_png(picture, np.vstack([row for _, row in worst]))
            staging.commit()
            report.written = (sheet,)
    return report


def _scores(sample: Sample, result: Result) -> Scores:
    scores: Scores = {}
    if result.labels is not None and sample.labels is not None:
        scores |= scene_scores(result.labels, sample.labels)
    if result.mask is not None and sample.mask is not None:
        scores |= mask_scores(result.mask, sample.mask)
    return scores


def _without_nan(scores: Scores) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in scores.items()}
