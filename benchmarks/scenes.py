"""Scene segmentation beside its peers, and under hard conditions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage import segmentation

import rgbd_segmentation as rs
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation.scenes import cluttered_table
from rgbd_segmentation.evaluation.scores import mean_scores, scene_scores
from rgbd_segmentation.io.folders import read_folder

from .common import Method, milliseconds, ours, parser_for, print_table, resized
from .peers import graph_segmentation

TITLES = ("Rooms: VoI", "Rand index", "Covering", "Tables: IoU", "Clutter: IoU")
_PEER = "OpenCV graph segmentation"
METHODS: dict[str, Method] = {
    "`default`": ours(rs.segment),
    "`default`, one thread": ours(rs.segment, threads=1),
    "`paper`": ours(rs.segment, preset="paper"),
    "`paper`, Eq. 6 at 1": ours(rs.segment, preset="paper", paper_fit_ratio=1),
    "`paper`, cuts alone": ours(rs.segment, preset="paper", paper_merging=False),
    _PEER: graph_segmentation,
    "scikit-image Felzenszwalb": lambda s: segmentation.felzenszwalb(s.color, 400, 0.8, 400),
    "scikit-image SLIC": lambda s: segmentation.slic(s.color, 30),
}


def scored_sets(data: Path) -> list[list[Sample]]:
    clutter = [cluttered_table(seed).shoot(seed=seed) for seed in range(50)]
    return [read_folder(data / "rooms" / "val"), read_folder(data / "tables" / "val"), clutter]


def scores(method: Method, samples: Sequence[Sample]) -> dict[str, float]:
    return mean_scores([scene_scores(method(s), s.labels) for s in samples if s.labels is not None])


def score_row(method: Method, sets: Sequence[Sequence[Sample]]) -> list[float]:
    """The columns `TITLES`."""
    rooms, *tables = (scores(method, samples) for samples in sets)
    return [rooms["voi"], rooms["rand"], rooms["covering"], *(t["region_iou"] for t in tables)]


def _with_holes(sample: Any) -> Sample:
    blobs = cv2.resize(np.random.default_rng(0).random((60, 80)), sample.depth.shape[::-1])
    return replace(sample, depth=sample.depth * (blobs > np.quantile(blobs, 0.25)))


def _at_distance(sample: Any, metres: float) -> Sample:
    return replace(
        sample, depth=sample.depth * (metres / np.median(sample.depth[sample.depth > 0]))
    )


def _rolled(sample: Any) -> Sample:
    color, depth, labels = map(np.rot90, (sample.color, sample.depth, sample.labels))
    old = sample.camera
    camera = rs.Camera(old.fy, old.fx, old.cy, len(color) - 1 - old.cx)
    return Sample(sample.name, color, depth, camera, labels)


_CONDITIONS: dict[str, Callable[[Any], Sample]] = {
    "As recorded": lambda s: s,
    "A further quarter of depth missing": _with_holes,
    "Black colour image": lambda s: replace(s, color=0 * s.color),
    "Flat depth": lambda s: replace(s, depth=np.full_like(s.depth, 2000)),
    "Scaled to 0.3 m": lambda s: _at_distance(s, 0.3),
    "Scaled to 8 m": lambda s: _at_distance(s, 8),
    "Rolled by 90°": _rolled,
    "320x240": lambda s: resized(s, (320, 240)),
    "1920x1440": lambda s: resized(s, (1920, 1440)),
}


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    sets = scored_sets(data)
    times = milliseconds(METHODS, read_folder(data / "sequences" / "desk")[:20])
    print_table(
        ("Method", *TITLES, "ms", "Speed"),
        (
            (
                name,
                *score_row(run, sets),
                f"{times[name]:.1f}",
                f"{times[_PEER] / times[name]:.1f}x",
            )
            for name, run in METHODS.items()
        ),
    )
    print_table(
        ("Condition", *TITLES),
        (
            (name, *score_row(ours(rs.segment), [list(map(change, samples)) for samples in sets]))
            for name, change in _CONDITIONS.items()
        ),
    )


if __name__ == "__main__":
    main()
