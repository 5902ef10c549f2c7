import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rgbd_segmentation as rs
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.props import Props, turn
from rgbd_segmentation.evaluation.raycast import Solid
from support.frames import arrays, room


def box_on_a_table(seed):
    """Turned so that the camera sees three faces, and with them the whole extent."""
    scene = scenes.cluttered_table(seed, count=0)
    body = Props(np.random.default_rng(seed)).thing(scenes.OBJECT, 1.5, Solid.BOX)
    body.axes = turn("z", np.arctan2(*scene.view.position[1::-1]) + 0.5 + 0.1 * (seed % 6))
    scene.bodies.append(body)
    return scene, body


@pytest.mark.parametrize("seed", range(8))
def test_boxes_match_the_rendered_truth(seed):
    scene, body = box_on_a_table(seed)
    result = rs.Pipeline().process(*arrays(scene.shoot()), wanted=("object_box", "region_boxes"))
    for box in (result.object_box, result.region_boxes[result.object_region]):
        cosines = abs(box.axes.T @ scene.view.axes.T @ body.axes)
        assert np.degrees(np.arccos(cosines.max(axis=1).clip(max=1))).max() < 5
        centre = (body.centre - scene.view.position) @ scene.view.axes
        assert np.linalg.norm(box.centre - centre) < 0.01
        np.testing.assert_allclose(box.size, 2 * body.half_size[cosines.argmax(axis=1)], atol=0.01)
        np.testing.assert_allclose(
            Rotation.from_quat(box.quaternion).as_matrix(), box.axes, 0, 1e-6
        )


def test_axes_do_not_flip_while_the_object_turns():
    (scene, body), pipeline, turns = box_on_a_table(1), rs.Pipeline(mode="object"), []
    for number in range(25):
        body.axes = turn("z", 0.12 * number)
        result = pipeline.process(*arrays(scene.shoot((240, 320))), wanted=["object_box"])
        turns.append(result.object_box.quaternion)
    steps = Rotation.from_quat(turns[1:]) * Rotation.from_quat(turns[:-1]).inv()
    assert np.degrees(steps.magnitude()).max() < 25


def test_clouds_hold_measured_points_only():
    sample = room()
    result = rs.Pipeline().process(*arrays(sample))
    cloud, measured = result.cloud(), sample.depth > 0
    assert (np.isfinite(cloud["z"]) == measured).all() and not measured.all()
    points = np.column_stack([cloud[axis][measured] for axis in "xyz"])
    np.testing.assert_allclose(points[:, 2], sample.depth[measured] / 1000, rtol=1e-6)
    pixels = np.argwhere(measured)[:, ::-1]
    np.testing.assert_allclose(sample.camera.project(points), pixels, atol=1e-3)
    assert (cloud["rgb"].view("u4") == sample.color @ (1 << 16, 1 << 8, 1)).all()
    assert (cloud["label"] == result.labels).all()
    assert result.cloud(object_only=True).tobytes() == cloud[result.mask & measured].tobytes()
