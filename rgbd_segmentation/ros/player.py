"""Replays a bag where rosbag2 is absent."""

import time
from contextlib import suppress
from typing import Any

from rclpy.duration import Duration
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock

from ..core.process import Stop
from ..errors import BagError
from ..io.recording import Recording
from ..messages.wire import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, TYPES
from .runtime import message_class

_SETTLING = 0.5  # seconds for a subscriber to learn of a match that this side already knows
_LAP_PAUSE = 0.05


class Player:
    """Publishes each topic whose type is installed, reliably, until `stop` is set."""

    def __init__(
        self, node: Node, recording: Recording, stop: Stop, *, clock: bool = False
    ) -> None:
        self._recording, self._stop = recording, stop
        self._publishers: dict[str, Any] = {}
        self._clock = node.create_publisher(Clock, "/clock", 10) if clock else None
        for name, topic in recording.topics.items():
            once = name.endswith("tf_static") or (
                topic.typename == CAMERA_INFO and topic.count == 1
            )
            qos = QoSProfile(
                depth=10,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if once else DurabilityPolicy.VOLATILE,
            )
            if topic.typename in TYPES.types and not (clock and name == "/clock"):
                # The type may not be installed, or the name not one that ROS 2 allows.
                with suppress(ImportError, AttributeError, NameValidationException):
                    self._publishers[name] = node.create_publisher(
                        message_class(topic.typename), name, qos
                    )
        if not self._publishers:
            raise BagError(
                recording.damage or f"{recording.path} has no topic that can be published"
            )
        if skipped := sorted(recording.topics.keys() - self._publishers.keys() - {"/clock"}):
            node.get_logger().warning(
                f"not played, as their types are not installed: {', '.join(skipped)}"
            )

    def wait_for_subscribers(self, patience: float | None = None) -> None:
        """Until any image topic has one, or for `patience` seconds."""
        start = time.monotonic()
        topics = self._recording.topics
        images = [
            p
            for name, p in self._publishers.items()
            if topics[name].typename in (IMAGE, COMPRESSED_IMAGE)
        ]
        while not any(p.get_subscription_count() for p in images or self._publishers.values()):
            if self._stop.wait(0.05) or (patience and time.monotonic() - start > patience):
                return
        self._stop.wait(_SETTLING)

    def play(self, rate: float = 1.0) -> None:
        """One lap, at `rate` times the recorded speed."""
        origin = None
        for record in self._recording.records(self._publishers):
            if origin is None:
                origin = time.monotonic() - record.time / 1e9 / rate
            if self._stop.wait(max(origin + record.time / 1e9 / rate - time.monotonic(), 0)):
                return
            if self._clock:
                tick = Clock()
                tick.clock.sec, tick.clock.nanosec = divmod(record.time, 1_000_000_000)
                self._clock.publish(tick)
            self._publishers[record.topic].publish(bytes(record.data))
        self._stop.wait(_LAP_PAUSE)

    def flush(self) -> None:
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=1))
        self._stop.wait(_SETTLING)  # whoever ends with the player can still answer the last frame
