import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rgbd_segmentation import Settings
from rgbd_segmentation.messages.placing import optical_to
from support import messages as m
from support.frames import room


@pytest.mark.parametrize(
    ("frame_id", "frame_axes", "is_link"),
    [
        ("robot/camera_link/rgbd_camera", "auto", True),
        ("robot::head::rgbd_camera", "auto", True),
        ("robot/camera_optical_link/rgbd_camera", "auto", True),
        ("robot/camera_link/rgbd_camera", "optical", False),
        ("camera_link", "link", True),
        ("kinect color", "link", True),
        ("camera_link_optical", "link", False),
        ("robot/Camera_Optical_Frame", "link", False),
        ("kinect_rgb", "auto", False),
        ("rgb_camera_link", "auto", False),
        ("/robot/head/rgb_camera_link", "auto", False),
        ("/openni_rgb", "auto", False),
        ("sim_camera", "auto", False),
    ],
)
def test_which_frames_look_along_x(frame_id, frame_axes, is_link):
    forward = optical_to(frame_id, Settings(frame_axes=frame_axes))[:3, 2]
    assert forward.tolist() == ([1, 0, 0] if is_link else [0, 0, 1])


def test_every_3d_output_is_in_the_link_frame():
    def published(frame_id):
        color, depth = m.image(room().color, "rgb8"), m.image(room().depth, "16UC1")
        drafts = (draft.stamped(frame_id=frame_id) for draft in (color, depth))
        return m.published(*drafts, room().camera, frame_axes="link")

    def in_link(x, y, z):
        return z, -x, -y

    def poses(outputs):
        boxes = outputs["object/pose"], outputs["object/box"], *outputs["markers"].markers[1:]
        for box in boxes:
            at, turn = box.pose.position, box.pose.orientation
            axes = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
            yield np.column_stack([(at.x, at.y, at.z), axes])

    optical, link = published("camera_optical"), published("camera_link")
    assert link["object/pose"].header.frame_id == "camera_link"
    for before, after in zip(poses(optical), poses(link), strict=True):
        np.testing.assert_allclose(after, in_link(*before), atol=1e-4)
    for name in ("cloud", "object/cloud"):
        before, after = (o[name].data.view("<f4").reshape(-1, 5).T for o in (optical, link))
        np.testing.assert_array_equal(after[:3], in_link(*before[:3]))
        assert after.size and after[3:].tobytes() == before[3:].tobytes()
