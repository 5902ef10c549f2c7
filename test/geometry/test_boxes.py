from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.geometry.boxes import fit_boxes
from rgbd_segmentation.synthetic.props import turn
from support.frames import arrays, room


@pytest.mark.parametrize("seed", range(8))
def test_boxes_match_the_rendered_truth(seed):
    scene = scenes.lone_box(seed)
    result = rs.Pipeline().process(*arrays(scene.shoot()), wanted=("object_box", "region_boxes"))
    for box in (result.object_box, result.region_boxes[result.object_region]):
        np.testing.assert_array_less(scene.box_errors(box), (0.01, 0.01, 5))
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


def plate(earlier=None, stray=np.s_[:0]):
    """The box of a plate 1 m away, whose label also covers `stray` on the wall behind it."""
    depth, labels = np.full((120, 160), 2, np.float32), np.zeros((120, 160), np.uint16)
    depth[40:80, 50:110] = labels[40:80, 50:110] = labels[stray] = 1
    frame = Frame.of(np.zeros((120, 160, 3), np.uint8), depth, rs.Camera(100, 100, 79.5, 59.5))
    return fit_boxes(frame, labels, {1: earlier} if earlier else {})[1]


@pytest.mark.parametrize("stray", [np.s_[:0], np.s_[90:100, 20:35], np.s_[39:81, 49:111]])
def test_stray_points_do_not_stretch_a_box(stray):
    box = plate(stray=stray)
    np.testing.assert_allclose([box.centre, box.size], [(0, 0, 1), (0.59, 0.39, 0)], atol=0.011)


@pytest.mark.parametrize(("degrees", "settled"), [(0.4, 0.4), (10, 0), (80, 90), (180.4, 180.4)])
def test_axes_stay_while_they_fit_and_else_turn_least(degrees, settled):
    earlier = replace(plate(), axes=turn("z", np.radians(degrees)))
    np.testing.assert_allclose(plate(earlier).axes, turn("z", np.radians(settled)), atol=1e-3)


def test_a_pose_puts_boxes_and_points_in_its_frame():
    pose = scenes.demo_room().view.pose
    pose[:3] = np.column_stack([turn("z", 0.7) @ pose[:3, :3], (1, 2, 3)])
    plain, posed = (
        rs.Pipeline().process(*arrays(room()), wanted=["object_box"], stamp=2.5, pose=given)
        for given in (None, pose)
    )
    assert posed.frame.stamp == 2.5
    centre = (pose @ (*plain.object_box.centre, 1))[:3]
    np.testing.assert_allclose(posed.object_box.centre, centre, atol=1e-4)
    np.testing.assert_allclose(*(sorted(r.object_box.size) for r in (plain, posed)), atol=1e-4)
    before, after = (np.dstack([r.cloud()[axis] for axis in "xyz"]) for r in (plain, posed))
    np.testing.assert_allclose(after, before @ pose[:3, :3].T + (1, 2, 3), atol=1e-5)
