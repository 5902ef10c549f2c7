"""Remembering, choosing by id and carrying forward, through the library."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.evaluation import clips, scenes
from rgbd_segmentation.evaluation.scenes import OBJECT, TABLE
from rgbd_segmentation.objects.learned.method import LearnedObject
from rgbd_segmentation.scene.learned.method import LearnedScene
from rgbd_segmentation.synthetic.raycast import Solid
from support.frames import SMALL, arrays, f_score

WANTED = ("labels", "mask", "objects", "surfaces")
TABLE_SCENE = clips.laid_table(100)


@cache
def turned(progress, shape=SMALL):
    scene = clips.looking_away(TABLE_SCENE, progress)
    return scene.shoot(shape), scene.view.pose


def look(pipeline, sample, pose=None, wanted=WANTED, **more):
    return pipeline.process(*arrays(sample), pose=pose, wanted=wanted, **more)


def ids_in(result, sample):
    return clips.ids_on(sample.labels, result.object_labels)


@pytest.fixture
def passes(monkeypatch):
    """The networks' stages that ran, in order."""
    ran = []

    def noted(method):
        return lambda self, *arguments: ran.append(type(self)) or method(self, *arguments)

    for stage, name in ((LearnedScene, "infer"), (LearnedObject, "__call__")):
        monkeypatch.setattr(stage, name, noted(getattr(stage, name)))
    return ran


def test_remembered_objects_keep_their_boxes_and_supports():
    pipeline = rs.Pipeline()
    seen, away = look(pipeline, *turned(0)), look(pipeline, *turned(0.5))
    assert len(seen.objects) >= 9 and not seen.remembered
    known = {found.id: found for found in away.remembered}
    for found in seen.objects:
        own = known[found.id]
        assert isinstance(own, rs.Object) and (own.score, own.support) == (
            found.score,
            found.support,
        )
        for name in ("centre", "axes", "size"):
            np.testing.assert_allclose(getattr(own.box, name), getattr(found.box, name), atol=1e-6)
        assert own.mask.shape == SMALL and not own.mask.any()
        assert abs(own.points().mean(axis=0) - found.points().mean(axis=0)).max() < 0.02
    pipeline.configure(workspace=(0, -1, -1, 1, 1, 1))
    inside = {found.id for found in seen.objects if found.box.centre[0] > 0}
    assert {found.id for found in look(pipeline, *turned(0.5)).remembered} == inside
    pipeline.reset()
    assert not look(pipeline, *turned(0.5)).remembered
    assert min(found.id for found in look(pipeline, *turned(0)).objects) > max(known)


def test_what_was_never_listed_is_remembered_too_and_in_the_optical_frame_without_a_pose():
    pipeline, sample = rs.Pipeline(), turned(0)[0]
    look(pipeline, sample, wanted=["mask"])
    hidden = look(pipeline, sample, ignore=np.ones(SMALL, bool))
    centres = np.array([found.box.centre for found in hidden.remembered])
    assert np.linalg.norm(centres - TABLE_SCENE.centre_of(OBJECT), axis=1).min() < 0.03


@pytest.mark.parametrize("settings", [{}, {"mode": "object"}])
def test_an_object_is_chosen_by_id_while_it_is_out_of_view(settings):
    pipeline, (sample, pose) = rs.Pipeline(**settings), turned(0)
    number = ids_in(look(pipeline, sample, pose), sample)[OBJECT]
    look(pipeline, *turned(0.5))
    pipeline.choose(id=number)
    away = look(pipeline, *turned(0.5))
    assert away.state == "lost" and "out of view" in away.reason and not away.mask.any()
    sample, pose = turned(1, (480, 640))
    back = look(pipeline, sample, pose)
    assert back.state == "chosen" and f_score(back.mask, sample.mask) > 0.85
    assert ids_in(back, sample)[OBJECT] == number


@pytest.mark.parametrize("choice", [{"id": 0}, {"id": 99}, {"id": "1"}, {"id": 1, "point": (5, 5)}])
def test_a_bad_id_is_refused_and_changes_nothing(choice):
    pipeline = rs.Pipeline()
    look(pipeline, *turned(0))
    with pytest.raises(rs.SettingError, match="id"):
        pipeline.choose(**choice)
    assert not pipeline.has_choice


@pytest.mark.parametrize("mode", ["both", "object"])
def test_a_can_of_the_tables_colour_is_lost_when_it_leaves_and_then_found(mode):
    scene, pipeline = scenes.cluttered_table(0, count=0), rs.Pipeline(mode=mode)
    half = np.array([0.04, 0.04, 0.06])
    can = replace(scene.body(TABLE), solid=Solid.CAN, half_size=half, label=OBJECT)
    way = [*np.arange(0.2, 0.75, 0.05)]
    for step, across in enumerate(way + way[::-1]):
        centre = across * scene.view.axes[:, 0] * (1, 1, 0) + (0, 0, half[2])
        sample = replace(scene, bodies=[*scene.bodies, replace(can, centre=centre)]).shoot(SMALL)
        if not step:
            pipeline.choose(box=bounds(sample.mask))
        result = look(pipeline, sample, wanted=["mask"])
        assert result.mask[~sample.mask].sum() <= 0.5 * result.mask.sum()
        assert step != len(way) or (result.state == "lost" and not sample.mask.any())
    assert result.state == "chosen" and f_score(result.mask, sample.mask) > 0.9


@pytest.mark.parametrize("mode", ["both", "object"])
@pytest.mark.parametrize("seed", [100, 102, 103])
def test_after_a_pause_the_object_is_chosen_only_if_it_is_still_there(mode, seed):
    pipeline, sample = rs.Pipeline(mode=mode), turned(0)[0]
    pipeline.choose(box=bounds(sample.mask))
    assert look(pipeline, sample, wanted=["mask"], stamp=1).state == "chosen"
    things = [body for body in clips.laid_table(seed).bodies if body.label >= OBJECT]
    room = [body for body in TABLE_SCENE.bodies if body.label < OBJECT]
    later = replace(TABLE_SCENE, bodies=room + things).shoot(SMALL, seed=1)
    for stamp in (601, 601.1):
        state = look(pipeline, later, wanted=["mask"], stamp=stamp).state
        assert state == ("chosen" if seed == 100 else "lost")


def test_a_listed_object_needs_the_object_network_only_once(passes):
    pipeline = rs.Pipeline(threads=1)
    pipeline.choose(box=bounds(turned(0)[0].mask))
    for progress in (0, 0.03, 0.05):
        result = look(pipeline, *turned(progress))
    assert passes == [LearnedScene, LearnedObject, LearnedScene, LearnedScene]
    assert any((found.mask == result.mask).all() for found in result.objects)
    assert f_score(result.mask, turned(0.05)[0].mask) > 0.9


@pytest.mark.parametrize("mode", ["both", "object"])
def test_carried_frames_run_no_network_and_fit_their_own_frame(mode, passes):
    pipeline, frames = rs.Pipeline(mode=mode), [turned(p) for p in (0.06, 0.065, 0.07, 0.075)]
    first = look(pipeline, *frames[0], carry=True)
    ids, label = ids_in(first, frames[0][0]), np.median(frames[0][0].labels[first.mask])
    passes.clear()
    for sample, pose in frames[1:3]:
        result = look(pipeline, sample, pose, carry=True)
        assert result.carried and not passes and ids_in(result, sample) == ids
    assert (
        f_score(result.mask, sample.labels == label)
        > 0.9
        > f_score(first.mask, sample.labels == label)
    )
    for before, now in zip(first.objects, result.objects, strict=True):
        assert abs(before.box.centre - now.box.centre).max() < 0.015
    np.testing.assert_allclose(result.surfaces[0].normal, first.surfaces[0].normal, atol=1e-5)
    assert not first.carried and not look(pipeline, *frames[3], carry=True).carried


@pytest.mark.parametrize(("rate", "most"), [(10, 2), (30, 2), (60, 5), (-60, 2)])
def test_a_faster_camera_has_more_frames_carried(rate, most):
    pipeline, sample = rs.Pipeline(), turned(0)[0]
    results = [look(pipeline, sample, stamp=n / rate, carry=True) for n in range(most + 2)]
    assert [result.carried for result in results] == [False, *[True] * most, False]


def test_what_is_wanted_of_carried_frames_changes_no_id():
    always, rarely = rs.Pipeline(), rs.Pipeline()
    for progress in (0.06, 0.065, 0.07, 0.075):
        wanted = WANTED if progress > 0.07 else ["labels"]
        first = look(always, turned(progress)[0], carry=True)
        second = look(rarely, turned(progress)[0], wanted=wanted, carry=True)
        assert first.carried == second.carried and (first.labels == second.labels).all()
    np.testing.assert_equal(first.object_labels, second.object_labels)


def test_ids_survive_jumps_in_time_and_other_sizes():
    pipeline, (sample, pose) = rs.Pipeline(), turned(0)
    first = ids_in(look(pipeline, sample, pose, stamp=1000), sample)
    for stamp, shape in ((1, SMALL), (1.02, (480, 640)), (1.04, (240, 426)), (9000, SMALL)):
        sample, pose = turned(0, shape)
        result = look(pipeline, sample, pose, stamp=stamp, carry=True)
        ids = ids_in(result, sample)
        assert (
            not result.carried and len(ids.items() & first.items()) == len(ids.keys() & first) > 6
        )


@pytest.mark.parametrize("shape", [(120, 160), (480, 640)])
def test_a_caller_may_reuse_its_arrays(shape):
    (color, depth, camera), pipeline = arrays(turned(0, shape)[0]), rs.Pipeline()
    truth, own = rs.find_objects(color, depth, camera), color.copy()
    objects = rs.find_objects(own, depth, camera)
    pipeline.process(own, depth, camera)
    own[:] = 255 - color
    np.testing.assert_equal([o.mask for o in objects], [o.mask for o in truth])
    assert not pipeline.process(own, depth, camera, carry=True).carried


def test_a_listed_objects_box_is_the_same_in_the_list_and_alone():
    pipeline, (sample, pose) = rs.Pipeline(), turned(0)
    number = ids_in(look(pipeline, sample, pose), sample)[OBJECT]
    pipeline.choose(id=number)
    result = look(pipeline, sample, pose, wanted=["objects", "object_box"])
    (box,) = (found.box for found in result.objects if found.id == number)
    np.testing.assert_allclose(result.object_box.centre, box.centre, atol=1e-3)
    np.testing.assert_allclose(sorted(result.object_box.size), sorted(box.size), atol=1e-3)


@pytest.mark.parametrize("event", ["nothing", "choice", "setting", "cut", "removal", "pause"])
def test_a_frame_is_not_carried_when_the_last_result_would_not_fit(event):
    pipeline, sample = rs.Pipeline(), turned(0)[0]
    look(pipeline, sample, stamp=1)
    match event:
        case "choice":
            pipeline.choose(box=bounds(sample.mask))
        case "setting":
            pipeline.configure(detail=1)
        case "cut":
            sample = turned(0.2)[0]
        case "removal":
            rest = [body for body in TABLE_SCENE.bodies if body.label != OBJECT]
            sample = replace(TABLE_SCENE, bodies=rest).shoot(SMALL)
    result = look(pipeline, sample, stamp=60 if event == "pause" else 1.02, carry=True)
    assert result.carried == (event == "nothing")
