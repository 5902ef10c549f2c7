import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.io.folders import read_folder
from rgbd_segmentation.io.pictures import write_png
from support.frames import arrays, f_score, room, wall

VGA = (480, 640)
BALL = 16
PRESETS = ("default", "paper")


def test_the_bottle_is_found_and_not_its_poster_shadow_or_floor():
    sample = room(VGA)
    mask = rs.extract_object(sample.color, sample.depth)
    assert f_score(mask, sample.mask) > 0.97
    assert not mask[sample.labels == scenes.POSTER].any()


def test_the_papers_method_needs_depth_to_reject_mimics():
    samples = [scenes.mimic_scene(seed, crowded=True).shoot((240, 320)) for seed in range(12)]
    with_depth, color_only = (
        np.mean(
            [f_score(rs.extract_object(*arrays(s), preset="paper", **w), s.mask) for s in samples]
        )
        for w in ({}, dict(object_depth_weight=0, background_depth_weight=0))
    )
    assert with_depth > max(0.8, color_only + 0.1)


@pytest.mark.parametrize("preset", PRESETS)
def test_zero_weights_ignore_depth(preset):
    settings = dict(preset=preset, object_depth_weight=0, background_depth_weight=0)
    np.testing.assert_array_equal(
        rs.extract_object(room().color, room().depth, **settings),
        rs.extract_object(room().color, wall()[1], **settings),
    )


@pytest.mark.parametrize("seed", range(4))
def test_bare_walls_and_floors_hold_no_object(seed):
    scene = scenes.mimic_scene(seed)
    scene.bodies = [body for body in scene.bodies if body.label <= scenes.SIDE_WALL]
    assert not rs.extract_object(*arrays(scene.shoot((240, 320)))).any()
    assert not rs.extract_object(*wall(color=(60 * seed,) * 3)).any()


def test_a_window_is_not_the_object():
    color, depth = wall()
    color[60:160, 110:210], depth[60:160, 110:210] = (120, 190, 255), 0
    assert not rs.extract_object(color, depth).any()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_box_or_a_point_names_another_object(preset):
    sample = room(VGA)
    ball = sample.labels == BALL
    x, y, width, height = bounds(ball)
    for prompt in (
        dict(box=(x - 10, y - 10, width + 20, height + 20)),
        dict(point=(x + width / 2, y + height / 2)),
    ):
        mask = rs.extract_object(*arrays(sample), preset=preset, **prompt)
        assert f_score(mask, ball) > (0.95 if preset == "default" else 0.7)


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        (dict(box=(400, 0, 10, 10)), "outside the 320x240"),
        (dict(box=(0, 0, 0, 10)), "no area"),
        (dict(box=(1, 2, 3)), "x, y, width, height"),
        (dict(point=(5, np.nan)), "x, y"),
        (dict(point=(5, 240)), "outside"),
        (dict(point=(5, 5), box=(1, 1, 9, 9)), "not both"),
    ],
)
def test_bad_prompts_name_the_cause(prompt, cause):
    with pytest.raises(rs.SettingError, match=cause):
        rs.extract_object(*arrays(room()), **prompt)


@pytest.mark.parametrize("preset", PRESETS)
def test_limits_and_the_ignore_mask_keep_things_out(preset, tmp_path):
    sample = room()
    write_png(tmp_path / "arm.png", room(VGA).mask)
    for limit in (dict(min_depth=1.8), dict(max_depth=1), dict(ignore_mask=tmp_path / "arm.png")):
        assert rs.extract_object(*arrays(sample), preset=preset, **limit)[sample.mask].mean() < 0.05
    mask = rs.extract_object(*arrays(sample), preset=preset, min_depth=1, max_depth=2)
    assert f_score(mask, sample.mask) > 0.85


def test_the_robots_arm_gives_way_to_the_object():
    color, depth = room().color.copy(), room().depth.copy()
    color[100:, 190:260], depth[100:, 190:260] = (250, 140, 0), 350
    assert f_score(rs.extract_object(color, depth, min_depth=0.5), room().mask) > 0.9


def test_real_frames(data):
    samples = read_folder(data / "objects" / "val")
    assert np.mean([f_score(rs.extract_object(s.color, s.depth), s.mask) for s in samples]) > 0.8
