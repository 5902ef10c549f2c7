"""Every object in view, through the library."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.labels import overlaps
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.panoptic import Matches, object_scores
from rgbd_segmentation.io.folders import read_folder
from rgbd_segmentation.pipeline import PARTS
from support.frames import SMALL, arrays, f_score, room, wall


@cache
def table(seed=0, count=10):
    scene = scenes.cluttered_table(seed, count)
    return scene, scene.shoot(seed=seed)


@cache
def seen(seed=0, count=10, *, posed=False):
    scene, sample = table(seed, count)
    pose = scene.view.pose if posed else None
    return rs.Pipeline().process(*arrays(sample), wanted=PARTS, pose=pose)


def true_label(found, sample):
    return int(np.bincount(sample.labels[found.mask]).argmax())


def test_touching_and_stacked_things_are_found_apart():
    matches = (
        Matches.of(seen(s).object_labels, scenes.object_truth(table(s)[1])) for s in range(3)
    )
    scores = object_scores(matches)
    assert scores["pq"] > 0.8 and scores["found"] > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_the_list_the_masks_and_the_images_agree(seed):
    result, objects = seen(seed), rs.find_objects(*arrays(table(seed)[1]))
    assert all(isinstance(found, rs.Object) for found in objects)
    assert [found.id for found in objects] == list(range(1, len(result.objects) + 1))
    scores = [found.score for found in objects]
    assert scores == sorted(scores, reverse=True) and 0 < min(scores) <= max(scores) <= 1
    assert result.object_labels.dtype == np.uint16
    assert (sum(found.id * found.mask for found in objects) == result.object_labels).all()
    assert all(found.mask.any() for found in objects)
    assert (np.count_nonzero(overlaps(result.labels, result.object_labels), axis=1) <= 1).all()
    assert not any((s.mask & (result.object_labels > 0)).any() for s in result.surfaces)


@pytest.mark.parametrize("settings", [{"detail": 0}, {"detail": 1}, {"preset": "paper"}])
def test_the_objects_do_not_depend_on_the_regions(settings):
    result = rs.Pipeline(**settings).process(*arrays(table()[1]), wanted=["labels", "objects"])
    assert (result.object_labels == seen().object_labels).all()


def test_a_frame_with_no_object_gives_an_empty_list():
    assert rs.find_objects(*wall()) == rs.find_objects(*arrays(table(1, 0)[1])) == []
    with pytest.warns(rs.NoDepthWarning):
        result = rs.Pipeline().process(room().color, 0 * room().depth, wanted=PARTS)
    assert result.objects == result.surfaces == [] and not result.object_labels.any()


def test_a_poster_is_no_object():
    sample = room((480, 640))
    labels = [true_label(found, sample) for found in rs.find_objects(*arrays(sample))]
    assert scenes.OBJECT in labels and min(labels) >= scenes.OBJECT


def test_what_the_limits_rule_out_is_not_listed():
    sample = room()
    near = rs.find_objects(*arrays(sample), max_depth=1.8)
    assert [true_label(found, sample) for found in near] == [scenes.OBJECT]
    assert len(rs.find_objects(*arrays(sample))) > 1


@pytest.mark.parametrize("posed", [False, True])
def test_surfaces_have_their_kinds_and_planes(posed):
    scene, sample = scenes.demo_room(), room((480, 640))
    pose = scene.view.pose if posed else None
    surfaces = rs.Pipeline().process(*arrays(sample), wanted=["surfaces"], pose=pose).surfaces
    by_label = {true_label(surface, sample): surface for surface in surfaces}
    to_world = np.eye(4) if posed else scene.view.pose
    for label, kind, normal, offset in (
        (scenes.FLOOR, "floor", (0, 0, 1), 0),
        (scenes.BACK_WALL, "wall", (0, -1, 0), -1),
    ):
        surface = by_label[label]
        assert isinstance(surface, rs.Surface) and surface.kind == kind
        np.testing.assert_allclose(to_world[:3, :3] @ surface.normal, normal, atol=0.02)
        outline = surface.outline @ to_world[:3, :3].T + to_world[:3, 3]
        np.testing.assert_allclose(outline @ normal, offset, atol=0.02)
        np.testing.assert_allclose(surface.outline @ surface.normal, surface.offset, atol=1e-4)
    assert f_score(by_label[scenes.FLOOR].mask, sample.labels == scenes.FLOOR) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_what_stands_on_the_table_has_an_upright_box_that_reaches_it(seed):
    (scene, sample), result = table(seed), seen(seed, posed=True)
    top = next(s for s in result.surfaces if true_label(s, sample) == scenes.TABLE)
    assert top.kind == "support"
    right = []
    for found in result.objects:
        body = scene.body(true_label(found, sample))
        stacked = body.centre[2] - abs(body.axes[2]) @ body.half_size > 0.01
        right.append(found.support == (None if stacked else top.id))
        if found.support == top.id:
            assert found.box.axes[2, 2] > 0.999
            assert found.box.centre[2] - found.box.size[2] / 2 == pytest.approx(0, abs=0.004)
    assert sum(right) >= len(right) - 1


@pytest.mark.parametrize("seed", range(4))
def test_points_hold_no_background(seed):
    (scene, sample), result = table(seed, 1), seen(seed, 1, posed=True)
    body, points = scene.body(scenes.OBJECT), result.objects[0].points()
    assert len(points) > 0.7 * np.count_nonzero(sample.mask & (sample.depth > 0))
    assert (abs((points - body.centre) @ body.axes) - body.half_size).max() < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_the_unasked_mask_is_one_object(seed):
    sample, mask = table(seed)[1], seen(seed).mask
    label = np.bincount(sample.labels[mask]).argmax()
    assert label >= scenes.OBJECT and f_score(mask, sample.labels == label) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_a_thing_with_no_depth_has_a_mask_and_no_box(seed):
    sample = table(seed, 1)[1]
    glass = replace(sample, depth=sample.depth * ~sample.mask)
    pipeline = rs.Pipeline()
    pipeline.choose(box=bounds(sample.mask))
    for _ in range(2):
        result = pipeline.process(*arrays(glass), wanted=PARTS)
        assert result.state == "chosen" and f_score(result.mask, sample.mask) > 0.9
        assert result.object_box is None
    found = result.objects[0]
    assert f_score(found.mask, sample.mask) > 0.85
    assert found.box is None and found.points().shape == (0, 3) and found.support


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"box": (100, 330, 90, 90)}, "no object"),
        ({"point": (140, 380)}, "no object"),
        ({"position": (0, 0, 0.2)}, "free space"),
        ({"position": (0, 0, 4)}, "hides it"),
    ],
)
def test_choosing_nothing_is_lost_with_the_reason(choice, reason):
    pipeline = rs.Pipeline()
    pipeline.choose(**choice)
    for _ in range(2):
        result = pipeline.process(*arrays(table(1, 0)[1]))
        assert result.state == "lost" and reason in result.reason and not result.mask.any()


def test_ids_last_whatever_is_wanted_and_through_a_pickle():
    always, seldom = rs.Pipeline(), rs.Pipeline()
    ids = set()
    for step in range(5):
        sample = room(SMALL, step / 10, step)
        result = always.process(*arrays(sample), wanted=PARTS)
        other = seldom.process(*arrays(sample), wanted=PARTS if step == 4 else ["mask"])
        seldom = pickle.loads(pickle.dumps(seldom))
        ids |= {(true_label(found, sample), found.id) for found in result.objects}
    assert len(ids) == len(dict(ids)) == len(set(dict(ids).values())) >= 3
    assert (other.object_labels == result.object_labels).all()
    assert (other.surface_labels == result.surface_labels).all()


def test_the_overlay_outlines_objects_and_surfaces():
    result = seen()
    plain = replace(result, object_labels=None, surface_labels=None).overlay()
    changed = (result.overlay() != plain).any(axis=2)
    assert all(changed[found.mask].any() for found in result.objects + result.surfaces)
    assert changed.mean() < 0.1


def test_real_desks(data):
    matches = [
        Matches.of(rs.Pipeline().process(*arrays(s), wanted=["objects"]).object_labels, s.labels)
        for s in read_folder(data / "desks" / "val")
    ]
    scores = object_scores(matches)
    assert scores["pq"] > 0.68 and scores["found"] > 0.8
