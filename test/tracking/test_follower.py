from dataclasses import replace

import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.io.folders import read_folder
from support.frames import SMALL, arrays, f_score, room, wall

BALL = 16


def test_the_mask_does_not_flicker():
    pipeline = rs.Pipeline(mode="object")
    for number in range(10):
        sample = room(progress=number / 10, seed=number)
        result = pipeline.process(*arrays(sample))
        assert result.state == "found" and f_score(result.mask, sample.mask) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_a_chosen_object_is_lost_while_hidden_and_never_swapped(seed):
    pipeline, states = rs.Pipeline(mode="object"), []
    for number in range(40):
        sample = scenes.hidden_twin(number / 39, seed).shoot(SMALL, seed=number)
        if number == 0:
            pipeline.choose(box=bounds(sample.mask))
        result = pipeline.process(*arrays(sample))
        states.append(result.state)
        assert result.mask[sample.labels > scenes.OBJECT].sum() < 150
        assert sample.mask.any() or (result.state == "lost" and not result.mask.any())
    assert (states[0], states[20], states[-1]) == ("chosen", "lost", "chosen")
    assert f_score(result.mask, sample.mask) > 0.9


@pytest.mark.parametrize("chosen", [False, True])
def test_when_the_object_leaves_only_a_found_one_is_replaced(chosen):
    scene, pipeline = scenes.mimic_scene(2), rs.Pipeline(mode="object")
    first = scene.body(scenes.OBJECT)
    first.centre[0] = -0.25
    sample = scene.shoot(SMALL)
    if chosen:
        pipeline.choose(box=bounds(sample.mask))
    assert f_score(pipeline.process(*arrays(sample)).mask, sample.mask) > 0.9
    scene.bodies[-1] = replace(first, centre=first.centre * (-1, 1, 1))
    sample = scene.shoot(SMALL)
    result = pipeline.process(*arrays(sample))
    if chosen:
        assert result.state == "lost" and not result.mask.any()
        pipeline.clear_choice()
        result = pipeline.process(*arrays(sample))
    assert result.state == "found" and f_score(result.mask, sample.mask) > 0.9


def test_a_position_chooses_and_is_followed_while_nothing_is_wanted():
    scene, pipeline = scenes.demo_room(), rs.Pipeline()
    pipeline.choose(position=scene.centre_of(BALL))
    for number in range(9):
        pipeline.process(*arrays(room(progress=number / 10, seed=number)), wanted=())
    sample = room(progress=0.9, seed=9)
    assert f_score(pipeline.process(*arrays(sample)).mask, sample.labels == BALL) > 0.9


def test_states():
    pipeline = rs.Pipeline()
    assert pipeline.process(*wall()).state == "none"
    pipeline.choose(box=bounds(room().mask))
    assert pipeline.process(*arrays(room())).state == "chosen"
    pipeline.reset()
    assert pipeline.process(*arrays(room())).state == "lost"


def test_a_choice_survives_a_frame_without_depth_and_a_new_resolution():
    pipeline = rs.Pipeline(mode="object")
    pipeline.choose(box=bounds(room().labels == BALL))
    pipeline.process(*arrays(room()))
    with pytest.warns(rs.NoDepthWarning):
        assert pipeline.process(room().color, 0 * room().depth).state == "lost"
    sample = room((480, 640))
    assert f_score(pipeline.process(*arrays(sample)).mask, sample.labels == BALL) > 0.9


def test_a_position_behind_the_camera_is_refused():
    with pytest.raises(rs.SettingError, match="z is forward"):
        rs.Pipeline().choose(position=(1, 0, -1))


def test_the_cabinet_is_followed_all_the_way_round(data):
    pipeline = rs.Pipeline(mode="object")
    samples = read_folder(data / "sequences" / "cabinet")
    pipeline.choose(box=bounds(rs.extract_object(*arrays(samples[0]))))
    for sample in samples:
        alone = rs.extract_object(*arrays(sample))
        assert f_score(pipeline.process(*arrays(sample)).mask, alone) > 0.7
