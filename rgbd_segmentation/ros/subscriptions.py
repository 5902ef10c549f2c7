"""A subscription whose QoS follows what the topic's publishers offer."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_DEPTH = 5


class AdaptiveSubscription:
    """Reliable if every publisher is, since best effort loses most large images.

    With `latching`, it also fetches the last message of publishers that keep it. The callback
    takes a message and the time of its arrival, in nanoseconds.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any, int], None],
        reliability: str = "auto",
        latching: bool = False,
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._reliability, self._latching = reliability, latching
        self.topic, self.received = node.resolve_topic_name(topic), 0
        self._name, self._subscription = topic, None
        self._qos: QoSProfile | None = None
        self._before = -1, 0  # publishers and messages, at the last `adapt`
        self.adapt()

    def adapt(self) -> None:
        """Subscribes anew if the publishers now call for another QoS."""
        (publishers, received), count = self._before, self._node.count_publishers(self.topic)
        self._before = count, self.received
        if count == publishers and (not count or self.received > received):
            return  # counting is much cheaper than asking for the offers
        offers = self._offers()
        reliable = (
            _all_reliable(offers)
            if self._reliability == "auto"
            else self._reliability == "reliable"
        )
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        qos = QoSProfile(
            depth=_DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL
            if latched and self._latching
            else DurabilityPolicy.VOLATILE,
        )
        if qos != self._qos:
            self.close()
            # A mismatch lasts only until the next call, so rclpy's warning about it would mislead.
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            self._qos = qos
            self._subscription = self._node.create_subscription(
                self._kind, self._name, self._receive, qos, event_callbacks=quiet
            )

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)

    @property
    def has_publisher(self) -> bool:
        return bool(self._offers())

    @property
    def is_reliable(self) -> bool:
        return self._qos is not None and self._qos.reliability == ReliabilityPolicy.RELIABLE

    def why_silent(self) -> str:
        offers = self._offers()
        if not offers:
            return f"nothing publishes {self.topic}"
        if self._reliability == "reliable" and not _all_reliable(offers):
            return (
                f"{self.topic} is silent, as its publisher is best effort: set reliability to auto"
            )
        return f"{self.topic} has a publisher, but is silent"

    def _offers(self) -> list[QoSProfile]:
        return [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]

    def _receive(self, message: Any, info: dict[str, Any]) -> None:
        self.received += 1
        # The middleware's time, where it gives one, does not depend on how busy this thread is.
        self._callback(message, info["received_timestamp"] or time.time_ns())


def _all_reliable(offers: list[QoSProfile]) -> bool:
    return all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
