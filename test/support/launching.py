"""What the launch tests share. Importing it skips them where ROS 2 is not installed."""

import os
import unittest
from importlib.util import find_spec
from pathlib import Path

import pytest

from rgbd_segmentation.ros.runtime import start_ros

# `launch` itself would be found as this project's folder of that name.
_MISSING = [name for name in ("launch_testing", "cv_bridge") if not find_spec(name)]
if _MISSING:
    if os.environ.get("RGBD_REQUIRE_ROS"):
        raise ModuleNotFoundError(f"RGBD_REQUIRE_ROS is set, but there is no {_MISSING[0]}")
    pytest.skip(f"needs a ROS 2 installation, with {_MISSING[0]}", allow_module_level=True)

import launch
import launch_ros
import launch_testing.actions
import launch_testing.asserts
import rclpy
from ament_index_python import get_package_share_directory
from cv_bridge import CvBridge

from .rig import Peer

__all__ = ["LaunchCase", "included", "launch", "launch_ros", "launch_testing", "pixels"]


def pixels(message, encoding="mono8"):
    assert message.encoding == encoding
    return CvBridge().imgmsg_to_cv2(message)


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
