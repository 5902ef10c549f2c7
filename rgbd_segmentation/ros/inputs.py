"""The node's camera topics, and what to say when they give no frames."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ..io.resources import IMAGE_TOPICS, INFO_TOPICS, config_file
from ..messages.intake import Intake
from ..messages.pairing import COLOR, DEPTH
from ..messages.wire import stamp_of
from ..settings import Settings
from .runtime import profile_variable
from .subscriptions import AdaptiveSubscription
from .synchronizer import MAX_DELAY, Synchronizer
from .topic_search import TopicSearch

_RECORDED = 3600.0  # seconds; older stamps are a recording's, or another clock's


class Inputs:
    """Listens to camera_info from the start, as some drivers send it once; to images while open."""

    def __init__(
        self,
        node: Node,
        intake: Intake,
        settings: Settings,
        search: TopicSearch,
        on_pair: Callable[[Any, Any], None],
    ) -> None:
        self._node, self._intake, self._on_pair, self.settings = node, intake, on_pair, settings
        self._search = search
        self._infos = self._subscribe_to_infos()
        self._images: list[AdaptiveSubscription] = []
        self._synchronizer = Synchronizer(settings, self._on_images)
        self._uncalibrated: tuple[Any, Any] | None = None
        self._ages: dict[int, float] = {}

    def open(self) -> str:
        """Subscribes to the images. Returns what it listens to, in words."""
        settings = self.settings
        self._synchronizer = Synchronizer(settings, self._on_images)
        for side in (COLOR,) if settings.estimate_depth else (COLOR, DEPTH):
            kind, topic = Image, self._name(side)
            if suffix := self._suffix(side):
                kind, topic = CompressedImage, self._search.topics[side] + suffix
            receive = partial(self._on_image, side)
            self._images.append(
                AdaptiveSubscription(self._node, kind, topic, receive, settings.reliability)
            )
        topics = ", ".join(
            subscription.topic for subscription in (*self._images, self._infos[COLOR])
        )
        return f"{topics} (sync: {self._synchronizer.sync})"

    def close(self) -> None:
        while self._images:
            self._images.pop().close()
        self._uncalibrated = None

    def tick(self) -> None:
        """Call it ten times a second."""
        for subscription in (*self._images, *self._infos):
            subscription.adapt()
        if self._images:
            self._synchronizer.tick()

    def follow_driver(self) -> str:
        """Moves to where the driver publishes. If it is open and moved, returns as `open` does."""
        count = self._node.count_publishers
        if not self._search.update(lambda side, topic: count(topic + self._suffix(side)) > 0):
            return ""
        for subscription in self._infos:
            subscription.close()
        self._infos = self._subscribe_to_infos()
        if not self._images:
            return ""
        self.close()
        return self.open()

    def take_age(self) -> float | None:
        """Seconds from stamp to arrival: the slower stream's least since the last call."""
        ages, self._ages = self._ages, {}
        return max(ages.values(), default=None)

    def counts(self) -> dict[str, int]:
        """Messages and pairs since the images were opened."""
        received = [subscription.received for subscription in self._images] + [0, 0]
        pairs, infos = self._synchronizer.pairs, self._infos[COLOR].received
        unpaired = received[COLOR] + received[DEPTH] - len(self._images) * pairs
        return dict(
            color=received[COLOR],
            depth=received[DEPTH],
            infos=infos,
            pairs=pairs,
            unpaired=unpaired,
        )

    def trouble(self, recent: dict[str, int], age: float | None) -> str:
        """What is wrong, given the last few seconds' `counts`, in words that lead to the fix."""
        counts = [recent["color"], recent["depth"]][: len(self._images)]
        silent = [image for image, count in zip(self._images, counts, strict=True) if not count]
        # A reliable stream that is slower than its camera_info is just that.
        lossy = silent or not all(image.is_reliable for image in self._images)
        if (
            lossy
            and recent["infos"] > max(2 * min(counts), 5)
            and all(image.has_publisher for image in silent)
        ):
            reasons = "".join(f"{image.why_silent()}; " for image in silent)
            return (
                f"{reasons}most images are being lost: {min(counts)} came with {recent['infos']} "
                "camera_info messages. Make the publisher reliable, or start it with "
                f"{profile_variable()}={config_file('fastdds.xml')}"
            )
        if silent:
            reasons = "; ".join(image.why_silent() for image in silent)
            return f"{reasons}. Check the driver, the remappings and the image transports"
        if (side := self._intake.lacks_info(self.settings)) is not None:
            setting = ("calibration", "depth_calibration")[side]
            return f"{self._infos[side].why_silent()}. Remap it, or set {setting} to a file"
        if 4 * recent["pairs"] < min(counts):
            return self._synchronizer.why_unpaired([image.topic for image in self._images])
        if age is not None and MAX_DELAY < age < _RECORDED:
            return (
                f"images are {age:.1f} s old when they arrive, and so are the results. Lower their "
                "rate or size, or synchronise the clocks; for a bag, set use_sim_time"
            )
        return ""

    def _name(self, index: int) -> str:
        """An input's own name while it is where remapping put it, lest it be remapped twice."""
        own, found = (IMAGE_TOPICS + INFO_TOPICS)[index], self._search.topics[index]
        return own if found == self._node.resolve_topic_name(own) else found

    def _suffix(self, side: int) -> str:
        transport = (self.settings.image_transport, self.settings.depth_image_transport)[side]
        return "" if transport == "raw" else f"/{transport}"

    def _subscribe_to_infos(self) -> list[AdaptiveSubscription]:
        return [
            AdaptiveSubscription(
                self._node,
                CameraInfo,
                self._name(len(IMAGE_TOPICS) + side),
                partial(self._on_info, side),
                latching=True,
            )
            for side in (COLOR, DEPTH)
        ]

    def _on_image(self, side: int, image: Any, arrival: int) -> None:
        if (stamp := stamp_of(image)) and (now := self._node.get_clock().now().nanoseconds):
            self._ages[side] = min((now - stamp) / 1e9, self._ages.get(side, math.inf))
        self._synchronizer.add(side, image, arrival)

    def _on_images(self, color: Any, depth: Any) -> None:
        if self._intake.lacks_info(self.settings) is None:
            self._uncalibrated = None
            self._on_pair(color, depth)
        else:
            self._uncalibrated = (color, depth)

    def _on_info(self, side: int, info: CameraInfo, _arrival: int) -> None:
        self._intake.add_info(side, info)
        if self._uncalibrated:
            self._on_images(*self._uncalibrated)
