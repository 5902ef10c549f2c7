"""Listens to tf, while a setting needs it."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from ..messages.placing import Placement, Placer
from ..messages.wire import TF_MESSAGE
from ..settings import Settings
from .runtime import is_installed, message_class

_DURABILITIES = {"/tf": DurabilityPolicy.VOLATILE, "/tf_static": DurabilityPolicy.TRANSIENT_LOCAL}
_NO_TF = (
    "no 3-D outputs, as tf cannot be read without the package tf2_msgs: install it, or clear "
    "target_frame, fixed_frame and robot_frames"
)

type _Pair = tuple[Any, Any, float]  # colour, depth, and the monotonic time of their arrival


class Listener:
    """Calls `on_frame(color, depth, arrival, placement)` once tf has placed a pair, or failed."""

    def __init__(
        self, node: Node, settings: Settings, on_frame: Callable[[Any, Any, float, Placement], None]
    ) -> None:
        self._node, self.settings, self._on_frame = node, settings, on_frame
        self._placer: Placer[_Pair] = Placer()
        self._subscriptions: list[Any] = []
        self._can_listen = is_installed(TF_MESSAGE)
        self.tf = self._placer.tf
        self.unplaced, self.trouble = 0, ""  # how many frames tf failed, and the last reason
        self.tick()

    def add(self, color: Any, depth: Any) -> None:
        now = time.monotonic()
        self._pass_on(self._placer.add(color, depth, (color, depth, now), now, self.settings))
        if not self._can_listen:
            self._pass_on(self._placer.release(math.inf, self.settings))

    def tick(self) -> None:
        """Call it ten times a second."""
        while self._subscriptions and not self.settings.uses_tf:
            self._node.destroy_subscription(self._subscriptions.pop())
        if self.settings.uses_tf and self._can_listen and not self._subscriptions:
            self._subscriptions = [
                self._node.create_subscription(
                    message_class(TF_MESSAGE),
                    topic,
                    partial(self._on_transforms, topic == "/tf_static"),
                    QoSProfile(depth=100, durability=durability),  # as in tf2_ros
                )
                for topic, durability in _DURABILITIES.items()
            ]
        self._release()

    def _on_transforms(self, static: bool, message: Any) -> None:
        self.tf.add(message, static=static)
        self._release()

    def _release(self) -> None:
        self._pass_on(self._placer.release(time.monotonic(), self.settings))

    def _pass_on(self, frames: list[tuple[_Pair, Placement]]) -> None:
        for pair, where in frames:
            if where.trouble:
                unreadable = where.to_output is None and not self._can_listen
                self.trouble = _NO_TF if unreadable else where.trouble
                self.unplaced += 1
            self._on_frame(*pair, where)
