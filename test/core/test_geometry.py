from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import Camera
from rgbd_segmentation.core.normals import surface_normals
from rgbd_segmentation.core.upsampling import upsample_labels
from rgbd_segmentation.evaluation.scenes import demo_room
from rgbd_segmentation.preprocess.registration import register_depth
from rgbd_segmentation.synthetic.raycast import View, cast

SHAPE = (120, 160)
CAMERA = Camera.nominal(SHAPE)


@pytest.mark.parametrize("seed", range(5))
def test_a_planes_normals_are_its_own(seed):
    normal = np.append(np.random.default_rng(seed).uniform(-0.5, 0.5, 2), -1)
    depth = (-2 / (CAMERA.rays(SHAPE) @ normal)).astype(np.float32)
    normals = surface_normals(depth, CAMERA)[:, 3:-3, 3:-3]
    assert (np.tensordot(normal / np.linalg.norm(normal), normals, 1) > 0.9999).all()


def test_normals_do_not_bleed_across_a_step():
    depth = np.ones(SHAPE, np.float32)
    depth[:, 80:] = 2
    np.testing.assert_allclose(surface_normals(depth, CAMERA)[2], -1)


@pytest.mark.parametrize("distortion", [(), (0.15, -0.1, 0, 0, 0)])
def test_registered_depth_is_what_the_colour_camera_would_measure(distortion):
    scene, offset, pan = demo_room(), (-0.06, 0.01, 0.0), 0.03
    turned = [[np.cos(pan), 0, np.sin(pan)], [0, 1, 0], [-np.sin(pan), 0, np.cos(pan)]]
    view = View(scene.view.position + scene.view.axes @ offset, scene.view.axes @ turned)
    color_camera, depth_camera = replace(CAMERA, distortion=distortion), Camera(80, 80, 63, 47)
    truth = cast(scene.bodies, scene.view, scene.light, color_camera, SHAPE)[1]
    seen = cast(scene.bodies, view, scene.light, depth_camera, (96, 128))[1]
    found = register_depth(seen, depth_camera, color_camera, SHAPE, offset, (0, pan, 0))
    assert np.mean(abs(found - truth) < 0.03 * truth) > 0.95


def test_upsampled_borders_follow_the_full_image():
    color = np.zeros((16, 16, 3), np.uint8)
    color[:, 7:] = 200
    parts = np.tile(np.array([0, 0, 1, 1], np.int32), (4, 1))
    labels = upsample_labels(parts, np.array([5, 9]), color[2::4, 2::4].copy(), color)
    assert (labels == [5] * 7 + [9] * 9).all()
