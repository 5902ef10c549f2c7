"""Where a frame was taken, and the wait for the transforms that tell."""

import math
import re
from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..core.transforms import OPTICAL_TO_LINK, matrix_of
from ..settings import Settings
from .tf import TransformBuffer, TransformError, plain_name
from .wire import stamp_of

_OPTICAL = re.compile("optic|(?<![a-z])opt(?![a-z])")
_LINK = re.compile("link|footprint|chassis")
# A driver's own frames turn with the camera, so their z is not up.
_CAMERAS = re.compile("cam|optic|kinect|openni|realsense|oak|zed", re.IGNORECASE)


@dataclass
class Placement:
    """`to_output` and `pose` (4x4) lead from the optical frame to `output_frame` and `fixed_frame`.

    `robot` (N, 3) is the robot's chain in the optical frame. `trouble` says what tf lacked. If
    that leaves the frame without `to_output`, it has no 3-D outputs.
    """

    output_frame: str
    to_output: np.ndarray | None = None
    fixed_frame: str = ""
    pose: np.ndarray | None = None
    robot: np.ndarray | None = None
    trouble: str = ""
    final: bool = True  # whether it is not worth waiting for more


def frame_id_of(color: Any, settings: Settings) -> str:
    return color.header.frame_id or settings.optical_frame


def pair_stamp(color: Any, depth: Any | None) -> int:
    return stamp_of(color) or (0 if depth is None else stamp_of(depth))


def optical_to(frame_id: str, settings: Settings) -> np.ndarray:
    """4x4, from the optical frame to the images' own frame, whose x may look forward."""
    *scopes, name = re.split("/|::", frame_id.lower())
    if settings.frame_axes == "optical" or _OPTICAL.search(name):
        return np.eye(4)
    # Gazebo names a sensor's own frame model/link/sensor. No other name tells: real drivers
    # call optical frames kinect_rgb or rgb_camera_link.
    scoped = len(scopes) > 1 and ("::" in frame_id or _LINK.search(scopes[-1]))
    return OPTICAL_TO_LINK if settings.frame_axes == "link" or scoped else np.eye(4)


def place(tf: TransformBuffer, color: Any, depth: Any | None, settings: Settings) -> Placement:
    """What `tf` says, as it stands, of a pair of images."""
    camera, stamp = frame_id_of(color, settings), pair_stamp(color, depth)
    found, axes = (
        Placement(plain_name(settings.target_frame) or camera),
        optical_to(camera, settings),
    )
    try:
        if settings.robot_frames:
            found.robot = _chain(tf, (camera, *settings.robot_frames), stamp, np.linalg.inv(axes))
        found.to_output = tf.lookup(found.output_frame, camera, stamp) @ axes
        if settings.uses_tf:
            found.fixed_frame = _fixed_frame(tf, camera, found.output_frame, settings.fixed_frame)
        if found.fixed_frame:
            found.pose = tf.lookup(found.fixed_frame, camera, stamp) @ axes
    except TransformError as error:
        if found.to_output is None:
            found.trouble, found.final = f"no 3-D outputs, as {error}", error.lag == math.inf
        else:  # odometry that has stopped must not delay every frame
            found.trouble = f"ids are kept without a pose, as {error}"
            found.final = error.lag > settings.tf_timeout
    return found


def _chain(
    tf: TransformBuffer, frames: tuple[str, ...], stamp: int, pose: np.ndarray
) -> np.ndarray:
    """The origins of all frames but the first, which is at `pose`."""
    origins = []
    for near, far in pairwise(frames):
        pose = pose @ tf.lookup(near, far, stamp)
        origins.append(pose[:3, 3])
    return np.array(origins)


def _fixed_frame(tf: TransformBuffer, camera: str, output: str, given: str) -> str:
    """Odometry's frame, which unlike a map never jumps (REP 105); or else the root. Or none."""
    odometry = [frame for frame in tf.ancestors(camera) if "odom" in frame.rsplit("/", 1)[-1]]
    frames = [plain_name(given)] if given else odometry or tf.ancestors(output)[::-1]
    return next((f for f in frames if not _CAMERAS.search(f.rsplit("/", 1)[-1])), "")


class Anchor:
    """Keeps poses in the first fixed frame, so that ids outlast a change of it.

    That happens whenever odometry starts later than the camera.
    """

    def __init__(self) -> None:
        self._frame, self._offset = "", np.eye(4)
        self._last: np.ndarray | None = None

    def pose(self, where: Placement) -> np.ndarray | None:
        if where.pose is None:
            return None
        if self._last is not None and where.fixed_frame != self._frame:
            turn = self._last[:3, :3] @ where.pose[:3, :3].T
            half = math.atan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1]) / 2
            self._offset = matrix_of(
                (0, 0, 0), (0, 0, math.sin(half), math.cos(half))
            )  # z stays up
            self._offset[:3, 3] = (self._last - self._offset @ where.pose)[:3, 3]
        self._frame, self._last = where.fixed_frame, self._offset @ where.pose
        return self._last


class Placer[Item]:
    """Holds pairs of images, in order, until `tf` can place them or they have waited too long.

    Times are seconds on any clock.
    """

    def __init__(self) -> None:
        self.tf = TransformBuffer()
        self._held: deque[tuple[Any, Any, Item, float]] = deque()
        self._last_stamp = 0

    def add(
        self, color: Any, depth: Any | None, item: Item, now: float, settings: Settings
    ) -> list[tuple[Item, Placement]]:
        """`item` stands for the pair. Returns as `release` does."""
        released, stamp = [], pair_stamp(color, depth)
        if stamp < self._last_stamp:
            released = self.release(math.inf, settings)
            self.tf.rewind(stamp)
        self._last_stamp = stamp
        self._held.append((color, depth, item, now))
        return released + self.release(now, settings)

    def release(self, now: float, settings: Settings) -> list[tuple[Item, Placement]]:
        """The items that need wait no longer."""
        released = []
        while self._held:
            color, depth, item, since = self._held[0]
            found = place(self.tf, color, depth, settings)
            if not found.final and now - since < settings.tf_timeout:
                break
            self._held.popleft()
            released.append((item, found))
        return released
