import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.segmenter import Segmenter
from rgbd_segmentation.tracking.ids import LAST_ID
from rgbd_segmentation.tracking.tracker import Tracker
from support.frames import SMALL, arrays, main_label, room, wall


def test_a_still_camera_keeps_its_ids():
    pipeline, scene = rs.Pipeline(mode="scene"), scenes.cluttered_table(0)
    labels = np.array([pipeline.process(*arrays(scene.shoot(seed=n))).labels for n in range(6)])
    assert np.mean(labels[1:] == labels[:-1]) > 0.99


def moving_camera(preset):
    """The true and the found labels of ten frames."""
    pipeline = rs.Pipeline(mode="scene", preset=preset)
    frames = [room(progress=number / 10, seed=number) for number in range(10)]
    labels = np.array([pipeline.process(*arrays(sample)).labels for sample in frames])
    return [sample.labels for sample in frames], labels


@pytest.mark.parametrize(("preset", "share"), [("default", 0.95), ("paper", 0.7)])
def test_ids_follow_a_moving_camera(preset, share):
    _, labels = moving_camera(preset)
    assert np.mean(labels[1:] == labels[:-1]) > share


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_floor_keeps_its_id(preset):
    """`paper` cuts the floor into about equal pieces for some frames, of which one has the id."""
    floors = [ids[truth == scenes.FLOOR] for truth, ids in zip(*moving_camera(preset), strict=True)]
    shares = [np.mean(floor == main_label(floors[0])) for floor in floors]
    assert min(shares) > {"default": 0.9, "paper": 0.3}[preset] and shares[-1] > 0.9


def test_ids_do_not_collide_when_the_counter_wraps():
    tracker, segmenter = Tracker(), Segmenter(rs.Settings())

    def labels(color, depth):
        frame = Frame.of(color, depth, None)
        seen = segmenter(frame, tracker.predict(frame, thing=False))
        return seen.regions.labels(tracker.update(frame, seen).ids, frame)

    color, depth = wall()
    assert (labels(color, depth) == 1).all()
    tracker.regions.counter.newest = LAST_ID - 1
    for left in (30, 130, 230):
        color[80:160, left : left + 60], depth[80:160, left : left + 60] = (200, left, 0), 1
    assert sorted(labels(color, depth)[SMALL[0] // 2, [5, 60, 160, 260]]) == [1, 2, 3, LAST_ID]
