"""Object ids and a chosen object through rendered clips, and how well carried frames fit."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.labels import overlaps
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation import clips
from rgbd_segmentation.evaluation.scenes import OBJECT, Scene, object_truth
from rgbd_segmentation.io.folders import read_folder

from .common import parser_for, print_table

_FRAMES = 40
_EVENTS: dict[str, Callable[[Scene, float], Scene]] = {
    "The camera turns 95° away and back": clips.looking_away,
    "An arm passes in front": clips.arm_passing,
    "An arm carries the chosen object off": clips.arm_carrying,
}
type Clip = Sequence[tuple[Sample, np.ndarray | None]]


def filmed(scenes: Sequence[Scene], shape: tuple[int, int] = (240, 320)) -> Clip:
    return [(scene.shoot(shape, seed=n), scene.view.pose) for n, scene in enumerate(scenes)]


def _process(pipeline: rs.Pipeline, sample: Sample, **more: object) -> rs.Result:
    images = sample.color, sample.depth, sample.camera
    return pipeline.process(*images, wanted=["objects", "mask"], **more)  # type: ignore[arg-type]


def lasting(clip: Clip, *, posed: bool) -> Counter[str]:
    """`OBJECT` is chosen by its id after the first frame."""
    pipeline, counts, first = rs.Pipeline(), Counter[str](), None
    for sample, pose in clip:
        result, truth = (
            _process(pipeline, sample, pose=pose if posed else None),
            np.asarray(sample.labels),
        )
        ids = clips.ids_on(truth, np.asarray(result.object_labels))
        first = ids if first is None else first
        kept = [ids[label] == first[label] for label in ids.keys() & first.keys()]
        counts.update(sightings=len(kept), right=sum(kept))
        under = truth[result.mask] == OBJECT
        if pipeline.has_choice:
            counts.update(frames=1, astray=int(2 * under.sum() < len(under)))
        elif ids is first and OBJECT in ids:
            pipeline.choose(id=ids[OBJECT])
    counts.update(objects=len(kept), kept=sum(kept))
    if pipeline.has_choice and (truth == OBJECT).any():
        found = OBJECT in clips.ids_on(truth, np.asarray(result.mask, np.uint8))
        counts.update(chosen=1, found=int(found))
    return counts


def _lasting_rows(seeds: range) -> Iterator[list[str]]:
    for name, event in _EVENTS.items():
        totals = {True: Counter[str](), False: Counter[str]()}
        for seed in seeds:
            scene = clips.laid_table(seed)
            clip = filmed([event(scene, n / (_FRAMES - 1)) for n in range(_FRAMES)])
            for posed, total in totals.items():
                total.update(lasting(clip, posed=posed))
        for posed, n in totals.items():
            yield [
                f"{name}, with {'a' if posed else 'no'} pose",
                f"{n['kept'] / n['objects']:.1%} of {n['objects']}",
                f"{n['right'] / n['sightings']:.1%}",
                f"{n['found']} of {n['chosen']}",
                f"{n['astray']} of {n['frames']}",
            ]


def _fit(truth: np.ndarray, found: np.ndarray | None) -> float:
    """The mean, over the labels of `truth` above 1, of their best IoU with an object."""
    table = overlaps(truth, np.asarray(found))
    sizes = table.sum(axis=1, keepdims=True)
    best = (table / (sizes + table.sum(axis=0) - table + 1e-9))[:, 1:].max(axis=1, initial=0)
    return float(best[2:][sizes[2:, 0] > 0].mean()) if sizes[2:].any() else np.nan


def carrying(name: str, films: Sequence[Sequence[Sample]]) -> list[object]:
    """Without truth, the real pass stands in for it, and its own row is that of the next pass."""
    fits, frames = [], 0
    for samples in films:
        pipeline, stale = rs.Pipeline(), None
        for sample in samples:
            twin, frames = pickle.loads(pickle.dumps(pipeline)), frames + 1
            result = _process(pipeline, sample, carry=True)
            if not result.carried:
                stale = result.object_labels
                continue
            real = np.asarray(_process(twin, sample).object_labels)
            truth = real + 1 if sample.labels is None else object_truth(sample)
            fits.append([_fit(truth, found) for found in (real, result.object_labels, stale)])
    return [name, f"{len(fits)} of {frames}", *np.nanmean(fits or [[np.nan] * 3], axis=0).tolist()]


def _carrying_rows(seeds: range, desk: Sequence[Sample]) -> Iterator[list[object]]:
    """Each event takes four seconds at 60 Hz, and a fifth of a second of it is filmed."""
    for name, event in _EVENTS.items():
        films = []
        for seed in seeds:
            start, scene = np.random.default_rng(seed).uniform(0.05, 0.6), clips.laid_table(seed)
            start *= 0.3 if event is clips.looking_away else 1
            clip = filmed([event(scene, start + n / 240) for n in range(12)], (480, 640))
            films.append([sample for sample, _ in clip])
        yield carrying(name, films)
    yield carrying("`desk` at 30 Hz, against the real pass", [desk])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--clips", type=int, default=20, help="of each event")
    options = parser.parse_args()
    titles = "Keep their id", "Sightings under that id", "Chosen: found again", "Mask on another"
    print_table(("Event", *titles), _lasting_rows(range(options.clips)))
    desk = read_folder(options.data / "sequences" / "desk")
    titles = "Frames carried", "IoU of a real pass", "Carried", "Stale copy"
    print_table(("Clip", *titles), _carrying_rows(range(options.clips // 4 + 1), desk))


if __name__ == "__main__":
    main()
