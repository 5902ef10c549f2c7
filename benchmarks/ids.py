"""Object ids and a chosen object through rendered clips, and how well carried frames fit.

Seeds from 100 on are for tuning. With --stream, it measures a long stream's size and speed instead.
"""

import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.labels import overlaps
from rgbd_segmentation.core.perception import Prompts
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation import clips
from rgbd_segmentation.evaluation.scenes import OBJECT, Scene, object_truth
from rgbd_segmentation.io.folders import read_folder
from rgbd_segmentation.segmenter import Segmenter
from rgbd_segmentation.tracking.ids import LAST_ID
from rgbd_segmentation.tracking.tracker import Tracker

from .common import parser_for, print_table

_FRAMES, _VISIBLE = 40, 200  # of a clip; pixels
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
            if (truth == OBJECT).sum() > _VISIBLE:
                counts.update(visible=1, shown=int(under.any()))
        elif ids is first and OBJECT in ids:
            pipeline.choose(id=ids[OBJECT])
    counts.update(objects=len(kept), kept=sum(kept))
    if pipeline.has_choice and (truth == OBJECT).any():
        found = OBJECT in clips.ids_on(truth, np.asarray(result.mask, np.uint8))
        counts.update(chosen=1, found=int(found))
    return counts


def _lasting_rows(seeds: range) -> Iterator[list[str]]:
    for name, event in _EVENTS.items():
        poses = (True, False) if event is clips.looking_away else (False,)
        totals = {posed: Counter[str]() for posed in poses}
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
                f"{n['shown'] / n['visible']:.0%}",
                f"{n['astray']} of {n['frames']}",
            ]


def _fit(truth: np.ndarray, found: np.ndarray | None) -> float:
    """The mean, over the labels of `truth` above 1, of their best IoU with an object."""
    table = overlaps(truth, np.asarray(found))
    sizes = table.sum(axis=1, keepdims=True)
    best = (table / (sizes + table.sum(axis=0) - table + 1e-9))[:, 1:].max(axis=1, initial=0)
    return float(best[2:][sizes[2:, 0] > 0].mean()) if sizes[2:].any() else np.nan


def carrying(name: str, films: Sequence[Sequence[Sample]], rate: float) -> list[object]:
    """Without truth, the real pass stands in for it."""
    fits, frames = [], 0
    for samples in films:
        pipeline, never, stale = rs.Pipeline(), rs.Pipeline(), None
        for number, sample in enumerate(samples):
            result, frames = _process(pipeline, sample, stamp=number / rate, carry=True), frames + 1
            real = np.asarray(_process(never, sample).object_labels)
            if result.carried:
                truth = real + 1 if sample.labels is None else object_truth(sample)
                fits.append([_fit(truth, found) for found in (real, result.object_labels, stale)])
            else:
                stale = result.object_labels
    return [name, f"{len(fits)} of {frames}", *np.nanmean(fits or [[np.nan] * 3], axis=0).tolist()]


def _carrying_rows(seeds: range, desk: Sequence[Sample]) -> Iterator[list[object]]:
    """Each event takes four seconds at 60 Hz, and 0.3 seconds of it is filmed."""
    for name, event in _EVENTS.items():
        films = []
        for seed in seeds:
            start, scene = np.random.default_rng(seed).uniform(0.05, 0.6), clips.laid_table(seed)
            start *= 0.3 if event is clips.looking_away else 1
            clip = filmed([event(scene, start + n / 240) for n in range(18)], (480, 640))
            films.append([sample for sample, _ in clip])
        yield carrying(name, films, 60)
    yield carrying("`desk` at 30 Hz, against the real pass", [desk], 30)


def _stream_rows(frames: int) -> Iterator[list[object]]:
    """One clip over and over, each time in a new place. The networks' answers are reused."""
    scene, segmenter, tracker = clips.laid_table(0), Segmenter(rs.Settings()), Tracker()
    clip = [
        (
            sample,
            pose,
            segmenter(Frame.of(sample.color, sample.depth, None), Prompts(True, detections=True)),
        )
        for sample, pose in filmed([clips.looking_away(scene, n / _FRAMES) for n in range(_FRAMES)])
    ]
    tracker.objects.counter.newest = tracker.regions.counter.newest = LAST_ID - frames // 100
    place, start = np.eye(4), time.process_time()
    for number in range(1, frames + 1):
        sample, pose, seen = clip[number % _FRAMES]
        place[0, 3] = 5 * ((number + _FRAMES // 2) // _FRAMES)
        pose = place @ pose if number % 1000 < 800 else None  # type: ignore[operator]
        frame = Frame.of(sample.color, sample.depth, sample.camera, number / 30, pose)
        tracker.predict(frame, thing=False)
        tracker.update(frame, seen)
        if number % (step := frames // 20) == 0:
            spent, objects = time.process_time() - start, tracker.objects
            cost = f"{1000 * spent / step:.1f}", len(pickle.dumps(tracker)) // 1000
            yield [number, *cost, len(objects.tracks), objects.counter.newest]
            start = time.process_time()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--clips", type=int, default=12, help="of each event")
    parser.add_argument("--stream", type=int, metavar="FRAMES")
    options = parser.parse_args()
    if options.stream:
        costs = "Tracker's ms a frame", "Its kB", "Objects known", "Newest id"
        print_table(("Frames", *costs), _stream_rows(options.stream))
        return
    chosen = "Chosen: found again", "Has a mask while in view", "Mask on another"
    print_table(
        ("Event", "Keep their id", "Sightings under that id", *chosen),
        _lasting_rows(range(options.clips)),
    )
    desk = read_folder(options.data / "sequences" / "desk")
    titles = "Frames carried", "IoU of a real pass", "Carried", "Stale copy"
    print_table(("Clip", *titles), _carrying_rows(range(options.clips // 4 or 1), desk))


if __name__ == "__main__":
    main()
