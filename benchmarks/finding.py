"""Every object in view, beside Open3D's plane and clusters and Segment Anything."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.images import read_array
from rgbd_segmentation.core.labels import overlaps
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.panoptic import Matches, object_scores
from rgbd_segmentation.io.folders import read_folder
from rgbd_segmentation.training.kinds import Kind
from training.rendering.frames import Renderer

from .common import Method, milliseconds, ours, parser_for, print_table
from .objects import box_of, each_object, mean_f
from .peers import graph_segmentation, plane_and_clusters, segment_anything

_HEAPS, _LEAST_IN_A_HEAP = 30, 15
_EVERYTHING = ("labels", "mask", "objects")

type Row = tuple[str, object]


def result_of(sample: Sample, wanted: Sequence[str] = ("objects",)) -> rs.Result:
    return rs.Pipeline().process(sample.color, sample.depth, sample.camera, wanted=wanted)


def heaps(data: Path, scans: Path) -> list[Sample]:
    """Rendered heaps that show enough objects, with scans and photographs held out of training."""
    renderer = Renderer.of(data, scans, held_out=True)

    def shot(seed: int) -> Sample:
        heap = renderer.heap(seed)
        truth = np.where(heap.kinds == Kind.OBJECT, heap.labels + 1, np.minimum(heap.labels, 1))
        return Sample(str(seed), heap.color, heap.depth, heap.camera, truth)

    full = (s for s in map(shot, count()) if _matches(_nothing, s).true_objects >= _LEAST_IN_A_HEAP)
    return list(islice(full, _HEAPS))


def _nothing(sample: Sample) -> np.ndarray:
    return np.zeros(sample.color.shape[:2], int)


def _matches(method: Method, sample: Any) -> Matches:
    return Matches.of(method(sample), sample.labels)


def _lists(sets: dict[str, list[Sample]], peers: bool) -> None:
    methods: dict[str, Method] = {"`default`": lambda s: np.asarray(result_of(s).object_labels)}
    if peers:
        methods["Open3D: plane and clusters"] = plane_and_clusters
        methods["SAM 2.1 tiny, with a click on each true object"] = segment_anything
    times = milliseconds(methods, sets["desks"][:3], block=1)

    def cells(method: Method) -> Iterator[str]:
        for name, samples in sets.items():
            scores = object_scores(_matches(method, sample) for sample in samples)
            yield f"{scores['pq']:.3f} / " * ("ycb" not in name) + f"{scores['found']:.0%}"

    rows = ((name, *cells(method), f"{times[name]:.0f}") for name, method in methods.items())
    print_table(("PQ / found", *sets, "ms"), rows)


def _calibration(sets: dict[str, list[Sample]]) -> None:
    def cells(samples: Sequence[Any]) -> Iterator[str]:
        judged = []
        for sample in samples:
            result = result_of(sample)
            ious = Matches.of(np.asarray(result.object_labels), sample.labels).ious
            judged += [(o.score, ious[o.id] > 0) for o in result.objects if o.id in ious]
        scores, real = np.array(judged).T
        bins = np.digitize(scores, (0.65, 0.85, 0.95))
        return (f"{real[bins == n].sum():.0f} of {np.count_nonzero(bins == n)}" for n in range(4))

    titles = ("Real, by score", "Under 0.65", "To 0.85", "To 0.95", "Above")
    print_table(titles, ((name, *cells(own)) for name, own in sets.items() if "ycb" not in name))


def _is_one_object(sample: Any) -> bool:
    table = overlaps(sample.labels, ours(rs.extract_object)(sample))[1:]
    found = table[:, 1:].sum(axis=1)
    return bool(
        (2 * found[1:] >= 0.75 * (table[1:].sum(axis=1) + found.sum())).any() and found.any()
    )


def _floor_iou(rooms: Path) -> float:
    shared = either = 0
    for sample in read_folder(rooms / "val"):
        kinds, floor = read_array(rooms / "kinds" / f"{sample.name}.png"), _nothing(sample) > 0
        for surface in result_of(sample, ["surfaces"]).surfaces:
            floor |= surface.mask & (surface.kind == "floor")
        shared += int(np.count_nonzero(floor & (kinds == 1)))
        either += int(np.count_nonzero(floor & (kinds > 0) | (kinds == 1)))
    return shared / either


def _box_errors() -> Iterator[Row]:
    """Cartons and cans, whose true boxes are unambiguous, on tables of five touching things."""
    errors, strays = [], []
    for seed in range(40):
        scene = scenes.cluttered_table(seed, 5)
        sample: Any = scene.shoot(seed=seed)
        for found in rs.find_objects(sample.color, sample.depth, sample.camera):
            body = scene.body(int(np.bincount(sample.labels[found.mask]).argmax()))
            if body.label >= scenes.OBJECT and found.box:
                world = found.points() @ scene.view.axes.T + scene.view.position
                beyond = abs((world - body.centre) @ body.axes) - body.half_size
                strays.append(beyond.max(initial=0) > 0.01)
                if body.solid in (scenes.Solid.BOX, scenes.Solid.CAN):
                    sides = np.sort(found.box.size) - np.sort(2 * body.half_size)
                    centre = np.linalg.norm(found.box.centre - scene.centre_of(body.label))
                    errors.append((centre, abs(sides).max()))
    centre, side = 1000 * np.median(errors, axis=0)
    yield (
        f"Median error of {len(errors)} boxes: centre; worst side (mm)",
        f"{centre:.1f}; {side:.1f}",
    )
    yield "Objects with a point over 1 cm outside them", f"{sum(strays)} of {len(strays)}"


def _measures(data: Path, sets: dict[str, list[Sample]]) -> Iterator[Row]:
    for name in ("tables", "desks"):
        single = [_is_one_object(sample) for sample in sets[name]]
        yield f"The unasked mask is one object, on `{name}`", f"{sum(single)} of {len(single)}"
    blind = [replace(s, depth=s.depth * ~s.mask) for s in each_object(sets["tables"], 2)]  # type: ignore[operator]
    boxed = mean_f(lambda s: ours(rs.extract_object, box=box_of(s))(s), blind)
    yield "F from a box on an object of `tables` whose depth is all missing", boxed
    yield "Floor IoU on `rooms`", _floor_iou(data / "rooms")
    yield from _box_errors()


@cache
def _grid(objects: int) -> Sample:
    """Coloured blocks on a table, seen from above."""
    rng = np.random.default_rng(objects)
    color, depth = np.full((480, 640, 3), 170, np.uint8), np.full((480, 640), 0.8, np.float32)
    for cell in rng.permutation(17 * 12)[:objects]:
        top, left = np.multiply(divmod(cell, 17), 36) + 20
        block = np.s_[top : top + 24, left : left + 24]
        color[block], depth[block] = rng.integers(0, 256, 3), rng.uniform(0.75, 0.78)
    return Sample(str(objects), cv2.GaussianBlur(color, (3, 3), 0), depth, None)


def _speed(data: Path) -> Iterator[Row]:
    pipeline = rs.Pipeline()
    methods: dict[str, Callable[[Sample], object]] = {
        "peer": graph_segmentation,
        "own": lambda s: pipeline.process(s.color, s.depth, s.camera, wanted=_EVERYTHING),
    }
    times = milliseconds(methods, read_folder(data / "sequences" / "cabinet"))
    yield (
        "Labels, mask and all objects with boxes (ms); against OpenCV's graph segmentation",
        f"{times['own']:.1f}; {times['peer'] / times['own']:.1f}x",
    )
    find = ours(rs.find_objects)  # type: ignore[arg-type]
    times = milliseconds({str(n): lambda _, n=n: find(_grid(n)) for n in (10, 200)}, range(30))  # type: ignore[misc]
    for name, spent in times.items():
        yield (
            f"`find_objects` on {name} blocks: found; ms",
            f"{len(find(_grid(int(name))))}; {spent:.1f}",
        )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("scans", type=Path, help="holds a folder for each scanned object")
    parser.add_argument("--no-peers", action="store_true", help="they take ten minutes")
    options = parser.parse_args()
    data = options.data
    sets = {name: read_folder(data / name / "val") for name in ("desks", "tables")}
    sets["ycb and glass"] = read_folder(data / "ycb" / "val") + read_folder(data / "glass" / "val")
    sets["heaps"] = heaps(data, options.scans)
    _lists(sets, not options.no_peers)
    _calibration(sets)
    print_table(("Measure", "Result"), [*_measures(data, sets), *_speed(data)])


if __name__ == "__main__":
    main()
