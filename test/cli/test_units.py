"""Every command that reads depth gets it in metres, in the scale that is given or stated."""

import json
from pathlib import Path

import numpy as np
import pytest

from rgbd_segmentation.cli import commands
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.jobs import bag, evaluation, images
from support import messages as m
from support.bags import PERIOD, write_bag
from support.commands import succeeds
from support.frames import room

SHAPE, UNIT = (48, 64), 0.00025
OF_BAGS = ["bag in out", "demo --bag in", "train-depth in out"]
OF_FOLDERS = ["images in -o out", "evaluate in", "train-depth in out"]


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch):
    """Those that the methods or the training are given."""
    made, original = [], Frame.of
    monkeypatch.setattr(Frame, "of", lambda *a, **k: made.append(original(*a, **k)) or made[-1])
    for job in (bag, evaluation, images):
        monkeypatch.setattr(job, "warm_up", lambda *_: None)
    monkeypatch.setattr(commands, "find_spec", lambda _: None)
    monkeypatch.chdir(tmp_path)
    return made


def assert_in_metres(frames):
    assert len(frames) >= 5
    for frame in frames:
        measured = room(SHAPE).depth > 0
        np.testing.assert_allclose(frame.depth[measured], room(SHAPE).depth[measured] / 1000, 1e-5)


def scale_options(stated):
    """The user's word is needed only where the data's is wrong."""
    return [] if stated == UNIT else ["--depth-scale", UNIT]


@pytest.mark.parametrize("words", OF_BAGS)
@pytest.mark.parametrize("stated", [UNIT, 0.0001])
def test_of_a_bag(words, stated, frames):
    sample = room(SHAPE)
    drafts = {
        "/device_0/sensor_1/Color_0/info/camera_info": m.info(sample.camera),
        "/device_0/sensor_1/Color_0/image/data": m.image(sample.color, "rgb8"),
        "/device_0/sensor_0/Depth_0/image/data": m.image(sample.depth * 4, "16UC1"),
    }
    units = m.Draft("std_msgs/msg/Float32", {"data": stated})
    records = [("/device_0/sensor_0/option/Depth_Units/value", m.START, units)]
    for stamp in range(m.START, m.START + 5 * PERIOD, PERIOD):
        records += [(topic, stamp, draft.stamped(stamp)) for topic, draft in drafts.items()]
    write_bag(Path("in"), records)
    succeeds(*words.split(), *scale_options(stated))
    assert_in_metres(frames)


@pytest.mark.parametrize("words", OF_FOLDERS)
@pytest.mark.parametrize("stated", [UNIT, 0.0001])
def test_of_a_folder(words, stated, frames):
    sample = room(SHAPE)
    for role, image in dict(rgb=sample.color, depth=sample.depth * 4, mask=sample.mask).items():
        Path("in", role).mkdir(parents=True)
        for number in range(5):
            write_png(Path("in", role, f"{number:06d}.png"), image)
    entry = {"cam_K": [70, 0, 32, 0, 70, 24, 0, 0, 1], "depth_scale": stated * 1000}
    Path("in/scene_camera.json").write_text(json.dumps(dict.fromkeys(range(5), entry)))
    succeeds(*words.split(), *scale_options(stated))
    assert_in_metres(frames)
    assert {frame.camera.fx for frame in frames} == {70}
