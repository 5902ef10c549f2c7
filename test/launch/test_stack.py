"""segmentation.launch.py, included twice by a larger stack."""

import tempfile
import unittest
from pathlib import Path

import pytest

from rgbd_segmentation.messages.wire import stamp_of
from support import messages as m
from support.frames import f_score, room
from support.launching import LaunchCase, included, launch, launch_ros, launch_testing, pixels
from support.rig import ACTIVATE, CONFIGURE, DEACTIVATE, drafts, rclpy

SIMULATED = 42 * m.SECOND


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    file = Path(folder.name, "my settings.yaml")
    file.write_text(
        "/**:\n  ros__parameters:\n    max_depth: 5\n    mode: object\n"
        "/robot/head/rgbd_segmentation:\n  ros__parameters:\n    detail: 0.1\n",
        newline="\r\n",
    )
    head = included(
        "segmentation.launch.py",
        namespace="head",
        camera="realsense",
        info_topic="/robot/head/calibration",
        params_file=file,
        use_sim_time=True,
        detail=0.75,
        optical_frame="007",
        workspace="[]",
        depth_rotation="[0, 0, 0]",
    )
    hand = included("segmentation.launch.py", namespace="hand", autostart=False)
    groups = [
        launch.actions.GroupAction([launch_ros.actions.PushRosNamespace("robot"), camera])
        for camera in (head, hand)
    ]
    ready = launch_testing.actions.ReadyToTest()
    return launch.LaunchDescription([*groups, ready]), {"folder": folder}


class TestStack(LaunchCase):
    def test_camera_topics_parameters_and_simulated_time(self):
        peer = self.peer("/robot/head")
        peer.topics = [
            "camera/camera/color/image_raw",
            "camera/camera/aligned_depth_to_color/image_raw",
            "calibration",
        ]
        peer.stamp = SIMULATED
        assert f_score(pixels(peer.ask(names=["object/mask"])[0]), room().mask) > 0.95
        service = "get_parameters", "rcl_interfaces/srv/GetParameters"
        names = ["max_depth", "mode", "detail", "optical_frame"]
        values = map(
            rclpy.parameter.parameter_value_to_python, peer.call(*service, names=names).values
        )
        assert list(values) == [5, "object", 0.75, "007"]
        tick = m.Draft("rosgraph_msgs/msg/Clock", {"clock": {"sec": 42}})
        peer.until(
            lambda: SIMULATED in map(stamp_of, peer.heard["reports"]),
            lambda: peer.publish("/clock", tick),
        )

    def test_a_manager_drives_the_lifecycle(self):
        peer = self.peer("/robot/hand")
        assert peer.state() == "unconfigured"
        assert (peer.transition(CONFIGURE), peer.transition(ACTIVATE)) == ("inactive", "active")
        assert f_score(pixels(peer.ask()[1]), room().mask) > 0.95
        assert peer.transition(DEACTIVATE) == "inactive"
        sent = peer.stamp
        for _ in range(10):
            peer.send(drafts())
            peer.spin(0.05)
        assert stamp_of(peer.heard["labels"][-1]) <= sent
        assert peer.transition(ACTIVATE) == "active"
        assert f_score(pixels(peer.ask()[1]), room().mask) > 0.95


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_both_nodes_end_well(self, proc_info, folder):
        folder.cleanup()
        launch_testing.asserts.assertExitCodes(proc_info)
