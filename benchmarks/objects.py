"""Object extraction beside grabCut: unaided, among mimics, and from a box or a point."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import cv2
import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Box
from rgbd_segmentation.core.prompts import bounds, clipped
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.scores import mask_scores
from rgbd_segmentation.io.folders import read_folder

from .common import Method, milliseconds, ours, parser_for, print_table

COLOR_ONLY: dict[str, Any] = dict(object_depth_weight=0, background_depth_weight=0)
METHODS: dict[str, Method] = {
    "`default`": ours(rs.extract_object),
    "`default`, one thread": ours(rs.extract_object, threads=1),
    "`default`, colour only": ours(rs.extract_object, **COLOR_ONLY),
    "`default`, `depth=None`": lambda s: rs.extract_object(s.color, None),
    "`paper`": ours(rs.extract_object, preset="paper"),
    "`paper`, colour only": ours(rs.extract_object, preset="paper", **COLOR_ONLY),
    "`paper`, `depth=None`": lambda s: rs.extract_object(s.color, None, preset="paper"),
}


def mean_f(method: Method, samples: Sequence[Sample]) -> float:
    return fmean(mask_scores(method(s), s.mask)["f"] for s in samples if s.mask is not None)


def grab_cut(sample: Sample, box: Box | None = None) -> np.ndarray:
    """Five iterations at full size. The default box leaves a tenth at each side."""
    height, width = sample.color.shape[:2]
    box = box or (width // 10, height // 10, width * 8 // 10, height * 8 // 10)
    mask = np.zeros((height, width), np.uint8)
    cv2.grabCut(sample.color, mask, box, None, None, 5, cv2.GC_INIT_WITH_RECT)
    return mask % 2 == 1


def with_painted_copy(sample: Any) -> Sample:
    """A flat picture of the object, one width away on the side with more room."""
    x, _, width, _ = bounds(sample.mask)
    shift = (width + 10) * (1 if 2 * x + width < sample.mask.shape[1] else -1)
    move, size = np.array([[1.0, 0, shift], [0, 1, 0]]), sample.mask.shape[::-1]
    painted = cv2.warpAffine(sample.mask.view(np.uint8), move, size).view(bool) & ~sample.mask
    copy = cv2.warpAffine(sample.color, move, size)
    return replace(sample, color=np.where(painted[..., None], copy, sample.color))


def each_object(samples: Sequence[Any], first_label: int) -> Iterator[Sample]:
    for sample in samples:
        labels = np.flatnonzero(np.bincount(sample.labels.ravel()) >= 500)
        yield from (replace(sample, mask=sample.labels == n) for n in labels[labels >= first_label])


def box_of(sample: Any) -> Box:
    x, y, width, height = bounds(sample.mask)
    return clipped((x - 10, y - 10, width + 20, height + 20), sample.mask.shape)


def point_of(sample: Any) -> tuple[int, int]:
    """The point deepest inside the object."""
    return cv2.minMaxLoc(cv2.distanceTransform(sample.mask.view(np.uint8), cv2.DIST_L2, 3))[3]


def _prompted(preset: str, **prompt: Any) -> Method:
    return lambda s: ours(rs.extract_object, preset=preset, **{k: f(s) for k, f in prompt.items()})(
        s
    )


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    real = read_folder(data / "objects" / "val")
    sets = [real, list(map(with_painted_copy, real))]
    sets += [[scenes.mimic_scene(seed, crowded=True).shoot(seed=seed) for seed in range(100)]]
    times = milliseconds(METHODS | {"grabCut": grab_cut}, real[::5], block=5)
    scores: dict[str, list[Any]] = {n: [mean_f(m, s) for s in sets] for n, m in METHODS.items()}
    scores["grabCut"] = [mean_f(grab_cut, real), "", ""]
    print_table(
        ("Method", "F", "With a painted copy", "Rendered mimics", "ms", "Speed"),
        (
            (name, *own, f"{times[name]:.1f}", f"{times['grabCut'] / times[name]:.0f}x")
            for name, own in scores.items()
        ),
    )
    single = [s for s in real if cv2.connectedComponents(np.asarray(s.mask).view(np.uint8))[0] == 2]
    print_table(
        ("Frames whose truth is one piece", "F"),
        [(len(single), mean_f(METHODS["`default`"], single))],
    )
    tables = list(each_object(read_folder(data / "tables" / "val"), 2))
    cluttered = [scenes.cluttered_table(seed).shoot(seed=seed) for seed in range(20)]
    clutter = list(each_object(cluttered, scenes.OBJECT))
    rows: list[Sequence[object]] = []
    for preset in ("default", "paper"):
        prompts = _prompted(preset, box=box_of), _prompted(preset, point=point_of)
        rows.append((f"`{preset}`", *(mean_f(h, s) for s in (tables, clutter) for h in prompts)))
    rows.append(("grabCut", mean_f(lambda s: grab_cut(s, box_of(s)), tables), "", "", ""))
    print_table(("Method", "Tables: box", "point", "Clutter: box", "point"), rows)


if __name__ == "__main__":
    main()
