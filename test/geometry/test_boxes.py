import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rgbd_segmentation as rs
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.synthetic.props import turn
from support.frames import arrays, room


@pytest.mark.parametrize("seed", range(8))
def test_boxes_match_the_rendered_truth(seed):
    scene = scenes.lone_box(seed)
    result = rs.Pipeline().process(*arrays(scene.shoot()), wanted=("object_box", "region_boxes"))
    for box in (result.object_box, result.region_boxes[result.object_region]):
        # A side ends at two faces, each of which may be 1 cm off.
        np.testing.assert_array_less(scene.box_errors(box), (0.01, 0.02, 5))
        np.testing.assert_allclose(
            Rotation.from_quat(box.quaternion).as_matrix(), box.axes, 0, 1e-6
        )


def test_axes_do_not_flip_while_the_object_turns():
    scene, pipeline, turns = scenes.lone_box(1), rs.Pipeline(mode="object"), []
    for number in range(25):
        scene.body(scenes.OBJECT).axes = turn("z", 0.12 * number)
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
