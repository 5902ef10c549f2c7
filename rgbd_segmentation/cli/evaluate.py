"""`rgbd-segmentation evaluate`."""

import json
import math
import time
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import asdict
from statistics import median

import numpy as np
from tqdm import tqdm

from ..api import extract_object, segment
from ..core.sample import Sample
from ..draw.sheet import sheet_row
from ..errors import FrameError
from ..evaluation.scores import mask_scores, mean_scores, scene_scores
from ..io.folders import find_frames
from ..io.pictures import write_png
from ..io.staging import staged
from ..settings import Settings
from .main import DONE
from .options import camera_of, load_kernels, settings_of

_WORST = 6
_TITLES = {
    "voi": "VoI (bits)",
    "rand": "Rand index",
    "covering": "Covering",
    "region_iou": "Region IoU",
    "f": "F",
    "precision": "Precision",
    "recall": "Recall",
}


def run(options: Namespace) -> int:
    settings = settings_of(options)
    frames = [
        files
        for files in find_frames(options.input)
        if (files.labels and settings.mode != "object") or (files.mask and settings.mode != "scene")
    ]
    if not frames:
        raise FrameError(
            f"no frame in {options.input} has the <id>_labels or <id>_mask that the mode needs"
        )
    camera = camera_of(options.input, settings)
    load_kernels(settings)
    scores, seconds, worst = {}, [], list[tuple[float, np.ndarray]]()
    output = staged(options.sheet, overwrite=options.overwrite) if options.sheet else nullcontext()
    with output as sheet:
        for files in tqdm(frames, unit="frame", disable=None, leave=False):
            sample = files.read(camera, needs_depth=not settings.estimate_depth)
            start = time.perf_counter()
            labels, mask = _results(sample, settings)
            seconds.append(time.perf_counter() - start)
            own = scores[files.name] = _scores(sample, labels, mask)
            if sheet:
                name, sign = ("voi", -1) if "voi" in own else ("f", 1)
                caption = f"{files.name}: {_TITLES[name]} {own[name]:.2f}"
                worst.append((sign * own[name], sheet_row(sample, labels, mask, caption)))
                worst = sorted(worst, key=lambda entry: entry[0])[:_WORST]
        if sheet:
            write_png(sheet, np.vstack([row for _, row in worst]))
    means, milliseconds = mean_scores(list(scores.values())), 1000 * median(seconds)
    if options.json:
        each = {name: _without_nan(own) for name, own in scores.items()}
        summary = {"frames": len(frames), **_without_nan(means), "milliseconds": milliseconds}
        print(json.dumps(summary | {"each": each}, indent=2))
    else:
        print(f"{options.input}: {len(frames)} frames, preset {settings.preset}")
        print(*(f"  {_TITLES[name]:<12}{value:7.3f}" for name, value in means.items()), sep="\n")
        print(f"  {'Median time':<12}{milliseconds:7.1f} ms")
    return DONE


def _results(sample: Sample, settings: Settings) -> tuple[np.ndarray | None, np.ndarray | None]:
    frame, labels, mask = (sample.color, sample.depth, sample.camera), None, None
    if sample.labels is not None and settings.mode != "object":
        labels = segment(*frame, **asdict(settings))
    if sample.mask is not None and settings.mode != "scene":
        mask = extract_object(*frame, **asdict(settings))
    return labels, mask


def _scores(sample: Sample, labels: np.ndarray | None, mask: np.ndarray | None) -> dict[str, float]:
    scores: dict[str, float] = {}
    if labels is not None and sample.labels is not None:
        scores |= scene_scores(labels, sample.labels)
    if mask is not None and sample.mask is not None:
        scores |= mask_scores(mask, sample.mask)
    return scores


def _without_nan(scores: dict[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in scores.items()}
