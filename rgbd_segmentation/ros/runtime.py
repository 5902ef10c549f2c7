"""Starting and ending a ROS process."""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

from ..errors import Error
from ..extras import how_to_install
from ..io.resources import config_file

_ROOM_FOR_SEGMENTS = 512 << 20
_KILTED = 9  # rclpy's major version


def profile_variable() -> str:
    """Fast DDS 3, which came with Kilted, renamed it, and warns of the old name."""
    majors = [int(found.version.split(".")[0]) for found in metadata.distributions(name="rclpy")]
    return f"{'FASTDDS' if majors and majors[0] >= _KILTED else 'FASTRTPS'}_DEFAULT_PROFILES_FILE"


def start_ros(arguments: list[str] | None = None) -> None:
    """Initialises rclpy. Unless the user has configured Fast DDS, it gets the shipped profile."""
    if find_spec("rclpy") is None:
        raise Error(
            "this needs ROS 2: source its setup file, or else add the extra [ros]. "
            + how_to_install("ros")
        )
    configured = any(name.startswith(("FASTRTPS_", "FASTDDS_")) for name in os.environ)
    configured |= any(
        map(os.path.exists, ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml"))
    )
    if (
        not configured
        and os.path.isdir("/dev/shm")
        and shutil.disk_usage("/dev/shm").free > _ROOM_FOR_SEGMENTS
    ):
        os.environ[profile_variable()] = str(config_file("fastdds.xml"))
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as cause:
        raise Error(f"bad ROS arguments or parameter file: {cause}") from cause


@contextmanager
def ros_node(name: str, arguments: list[str] | None = None) -> Iterator[Any]:
    """A plain node, with ROS running for as long as the block does."""
    start_ros(arguments or [])
    import rclpy

    node = rclpy.create_node(name)
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()


def node_command(remappings: Mapping[str, str], parameters: Mapping[str, Any]) -> list[str]:
    """What starts the segmentation node in a process of its own."""
    command = [sys.executable, "-m", f"{__package__}.main", "--ros-args"]
    for name, target in remappings.items():
        command += ["-r", f"{name}:={target}"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command


def is_installed(typename: str) -> bool:
    return find_spec(typename.partition("/")[0]) is not None


def message_class(typename: str) -> Any:
    module, name = typename.rsplit("/", 1)
    return getattr(import_module(module.replace("/", ".")), name)
