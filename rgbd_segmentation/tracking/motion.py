"""How the image and the camera moved between two frames."""

from copy import copy
from functools import cached_property

import cv2
import numpy as np

from ..core.frame import QUARTER_VGA, Frame, resize_smooth
from .odometry import Odometer

_FLOW_SHAPE = (120, 160)
_PAUSE = 3.0  # seconds, after which anything may have changed
_DEPTH_STEP = 0.03  # of the distance


def pose_of(frame: Frame) -> np.ndarray:
    return np.eye(4) if frame.pose is None else frame.pose


class Motion:
    """The optical flow from the frame `before` to `now`, both at about 160x120."""

    def __init__(self, before: Frame, now: Frame, flow: np.ndarray) -> None:
        self.before, self.now, self._flow = before, now, flow
        self._maps: dict[tuple[int, ...], np.ndarray] = {}

    def carried(self, image: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        """An image of the earlier frame, of any size, as it would be now. What is new is 0."""
        sources = self.sources(image.shape[0], image.shape[1])
        return cv2.remap(image, sources, None, cv2.INTER_NEAREST, borderMode=border)  # type: ignore[call-overload,unused-ignore]

    def sources(self, height: int, width: int) -> np.ndarray:
        """(height, width, 2): the position that each pixel had in the earlier frame."""
        if (height, width) not in self._maps:
            across, down = cv2.split(resize_smooth(self._flow, (height, width)))
            across = across * (width / _FLOW_SHAPE[1]) + np.arange(width, dtype=np.float32)
            down = down * (height / _FLOW_SHAPE[0]) + np.arange(height, dtype=np.float32)[:, None]
            self._maps[height, width] = cv2.merge([across, down])
        return self._maps[height, width]

    @cached_property
    def steady(self) -> np.ndarray:
        """(H, W) bool: where the flow leads to about the same depth, unlike at an occlusion."""
        now, before = self.now.depth, self.carried(self.before.depth)
        change = abs(now - before) / np.maximum(now, 1e-3) * (self.now.valid & (before > 0))
        usual = np.sort(change[::8, ::8], axis=None)
        return change < _DEPTH_STEP + 2 * usual[len(usual) * 2 // 3]

    @property
    def step(self) -> np.ndarray:
        """4x4, from the optical frame of `now` to that of `before`."""
        return np.linalg.inv(pose_of(self.before)) @ pose_of(self.now)

    @property
    def shift(self) -> np.ndarray:
        """The flow's median, in pixels across and down."""
        flow = np.sort(self._flow[8::16, 8::16].reshape(-1, 2), axis=0)
        return flow[len(flow) // 2] * np.divide(self.now.shape, _FLOW_SHAPE)[::-1]

    @property
    def after_pause(self) -> bool:
        before, now = self.before.stamp, self.now.stamp
        return before is not None and now is not None and abs(now - before) > _PAUSE


class MotionMeter:
    """Measures each frame against the last, and places the camera in a world of its own.

    That world stays the same when poses begin or stop to come, as odometry bridges the gaps.
    """

    def __init__(self) -> None:
        self._before: tuple[Frame, np.ndarray] | None = None
        self._from_fixed: np.ndarray | None = None
        self._odometer: Odometer | None = None

    def measure(self, frame: Frame, *, odometry: bool = True) -> tuple[Frame, Motion | None]:
        """A small copy of the frame, with its pose in that world, and the motion that led to it.

        There is no motion for a stream's first frame, nor when its proportions change.
        No state is changed in place, so a shallow copy of the meter can look ahead.
        """
        small = frame.at_area(QUARTER_VGA)
        # Estimated depth changes too much between frames to place anything.
        now = small.at_depth(1) if small.estimated else copy(small)
        now.color = now.color.copy()  # a caller may fill the same array with the next image
        grey = cv2.cvtColor(resize_smooth(now.color, _FLOW_SHAPE), cv2.COLOR_RGB2GRAY)
        before, self._before, motion = self._before, (now, grey), None
        now.pose = pose_of(before[0]) if before else np.eye(4)
        if before and before[0].shape == now.shape:
            flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            flow.setFinestScale(1)
            motion = Motion(before[0], now, flow.calc(grey, before[1], None))
            if odometry and (frame.pose is None or self._from_fixed is None):
                self._odometer = copy(self._odometer) or Odometer(before[0])
                now.pose = now.pose @ self._odometer.step(now, motion.shift)
        if frame.pose is not None or motion is None:
            self._odometer = None
        if frame.pose is not None:
            self._from_fixed = self.to_world(frame)
            now.pose = self._from_fixed @ frame.pose
        return now, motion

    def to_world(self, frame: Frame) -> np.ndarray:
        """4x4, from the frame in which the newest `frame`'s results are given."""
        if frame.pose is not None and self._from_fixed is not None:
            return self._from_fixed
        pose = pose_of(self._before[0]) if self._before else np.eye(4)
        return pose if frame.pose is None else pose @ np.linalg.inv(frame.pose)
