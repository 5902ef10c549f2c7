"""Streams: lasting region ids, a followed object, and boxes against rendered truth."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.scores import mask_scores
from rgbd_segmentation.io.folders import read_folder

from .common import ours, parser_for, print_table

Row = tuple[str, object]


def _results(samples: Sequence[Sample], mode: str, **choice: Any) -> list[rs.Result]:
    pipeline = rs.Pipeline(mode=mode)
    if choice:
        pipeline.choose(**choice)
    return [pipeline.process(sample.color, sample.depth, sample.camera) for sample in samples]


def kept_ids(samples: Sequence[Sample], *, moving: bool) -> float:
    """The share of pixels that keep their id, under a finer optical flow than the tracker's own."""
    meter, shares = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), []
    for before, now in pairwise(_results(samples, "scene")):
        greys = [cv2.cvtColor(result.frame.color, cv2.COLOR_RGB2GRAY) for result in (now, before)]
        flow = meter.calc(*greys, None) * moving
        sources = flow + np.indices(now.frame.shape, np.float32)[::-1].transpose(1, 2, 0)
        carried = cv2.remap(before.labels, sources, None, cv2.INTER_NEAREST)
        shares.append((carried == now.labels)[carried > 0].mean())
    return float(np.mean(shares))


def _cabinet(samples: Sequence[Sample]) -> Iterator[Row]:
    alone = list(map(ours(rs.extract_object), samples))
    for how, choice in (("found", {}), ("chosen", {"box": bounds(alone[0])})):
        masks = [np.asarray(result.mask) for result in _results(samples, "object", **choice)]
        f = [mask_scores(*pair)["f"] for pair in zip(masks, alone, strict=True)]
        yield (
            f"`cabinet`, {how}: frames with a mask; mean and least F against single-frame masks",
            f"{sum(mask.any() for mask in masks)} of {len(masks)}; {np.mean(f):.2f}, {min(f):.2f}",
        )


def _twins(clips: int = 20, frames: int = 60) -> Iterator[Row]:
    hidden = lost = swapped = returned = 0
    for seed in range(clips):
        clip = [
            scenes.hidden_twin(n / frames, seed).shoot((240, 320), seed=n) for n in range(frames)
        ]
        results = _results(clip, "object", box=bounds(np.asarray(clip[0].mask)))
        for sample, result in zip(clip, results, strict=True):
            truth, mask = np.asarray(sample.mask), np.asarray(result.mask)
            hidden += not truth.any()
            lost += not truth.any() and result.state == "lost"
            swapped += int(mask[sample.labels == scenes.OBJECT + 1].mean() > 0.1)
        returned += mask_scores(mask, truth)["f"] > 0.9
    yield "Hidden beside a twin: hidden frames reported as lost", f"{lost} of {hidden}"
    yield "Frames with the mask on the twin", f"{swapped} of {clips * frames}"
    yield "Clips in which it is found again", f"{returned} of {clips}"


def _boxes(count: int = 50) -> Iterator[Row]:
    errors = []
    for seed in range(count):
        scene = scenes.lone_box(seed)
        sample = scene.shoot(seed=seed)
        result = rs.Pipeline().process(sample.color, sample.depth, None, wanted=["object_box"])
        errors.append(scene.box_errors(result.object_box) if result.object_box else [np.inf] * 3)
    close = sum(centre < 0.01 and angle < 5 for centre, _, angle in errors)
    yield "Boxes whose pose is within 1 cm and 5°", f"{close} of {count}"
    median, worst = np.percentile(errors, (50, 100), axis=0) * (1000, 1000, 1)
    for index, name in enumerate(("centre (mm)", "side (mm)", "angle (degrees)")):
        yield f"Error of a box's {name}: median, worst", f"{median[index]:.1f}, {worst[index]:.1f}"


def main() -> None:
    sequences = parser_for(__doc__).parse_args().data / "sequences"
    still = [[scenes.cluttered_table(s).shoot(seed=n) for n in range(10)] for s in range(5)]
    desk = kept_ids(read_folder(sequences / "desk"), moving=True)
    rows: list[Row] = [
        ("Pixels that keep their id on `desk`", f"{desk:.1%}"),
        ("With a still camera", f"{np.mean([kept_ids(c, moving=False) for c in still]):.1%}"),
    ]
    rows += [*_cabinet(read_folder(sequences / "cabinet")), *_twins(), *_boxes()]
    print_table(("Measure", "Result"), rows)


if __name__ == "__main__":
    main()
