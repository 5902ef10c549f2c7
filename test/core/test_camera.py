from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import Camera, FrameError
from support import messages as m

VGA = Camera(500, 510, 319.5, 239.5, (480, 640))
ROS_FILE = """\
# Kamera für den Tisch
image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [520, 0, 320, 0, 521, 240, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0.1, 1e-3, 0, 0, 0]}
projection_matrix: {rows: 3, cols: 4, data: [500, 0, 319.5, 0, 0, 510, 239.5, 0, 0, 0, 1, 0]}
"""
OPENCV_FILE = """\
%YAML:1.0
cameraMatrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 5.0e+02, 0., 319.5, 0., 510., 239.5, 0., 0., 1. ]
"""


@pytest.mark.parametrize(
    "content",
    [
        ROS_FILE.encode(),
        ROS_FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        ROS_FILE.encode("utf-16"),
        OPENCV_FILE.encode(),
        OPENCV_FILE.replace("1.0\n", "1.0\n---\n").replace("\n", "\r\n").encode(),
    ],
)
def test_calibration_files_as_people_save_them(tmp_path, content):
    (tmp_path / "camera.yaml").write_bytes(content)
    assert Camera.from_yaml(tmp_path / "camera.yaml") == VGA


def test_raw_images_use_k_and_the_distortion(tmp_path):
    (tmp_path / "camera.yaml").write_text(ROS_FILE, "utf-8")
    camera = Camera.from_yaml(tmp_path / "camera.yaml", rectified=False)
    assert (camera.fx, camera.distortion) == (520, (0.1, 0.001, 0, 0, 0))


@pytest.mark.parametrize(
    ("text", "cause"), [("a: 1", "9 numbers"), ("[", "not valid YAML"), ("", "no 'name: value'")]
)
def test_bad_files_name_the_cause(tmp_path, text, cause):
    (tmp_path / "camera.yaml").write_text(text)
    with pytest.raises(FrameError, match=cause):
        Camera.from_yaml(tmp_path / "camera.yaml")


def test_real_calibrations_load(data):
    cameras = [Camera.from_yaml(path) for path in sorted((data / "calibrations").iterdir())]
    assert [camera.shape for camera in cameras].count((1080, 1920)) == 1
    assert all(0.5 < camera.fx / camera.shape[1] < 1 for camera in cameras)


def test_info_uses_p_or_else_k():
    assert Camera.from_info(m.info(VGA, k=np.eye(3).ravel()).message()) == VGA
    assert Camera.from_info(m.info(VGA, p=np.zeros(12)).message()) == VGA


def test_binning_and_roi_change_the_intrinsics():
    roi = dict(x_offset=100, y_offset=40, width=400, height=300)
    camera = Camera.from_info(m.info(VGA, binning_x=2, binning_y=2, roi=roi).message())
    assert camera == Camera(250, 255, 109.5, 99.5, (150, 200))


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_uncalibrated_info_is_refused(value):
    with pytest.raises(FrameError, match="not calibrated"):
        Camera.from_info(m.info(VGA, k=np.full(9, value), p=np.full(12, value)).message())


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (Camera(250, 255, 159.5, 119.5, (480, 640)), "another size"),
        (Camera(1000, 1000, 640, 480, (480, 640)), "another size"),
        (Camera(600, 600, 320, 240, (480, 848)), "another size"),
        (Camera(600, 600, 320, 240, (720, 1280)), "another size"),
        (Camera(1, 1, 0, 0, (480, 640)), "another size"),
        (Camera(0.8, 1.1, 0.5, 0.5, (480, 640)), "calibration"),
        (Camera(3.6, 3.6, 320, 240, (480, 640)), "in pixels"),
    ],
)
def test_implausible_intrinsics_are_refused(camera, cause):
    with pytest.raises(FrameError, match=cause):
        Camera.from_info(m.info(camera).message())
    with pytest.raises(FrameError, match=cause):
        replace(camera, shape=None).fitted(camera.shape)


def test_a_transposed_matrix_is_refused():
    with pytest.raises(FrameError, match="transposed"):
        Camera.from_info(m.info(VGA, k=VGA.matrix.T.ravel(), p=np.zeros(12)).message())


@pytest.mark.parametrize(
    "camera",
    [
        Camera(500, 500, 380, 240, (480, 640)),  # rectified stereo
        Camera(500, 500, 320, 240, (240, 640)),  # the upper half
        Camera(1075, 1075, 200, 150, (540, 720)),  # a crop
        Camera(90, 90, 320, 240, (480, 640)),
        Camera(9000, 9000, 300, 270, (480, 640)),
    ],
)
def test_unusual_but_honest_intrinsics_pass(camera):
    assert Camera.from_info(m.info(camera).message()) == camera


def test_opencvs_own_arrays_make_a_camera():
    camera = Camera(500, 510, 319.5, 239.5, [480, 640], np.array([[0.1, 0, 0, 0, 0]]))
    assert camera == replace(VGA, distortion=(0.1, 0, 0, 0, 0))


def test_a_calibration_scales_but_does_not_stretch():
    assert VGA.fitted((240, 320)) == Camera(250, 255, 159.5, 119.5, (240, 320))
    with pytest.raises(FrameError, match="640x480"):
        VGA.fitted((720, 1280))


@pytest.mark.parametrize(
    "lens",
    [((), False), ((0.1, -0.05, 0.001, 0, 0, 0.02, 0, 0), False), ((0.02, 0.01, 0, 0), True)],
)
def test_rays_project_back_onto_their_pixels(lens):
    camera = Camera(60, 60, 31.5, 23.5, None, *lens)
    pixels = camera.project(2 * camera.rays((48, 64)).reshape(-1, 3))
    np.testing.assert_allclose(pixels.T, np.indices((48, 64))[::-1].reshape(2, -1), atol=0.01)
