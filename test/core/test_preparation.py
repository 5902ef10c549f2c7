import json

import numpy as np
import pytest

from rgbd_segmentation import Camera, FrameError, SettingError, Settings
from rgbd_segmentation.messages.stream import Stream
from rgbd_segmentation.preprocess.preparation import prepare
from support import messages as m

COLOR, DEPTH = np.zeros((48, 64, 3), np.uint8), np.full((48, 64), 2000, np.uint16)
DEPTH[:, 30:40] = 1000
CAMERA = Camera(50, 50, 31.5, 23.5, (48, 64))


@pytest.fixture
def file(tmp_path):
    def write(name="camera.json", **entries):
        k = [100, 0, 63.5, 0, 100, 47.5, 0, 0, 1]
        (tmp_path / name).write_text(json.dumps(dict(cam_K=k, width=128, height=96) | entries))
        return tmp_path / name

    return write


def prepared(depth=DEPTH, camera=None, **settings):
    return prepare(COLOR, depth, camera, Settings(**settings))


def test_a_calibration_file_is_used_and_scaled(file):
    for camera in (None, Camera(70, 70, 30, 20)):
        assert prepared(camera=camera, calibration=file()).camera == CAMERA


def test_lens_says_whether_distortion_applies(file):
    path = file(d=[0.1, 0, 0, 0])
    assert not prepared(calibration=path).camera.distortion
    distorted = prepared(calibration=path, lens="distorted").camera
    assert distorted.distortion == prepared(camera=distorted).camera.distortion == (0.1, 0, 0, 0)
    assert prepared(camera=distorted, lens="rectified").camera == CAMERA


def test_the_setting_outranks_the_scale_that_a_bop_file_states(file):
    path = file(depth_scale=0.1)
    assert prepared(depth_scale=0.00025).depth.max() == pytest.approx(0.5)
    assert prepared(calibration=path).depth.max() == pytest.approx(0.2)
    assert prepared(calibration=path, depth_scale=0.002).depth.max() == pytest.approx(4)
    assert prepared(DEPTH / 1000, calibration=path).depth.max() == 2


def test_depth_is_registered_once_for_arrays_and_for_messages(file):
    settings = dict(calibration=file(), depth_calibration=file(), depth_offset=(0.1, 0, 0))
    frame = prepared(4 * DEPTH, depth_scale=0.00025, **settings)
    assert np.flatnonzero(abs(frame.depth[24] - 1) < 0.01).tolist() == list(range(35, 45))
    stream = Stream(Settings(depth_scale=0.00025, **settings), ("color", "depth"))
    images = m.image(COLOR, "rgb8").message(), m.image(4 * DEPTH, "16UC1").message()
    np.testing.assert_array_equal(stream.answer(*images, ()).result.frame.depth, frame.depth)


def test_a_raw_topic_keeps_the_files_distortion(file):
    stream = Stream(Settings(calibration=file(d=[0.1, 0, 0, 0])), ("image_raw", "depth"))
    images = m.image(COLOR, "rgb8").message(), m.image(DEPTH, "16UC1").message()
    assert stream.answer(*images, ()).result.frame.camera.distortion == (0.1, 0, 0, 0)


def test_depth_that_cannot_be_registered_is_refused(file):
    with pytest.raises(SettingError, match="depth_calibration"):
        prepared(depth_offset=(0.1, 0, 0))
    wide = file(cam_K=[70, 0, 63.5, 0, 70, 47.5, 0, 0, 1])
    with pytest.raises(FrameError, match="another field of view"):
        prepared(camera=CAMERA, depth_calibration=wide)


def test_padded_decimation_is_undone():
    padded = np.pad(DEPTH[::3, :63:3], ((0, 0), (0, 3)))
    np.testing.assert_array_equal(prepared(padded).depth[:, :39], prepared().depth[:, :39])
