"""The `segmentation_node` executable."""

import os
import sys
import warnings
from typing import NoReturn

from ..core.process import Stop, stop_on_signals, tune_process
from ..errors import Error, NoDepthWarning
from .runtime import start_ros


def main() -> int:
    stop = stop_on_signals()
    tune_process()
    warnings.simplefilter("ignore", NoDepthWarning)  # the node logs it
    try:
        start_ros()
        _spin(stop)
    except Error as error:
        print(f"rgbd_segmentation: {error}", file=sys.stderr)
        return 1


def _spin(stop: Stop) -> NoReturn:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    from .node import SegmentationNode

    node, executor = SegmentationNode(), SingleThreadedExecutor()
    executor.add_node(node)
    while not stop.is_set():
        executor.spin_once()  # the node's timers wake it ten times a second
    node.worker.settle(timeout=1.0)
    node.destroy_node()
    rclpy.shutdown()
    # The interpreter's own shutdown is skipped. A compilation would not survive it, and on a busy
    # machine it outlasts launch's patience, whose SIGTERM it no longer handles.
    os._exit(0)


if __name__ == "__main__":
    sys.exit(main())
