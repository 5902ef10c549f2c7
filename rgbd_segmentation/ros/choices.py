"""The topics on which a robot says which object it means."""

from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Empty

from ..errors import SettingError
from ..messages.intake import Intake
from ..pipeline import Pipeline
from .subscriptions import AdaptiveSubscription
from .worker import Worker


class Choices:
    """Choices take effect on the worker's thread, between frames."""

    def __init__(self, node: Node, pipeline: Pipeline, worker: Worker) -> None:
        self._pipeline, self._worker, self._log = pipeline, worker, node.get_logger()
        self._frame_id: str | None = None
        self._early_point: PointStamped | None = None
        self._subscriptions = [
            AdaptiveSubscription(node, kind, f"~/object/{name}", partial(self._send, apply))
            for name, kind, apply in (
                ("select_region", RegionOfInterest, self._choose_region),
                ("select_point", PointStamped, self._choose_point),
                ("clear", Empty, self._clear),
            )
        ]

    def adapt(self) -> None:
        for subscription in self._subscriptions:
            subscription.adapt()

    def before_frame(self, frame_id: str) -> None:
        """A point that came before the first frame could not be checked until now."""
        self._frame_id = frame_id
        if self._early_point is not None:
            self._apply(self._choose_point, self._early_point)

    def _send(self, apply: Callable[..., None], message: object, _arrival: int) -> None:
        self._worker.send(partial(self._apply, apply, message))

    def _apply(self, apply: Callable[..., None], message: object) -> None:
        self._early_point = None
        try:
            apply(message)
        except SettingError as error:
            self._log.error(f"choice refused: {error}")

    def _choose_region(self, region: RegionOfInterest) -> None:
        box = (region.x_offset, region.y_offset, region.width, region.height)
        self._pipeline.choose(box=box)
        self._log.info(f"following the object in the box {box}")

    def _choose_point(self, point: PointStamped) -> None:
        if self._frame_id is None:
            self._early_point = point
        elif point.header.frame_id.lstrip("/") != self._frame_id.lstrip("/"):
            raise SettingError(
                f"the point is in the frame '{point.header.frame_id}', but must be in the "
                f"camera's frame '{self._frame_id}': transform it first"
            )
        else:
            position = (point.point.x, point.point.y, point.point.z)
            to_frame = Intake.transform(self._frame_id, self._pipeline.settings)
            optical = position if to_frame is None else np.linalg.solve(to_frame, (*position, 1))
            self._pipeline.choose(position=tuple(optical[:3]))
            self._log.info("following the object at ({:.2f}, {:.2f}, {:.2f})".format(*position))

    def _clear(self, _: Empty) -> None:
        self._pipeline.clear_choice()
        self._log.info("choice cleared: finding the foreground object")
