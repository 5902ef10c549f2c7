from itertools import pairwise

import cv2
import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.labels import overlaps
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.scores import scene_scores
from rgbd_segmentation.io.folders import find_camera, find_frames
from rgbd_segmentation.synthetic.props import Props
from rgbd_segmentation.synthetic.raycast import Solid, View
from support.frames import arrays, covering, f_score, largest_share, main_label, room, wall

VGA = (480, 640)


def alone_on_a_table(solid):
    scene = scenes.cluttered_table(1, count=0)
    scene.bodies.append(Props(np.random.default_rng(3)).thing(scenes.OBJECT, 1.8, solid))
    return scene.shoot()


def test_walls_and_floor_are_one_region_each():
    sample = room(VGA)
    labels = rs.segment(*arrays(sample))
    for surface in (scenes.FLOOR, scenes.BACK_WALL):
        assert largest_share(labels[sample.labels == surface]) > 0.95
    assert covering(labels, sample.labels) > 0.9


@pytest.mark.parametrize("solid", list(Solid))
def test_an_object_stays_whole(solid):
    sample = alone_on_a_table(solid)
    labels = rs.segment(*arrays(sample))
    assert f_score(labels == main_label(labels[sample.mask]), sample.mask) > 0.9


def test_touching_objects_come_apart():
    samples = [scenes.cluttered_table(seed).shoot(seed=seed) for seed in range(3)]
    scores = [scene_scores(rs.segment(*arrays(s)), s.labels)["region_iou"] for s in samples]
    assert np.mean(scores) > 0.8


def test_full_detail_splits_a_box_into_faces():
    sample = alone_on_a_table(Solid.BOX)
    sizes = np.bincount(rs.segment(*arrays(sample), detail=1)[sample.mask])
    assert 2 <= np.count_nonzero(sizes > 0.08 * sizes.sum()) <= 3


@pytest.mark.parametrize("seed", range(3))
def test_levels_of_detail_nest(seed):
    sample = scenes.cluttered_table(seed).shoot()
    levels = [rs.segment(*arrays(sample), detail=detail) for detail in (1, 0.75, 0.5, 0.25, 0)]
    for fine, coarse in pairwise(levels):
        assert np.count_nonzero(overlaps(fine, coarse), axis=1).max() == 1
    assert levels[0].max() > levels[2].max() >= levels[4].max()


def with_holes(color, depth):
    blobs = cv2.resize(np.random.default_rng(0).random((30, 40)), depth.shape[::-1])
    return color, depth * (blobs > np.quantile(blobs, 0.25))


@pytest.mark.parametrize(
    "change",
    [
        with_holes,
        lambda color, depth: (color // 64, depth),
        lambda color, depth: (color, depth * 0.0002),
        lambda color, depth: (color, depth * 0.005),
    ],
    ids=["a quarter missing", "dark", "at 0.3 m", "at 8 m"],
)
def test_hard_conditions(change):
    sample = room(VGA)
    labels = rs.segment(*change(sample.color, sample.depth), sample.camera)
    assert covering(labels, np.where(sample.labels == scenes.POSTER, 0, sample.labels)) > 0.85


@pytest.mark.parametrize("roll", [0.6, np.pi / 2, np.pi])
def test_a_rolled_camera(roll):
    scene = scenes.demo_room()
    scene.view = View.towards(scene.view.position, np.array([0, 0, 0.27]), roll)
    sample = scene.shoot()
    assert covering(rs.segment(*arrays(sample)), sample.labels) > 0.85


def test_colour_alone_divides_a_flat_wall():
    color, depth = wall()
    truth = np.ones(depth.shape, np.uint16)
    color[60:180, 40:150], truth[60:180, 40:150] = (40, 70, 170), 2
    assert covering(rs.segment(color, depth), truth) > 0.95
    assert rs.segment(*wall()).max() == 1


def test_the_blind_strip_around_registered_depth_joins_its_surface():
    color, depth = wall()
    depth[:, -28:] = depth[:20] = 0
    assert rs.segment(color, depth).max() == 1


def test_a_large_area_with_no_return_does_not_join_the_wall():
    color, depth = wall()
    depth[40:160, 100:240] = depth[200:204, 20:60] = 0
    labels = rs.segment(color, depth)
    assert labels[100, 170] not in (0, labels[220, 300])
    assert labels[202, 40] == labels[220, 300]


@pytest.mark.parametrize("shape", [(240, 320), (1080, 1920), (3072, 4096), (640, 480)])
def test_the_defaults_hold_at_any_size(shape):
    sample = room((640, 480) if shape[0] > shape[1] else (shape[0] * 640 // shape[1], 640))
    color, depth, truth = (
        cv2.resize(image, shape[::-1], interpolation=cv2.INTER_NEAREST)
        for image in (sample.color, sample.depth, sample.labels)
    )
    assert covering(rs.segment(color, depth, sample.camera), truth) > 0.88
    assert f_score(rs.extract_object(color, depth), truth == scenes.OBJECT) > 0.93


@pytest.mark.parametrize(
    ("folder", "score", "least"), [("rooms", "covering", 0.7), ("tables", "region_iou", 0.9)]
)
def test_real_frames(data, folder, score, least):
    camera = find_camera(data / folder / "val")
    samples = [files.read(camera) for files in find_frames(data / folder / "val")[:30]]
    assert np.mean([scene_scores(rs.segment(*arrays(s)), s.labels)[score] for s in samples]) > least
