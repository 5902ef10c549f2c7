from contextlib import ExitStack, closing

import pytest

from rgbd_segmentation.ros.runtime import start_ros


@pytest.fixture(scope="module")
def ros():
    rclpy = pytest.importorskip("rclpy", reason="needs ROS 2, or the extra [ros]")
    start_ros([])
    yield
    rclpy.shutdown()


@pytest.fixture
def start(ros, tmp_path):
    """Starts nodes, and ends them with the test."""
    from support.rig import Rig

    with ExitStack() as rigs:
        yield lambda *topics, **own: rigs.enter_context(closing(Rig(tmp_path, *topics, **own)))


@pytest.fixture(scope="module")
def rig(ros, tmp_path_factory):
    """One node with default settings, for a whole module."""
    from support.rig import Rig

    with closing(Rig(tmp_path_factory.mktemp("node"))) as shared:
        yield shared.ready()
