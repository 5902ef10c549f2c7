"""The robot's own pixels, and the obstacles around it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from rgbd_segmentation import Camera
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.geometry.obstacles import obstacle_pixels
from rgbd_segmentation.geometry.robot import robot_pixels

SHAPE = (90, 121)
CAMERA = Camera.nominal(SHAPE)


@pytest.mark.parametrize("seed", range(12))
def test_the_robot_is_what_lies_within_the_radius(seed):
    rng, camera = (
        np.random.default_rng(seed),
        replace(CAMERA, distortion=(0.2 * (seed % 2), 0, 0, 0)),
    )
    chain = rng.uniform((-0.4, -0.4, -0.3), (0.4, 0.4, 1), (1 + seed % 4, 3))
    chain[0], radius = (0, 0, 0.5), rng.uniform(0.05, 0.2)
    depth = rng.uniform(0.05, 1, SHAPE).astype(np.float32)
    along = np.linspace(0, len(chain) - 1, 400)
    line = np.column_stack([np.interp(along, range(len(chain)), axis) for axis in chain.T])
    distances = KDTree(line).query(camera.rays(SHAPE) * depth[..., None])[0]
    near = robot_pixels(depth, camera, SHAPE, chain, radius)
    assert near.any() and (near == (distances < radius))[abs(distances - radius) > 1e-3].all()


def test_holes_on_the_arm_are_the_robots_but_not_all_that_a_wrist_camera_sees():
    across = robot_pixels(None, CAMERA, SHAPE, np.array([(-1, 0, 1.0), (1, 0, 1)]), 0.1)
    assert across[36:54].all() and not across[:33].any() and not across[57:].any()
    fingers = robot_pixels(None, CAMERA, SHAPE, np.array([(0, 0.05, -0.1), (0, 0.05, 0.12)]), 0.1)
    assert fingers[-1, 60] and not fingers[:45].any()


def test_a_thin_pole_is_an_obstacle_and_flying_pixels_are_not():
    depth = np.full(SHAPE, 3, np.float32)
    depth[:, 30], depth[20, 90], depth[:, 60:70], depth[:, 70] = 1, 2, 1.5, 2.2
    frame, nothing = Frame.of(np.zeros((*SHAPE, 3), "u1"), depth, CAMERA), np.zeros(SHAPE, "u2")
    wall = np.array([0, 0, -1.0, -3])
    assert {*depth.flat[obstacle_pixels(frame, None, nothing, np.eye(4))]} == {1, 1.5, 3}
    assert {*depth.flat[obstacle_pixels(frame, wall, nothing, np.eye(4))]} == {1, 1.5}
