"""What the launch tests share. Importing it skips them where ROS 2 is not installed."""

import os
import unittest
from importlib.util import find_spec
from pathlib import Path

import pytest

from rgbd_segmentation.ros.runtime import start_ros

# `launch` itself would be found as this project's folder of that name.
if not find_spec("launch_testing"):
    if os.environ.get("RGBD_REQUIRE_ROS"):
        raise ModuleNotFoundError("RGBD_REQUIRE_ROS is set, but there is no launch_testing")
    pytest.skip("needs a ROS 2 installation, with launch_testing", allow_module_level=True)

import launch
import launch_ros
import launch_testing.actions
import launch_testing.asserts
import rclpy
from ament_index_python import get_package_share_directory

from .messages import pixels_of
from .rig import Peer

__all__ = ["LaunchCase", "included", "launch", "launch_ros", "launch_testing", "pixels"]


def pixels(message, encoding="mono8"):
    assert message.encoding == encoding
    if find_spec("cv_bridge"):  # what most consumers read it with
        from cv_bridge import CvBridge

        assert (CvBridge().imgmsg_to_cv2(message, encoding) == pixels_of(message)).all()
    return pixels_of(message)


def included(name, **arguments):
    """An installed launch file, as a larger stack would include it."""
    file = Path(get_package_share_directory("rgbd_segmentation"), "launch", name)
    return launch.actions.IncludeLaunchDescription(
        str(file), launch_arguments=[(name, str(value)) for name, value in arguments.items()]
    )


class LaunchCase(unittest.TestCase):
    def setUp(self):
        start_ros([])
        self.addCleanup(rclpy.shutdown)

    def peer(self, namespace):
        peer = Peer(namespace)
        self.addCleanup(peer.close)
        return peer
