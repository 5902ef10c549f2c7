import pickle
from itertools import pairwise

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.evaluation.scenes import cluttered_table
from rgbd_segmentation.evaluation.scores import scene_scores
from rgbd_segmentation.pipeline import PARTS
from support.frames import SMALL, arrays, room


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_first_frame_equals_the_functions_results(preset):
    result = rs.Pipeline(preset=preset).process(*arrays(room()))
    assert (result.labels == rs.segment(*arrays(room()), preset=preset)).all()
    assert (result.mask == rs.extract_object(*arrays(room()), preset=preset)).all()


def test_threads_do_not_change_a_stream():
    one, two = rs.Pipeline(threads=1), rs.Pipeline(threads=2)
    for seed in range(3):
        first, second = (p.process(*arrays(room(seed=seed))) for p in (one, two))
        assert (first.labels == second.labels).all() and (first.mask == second.mask).all()


def test_only_what_is_wanted_is_computed():
    assert rs.Pipeline(mode="scene").process(*arrays(room())).mask is None
    assert rs.Pipeline(mode="object").process(*arrays(room())).labels is None
    assert list(rs.Pipeline().process(*arrays(room()), wanted=()).seconds) == ["prepare"]


def test_estimated_depth_never_becomes_points():
    result = rs.Pipeline().process(room().color, None, wanted=PARTS)
    assert result.mask.any() and result.depth_filled.min() > 0
    assert not result.depth_valid.any() and np.isnan(result.cloud()["z"]).all()
    assert result.cloud(object_only=True).size == 0
    assert result.object_box is None and not result.region_boxes


def test_a_bad_change_changes_nothing():
    pipeline = rs.Pipeline(detail=0.2)
    with pytest.raises(rs.SettingError, match="no file"):
        pipeline.configure(detail=1, ignore_mask="absent.png")
    assert pipeline.settings.detail == 0.2


def clip(count=4):
    return [arrays(room(progress=number / 10, seed=number)) for number in range(count)]


def same(first, second):
    assert first.state == second.state
    np.testing.assert_equal((first.labels, first.mask), (second.labels, second.mask))


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("chosen", [False, True])
def test_a_copy_made_in_mid_stream_goes_on_alike(preset, chosen):
    pipeline, (*before, last) = rs.Pipeline(preset=preset), clip(3)
    if chosen:
        pipeline.choose(box=bounds(room().mask))
    for frame in before:
        pipeline.process(*frame, wanted=PARTS)
    copy = pickle.loads(pickle.dumps(pipeline))
    first, second = (own.process(*last, wanted=PARTS) for own in (pipeline, copy))
    same(first, second)
    np.testing.assert_equal(first.object_box.axes, second.object_box.axes)


@pytest.mark.parametrize("seed", range(4))
def test_ids_and_the_object_do_not_depend_on_what_is_wanted(seed):
    rng, (*before, last), chosen = np.random.default_rng(seed), clip(), seed % 2
    always, sometimes = rs.Pipeline(), rs.Pipeline()
    for pipeline in (always, sometimes) * chosen:
        pipeline.choose(box=bounds(room().mask))
    for frame in before:
        always.process(*frame, wanted=PARTS)
        sometimes.process(*frame, wanted=rng.choice(sorted(PARTS), 0 if chosen else 1).tolist())
    same(always.process(*last), sometimes.process(*last))


def test_frames_that_nobody_wants_forget_nothing():
    idle, busy, (first, second) = rs.Pipeline(), rs.Pipeline(), clip(2)
    for pipeline in (idle, busy):
        pipeline.process(*first)
    idle.process(*first, wanted=())
    same(idle.process(*second), busy.process(*second))


def test_the_previous_frame_steadies_the_regions():
    scene, pipeline = cluttered_table(0), rs.Pipeline(mode="scene")
    frames = [arrays(scene.shoot(SMALL, seed=number, noise=2)) for number in range(5)]
    steady, alone = (
        np.mean([scene_scores(*pair)["voi"] for pair in pairwise(labels)])
        for labels in (
            [pipeline.process(*frame).labels for frame in frames],
            [rs.segment(*frame) for frame in frames],
        )
    )
    assert steady < 0.9 * alone
