import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from rgbd_segmentation import Camera, FrameError

VGA = Camera(500, 510, 300, 250, (480, 640))  # too far off centre for its size to be guessed
K, D = VGA.matrix.ravel().tolist(), [0.1, -0.2, 0.001, 0.002, 0.05]
SIZE = dict(width=640, height=480)
PINHOLE = dict(fx=500, fy=510, cx=300, cy=250)
ECHO = SIZE | dict(header=dict(frame_id="eye"), distortion_model="plumb_bob", k=K, d=D, p=[0] * 12)
KALIBR = dict(camera_model="pinhole", intrinsics=[500, 510, 300, 250], resolution=[640, 480])
KALIBR |= dict(distortion_model="radtan", distortion_coeffs=D[:4])
OPEN3D = SIZE | dict(intrinsic_matrix=VGA.matrix.T.ravel().tolist())


def orb_slam(prefix, names="k1 k2 p1 p2 k3", kind="PinHole"):
    entries = {
        f"{prefix}.{k}": v for k, v in [*PINHOLE.items(), *zip(names.split(), D, strict=False)]
    }
    entries |= {"Camera.type": kind, "Camera.width": 640, "Camera.height": 480}
    return "%YAML:1.0\n\n" + yaml.dump(entries)


FILES = {
    "echo once.yaml": (yaml.dump(ECHO) + "---\n", D),
    "echo interrupted.txt": ((yaml.dump(ECHO) + "---\n") * 3 + "header:\n  sta", D),
    "rostopic.yaml": (yaml.dump(SIZE | dict(K=K, D=D)) + "---\n", D),
    "open3d.json": (json.dumps(OPEN3D, indent="\t"), []),
    "open3d view.JSON": (json.dumps(dict(extrinsic=[0] * 16, intrinsic=OPEN3D)), []),
    "bop.json": (json.dumps(PINHOLE | SIZE | dict(depth_scale=0.1)), []),
    "realsense.json": (json.dumps(SIZE | dict(fx=500, fy=510, ppx=300, ppy=250, coeffs=D)), D),
    "kalibr.yaml": (yaml.dump(dict(cam0=KALIBR)), D[:4]),
    "orb2.yaml": (orb_slam("Camera"), [*D, 0, 0, 0]),
    "orb3.yaml": (orb_slam("Camera1"), [*D, 0, 0, 0]),
    "lists.yaml": (yaml.dump(SIZE | dict(camera_matrix=VGA.matrix.tolist(), dist_coeff=[D])), D),
}


def read(tmp_path, name, text, encoding="utf-8", **options):
    (tmp_path / name).write_text(text, encoding)
    return Camera.from_yaml(tmp_path / name, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_each_tools_file(tmp_path, name, encoding):
    text, distortion = FILES[name]
    assert read(tmp_path, name, text, encoding) == VGA
    assert Camera.from_yaml(tmp_path / name, rectified=False) == replace(VGA, distortion=distortion)


@pytest.mark.parametrize("name", ["opencv.yml", "opencv.json"])
def test_what_opencv_writes(tmp_path, name):
    storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    entries = dict(image_width=640, image_height=480, camera_matrix=VGA.matrix)
    for key, value in (entries | dict(distortion_coefficients=np.array([D]))).items():
        storage.write(key, value)
    storage.release()
    assert Camera.from_yaml(tmp_path / name, rectified=False) == replace(VGA, distortion=D)


def test_files_that_name_no_size(tmp_path):
    frames = {str(number): dict(cam_K=K, depth_scale=0.1) for number in range(3)}
    assert read(tmp_path, "scene_camera.json", json.dumps(frames)).fitted((480, 640)) == VGA
    np.savetxt(tmp_path / "K.txt", VGA.matrix)
    assert Camera.from_yaml(tmp_path / "K.txt").fitted((480, 640)) == VGA
    with pytest.raises(FrameError, match="another size"):
        Camera.from_yaml(tmp_path / "K.txt").fitted((240, 320))


def test_fisheye_lenses(tmp_path):
    kalibr = yaml.dump(dict(cam0=KALIBR | dict(distortion_model="equidistant")))
    for text in (kalibr, orb_slam("Camera1", "k1 k2 k3 k4", "KannalaBrandt8")):
        camera = read(tmp_path, f"{len(text)}.yaml", text, rectified=False)
        assert camera == replace(VGA, distortion=D[:4], fisheye=True)


def test_an_echo_keeps_its_binning(tmp_path):
    text = yaml.dump(ECHO | dict(binning_x=2, binning_y=2, roi=dict(width=0, do_rectify=False)))
    assert read(tmp_path, "a.yaml", text) == VGA.fitted((240, 320))


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (dict(cam0=KALIBR, cam1=KALIBR | dict(resolution=[600, 480])), "'cam0' and 'cam1'"),
        (dict(cam0=KALIBR | dict(camera_model="omni")), "must be pinhole"),
        (ECHO | dict(k=VGA.matrix.T.tolist()), "transposed"),
        (ECHO | dict(width=1280, height=960), "another size"),
        (ECHO | dict(width=float("inf")), "not a usable"),
        (ECHO | dict(k=[{}] * 9), "not a usable"),
        (dict(fx=500, fy=500), "fx, fy, cx and cy"),
    ],
)
def test_what_cannot_be_used_names_the_cause(tmp_path, document, cause):
    with pytest.raises(FrameError, match=cause):
        read(tmp_path, "a.yaml", yaml.dump(document))
