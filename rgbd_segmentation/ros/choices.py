"""The topics on which a robot says which object it means."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Empty, UInt16

from ..errors import SettingError
from ..messages.placing import Placement, optical_to
from ..messages.tf import TransformBuffer, TransformError, plain_name
from ..messages.wire import stamp_of
from ..pipeline import Pipeline
from .subscriptions import AdaptiveSubscription
from .worker import Worker


class Choices:
    """Choices take effect on the worker's thread, between frames."""

    def __init__(self, node: Node, pipeline: Pipeline, worker: Worker, tf: TransformBuffer) -> None:
        self._pipeline, self._worker, self._log = pipeline, worker, node.get_logger()
        self._tf = tf
        self._view: tuple[str, int, Placement] | None = None
        self._waiting_point: PointStamped | None = None
        self._subscriptions = [
            AdaptiveSubscription(node, kind, f"~/object/{name}", partial(self._send, apply))
            for name, kind, apply in (
                ("select_region", RegionOfInterest, self._choose_region),
                ("select_point", PointStamped, self._choose_point),
                ("select_id", UInt16, self._choose_id),
                ("clear", Empty, self._clear),
            )
        ]

    def adapt(self) -> None:
        for subscription in self._subscriptions:
            subscription.adapt()

    def before_frame(self, frame_id: str, stamp: int, where: Placement) -> None:
        """A point waits for this if it came before the first frame, or if the camera may move."""
        self._view = frame_id, stamp, where
        if self._waiting_point is not None and where.to_output is not None:
            self._apply(self._choose_position, self._waiting_point)

    def _send(self, apply: Callable[..., None], message: object, _arrival: int) -> None:
        self._worker.send(partial(self._apply, apply, message))

    def _apply(self, apply: Callable[..., None], message: object) -> None:
        self._waiting_point = None
        try:
            apply(message)
        except (SettingError, TransformError) as error:
            self._log.error(f"choice refused: {error}")

    def _choose_region(self, region: RegionOfInterest) -> None:
        box = (region.x_offset, region.y_offset, region.width, region.height)
        self._pipeline.choose(box=box)
        self._log.info(f"following the object in the box {box}")

    def _choose_id(self, number: UInt16) -> None:
        self._pipeline.choose(id=number.data)
        self._log.info(f"following the object {number.data}")

    def _choose_point(self, point: PointStamped) -> None:
        if self._view is None or self._pipeline.settings.uses_tf:
            self._waiting_point = point
        else:
            self._choose_position(point)

    def _choose_position(self, point: PointStamped) -> None:
        assert self._view is not None
        position = (point.point.x, point.point.y, point.point.z)
        optical = self._to_optical(point, *self._view) @ (*position, 1)
        self._pipeline.choose(position=tuple(optical[:3]))
        self._log.info("following the object at ({:.2f}, {:.2f}, {:.2f})".format(*position))

    def _to_optical(
        self, point: PointStamped, camera: str, stamp: int, where: Placement
    ) -> np.ndarray:
        frame, settings = point.header.frame_id, self._pipeline.settings
        if not settings.uses_tf and plain_name(frame) != plain_name(camera):
            raise SettingError(
                f"the point is in the frame '{frame}', but must be in the camera's frame "
                f"'{camera}': set target_frame, or transform it first"
            )
        if where.pose is not None and stamp_of(point):  # its frame may have moved since then
            with suppress(TransformError):
                to_fixed = self._tf.lookup(where.fixed_frame, frame, stamp_of(point))
                return np.linalg.solve(where.pose, to_fixed)
        return np.linalg.solve(optical_to(camera, settings), self._tf.lookup(camera, frame, stamp))

    def _clear(self, _: Empty) -> None:
        self._pipeline.clear_choice()
        self._log.info("choice cleared: finding the foreground object")
