"""The node's camera topics, and what to say when they give no frames."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ..io.resources import IMAGE_TOPICS, INFO_TOPICS, config_file
from ..messages.intake import Intake
from ..messages.pairing import COLOR, DEPTH
from ..settings import Settings
from .subscriptions import AdaptiveSubscription
from .synchronizer import Synchronizer


class Inputs:
    """Listens to camera_info from the start, as some drivers send it once; to images while open."""

    def __init__(
        self, node: Node, intake: Intake, settings: Settings, on_pair: Callable[[Any, Any], None]
    ) -> None:
        self._node, self._intake, self._on_pair, self.settings = node, intake, on_pair, settings
        self._infos = [
            AdaptiveSubscription(
                node, CameraInfo, topic, partial(self._on_info, side), latching=True
            )
            for side, topic in enumerate(INFO_TOPICS)
        ]
        self._images: list[AdaptiveSubscription] = []
        self._synchronizer = Synchronizer(settings, self._on_images)
        self._uncalibrated: tuple[Any, Any] | None = None

    def open(self) -> str:
        """Subscribes to the images. Returns what it listens to, in words."""
        settings = self.settings
        self._synchronizer = Synchronizer(settings, self._on_images)
        transports = [settings.image_transport, settings.depth_image_transport]
        for side, transport in enumerate(transports[: 1 if settings.estimate_depth else 2]):
            kind, topic = Image, IMAGE_TOPICS[side]
            if transport != "raw":
                kind, topic = CompressedImage, f"{self._node.resolve_topic_name(topic)}/{transport}"
            add = partial(self._synchronizer.add, side)
            self._images.append(
                AdaptiveSubscription(self._node, kind, topic, add, settings.reliability)
            )
        topics = ", ".join(
            subscription.topic for subscription in (*self._images, self._infos[COLOR])
        )
        return f"{topics} (sync: {self._synchronizer.sync})"

    def close(self) -> None:
        while self._images:
            self._images.pop().close()
        self._uncalibrated = None

    def adapt(self) -> None:
        for subscription in (*self._images, *self._infos):
            subscription.adapt()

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

    def trouble(self, recent: dict[str, int]) -> str:
        """What is wrong, given the last few seconds' `counts`, in words that lead to the fix."""
        counts = [recent["color"], recent["depth"]][: len(self._images)]
        silent = [image for image, count in zip(self._images, counts, strict=True) if not count]
        if recent["infos"] > max(2 * min(counts), 5) and all(
            image.has_publisher for image in silent
        ):
            reasons = "".join(f"{image.why_silent()}; " for image in silent)
            return (
                f"{reasons}most images are being lost: {min(counts)} came with {recent['infos']} "
                "camera_info messages. Make the publisher reliable, or start it with "
                f"FASTRTPS_DEFAULT_PROFILES_FILE={config_file('fastdds.xml')}"
            )
        if silent:
            reasons = "; ".join(image.why_silent() for image in silent)
            return f"{reasons}. Check the driver, the remappings and the image transports"
        if (side := self._intake.lacks_info(self.settings)) is not None:
            setting = ("calibration", "depth_calibration")[side]
            return f"{self._infos[side].why_silent()}. Remap it, or set {setting} to a file"
        return self._why_unpaired() if 4 * recent["pairs"] < min(counts) else ""

    def _why_unpaired(self) -> str:
        sync, stamps = self._synchronizer.sync, self._synchronizer.stamps
        if sync == "arrival":
            return "colour and depth arrive too far apart to pair: raise max_pair_gap"
        if 0 in stamps:
            topic = self._images[stamps.index(0)].topic
            return f"the stamps on {topic} are zero, so images cannot pair: set sync to arrival"
        remedy = "set sync to approximate" if sync == "exact" else "raise max_pair_gap"
        return (
            f"colour and depth do not pair: their stamps are {self._synchronizer.gap / 1e6:.0f} ms "
            f"apart. Either {remedy}, or set sync to arrival if their clocks differ"
        )

    def _on_images(self, color: Any, depth: Any) -> None:
        if self._intake.lacks_info(self.settings) is None:
            self._uncalibrated = None
            self._on_pair(color, depth)
        else:
            self._uncalibrated = (color, depth)

    def _on_info(self, side: int, info: CameraInfo) -> None:
        self._intake.add_info(side, info)
        if self._uncalibrated:
            self._on_images(*self._uncalibrated)
