"""How the image moved between two frames. Both trackers share it."""

import cv2
import numpy as np

from ..core.frame import QUARTER_VGA, Frame, resize_smooth

STILL = np.eye(3)
_FLOW_SHAPE = (120, 160)
_MOST_SAMPLES, _LEAST_SAMPLES = 200, 8


class Motion:
    """The optical flow from the frame `before` to `now`, both at about 160x120."""

    def __init__(self, before: Frame, now: Frame, flow: np.ndarray) -> None:
        self.before, self.now, self._flow = before, now, flow
        self._maps: dict[tuple[int, int], np.ndarray] = {}

    def carried(self, image: np.ndarray) -> np.ndarray:
        """An image of the earlier frame, of any size, as it would be now. What is new is 0."""
        sources = self._sources(image.shape[0], image.shape[1])
        return cv2.remap(image, sources, None, cv2.INTER_NEAREST)  # type: ignore[call-overload,unused-ignore]

    def of(self, pixels: np.ndarray, *, shift_only: bool = False) -> np.ndarray:
        """The 3x3 similarity transform that best explains how `pixels` (bool, now) got there."""
        inner = cv2.erode(pixels.view(np.uint8), np.ones((3, 3), np.uint8))
        texture = abs(
            cv2.Laplacian(np.ascontiguousarray(self.now.lab[..., 0]), cv2.CV_16S, ksize=3)
        )
        found = np.flatnonzero(inner)
        found = found[:: len(found) // (4 * _MOST_SAMPLES) + 1]
        if len(found) < _LEAST_SAMPLES:
            return STILL
        # Flow is only a guess where the image is plain.
        found = found[np.argsort(-texture.take(found), kind="stable")[:_MOST_SAMPLES]]
        rows, columns = np.unravel_index(found, pixels.shape)
        sources = self._sources(*self.now.shape)[rows, columns]
        targets = np.column_stack([columns, rows]).astype(np.float32)
        if shift_only:
            return np.column_stack([STILL[:, :2], (*np.median(targets - sources, axis=0), 1)])
        fit, _ = cv2.estimateAffinePartial2D(
            sources, targets, ransacReprojThreshold=0.7, maxIters=60
        )
        if fit is None or not 0.5 < np.hypot(*fit[0, :2]) < 2:
            return STILL
        return np.vstack([fit, STILL[2]])

    def _sources(self, height: int, width: int) -> np.ndarray:
        """(height, width, 2): the position that each pixel had in the earlier frame."""
        if (height, width) not in self._maps:
            across, down = cv2.split(resize_smooth(self._flow, (height, width)))
            across = across * (width / _FLOW_SHAPE[1]) + np.arange(width, dtype=np.float32)
            down = down * (height / _FLOW_SHAPE[0]) + np.arange(height, dtype=np.float32)[:, None]
            self._maps[height, width] = cv2.merge([across, down])
        return self._maps[height, width]


class MotionMeter:
    """Remembers the last frame, to measure each new one against it."""

    def __init__(self) -> None:
        self._before: tuple[Frame, np.ndarray] | None = None

    def measure(self, frame: Frame) -> Motion | None:
        """None for a stream's first frame, and when its proportions change."""
        now = frame.at_area(QUARTER_VGA)
        grey = cv2.cvtColor(resize_smooth(now.color, _FLOW_SHAPE), cv2.COLOR_RGB2GRAY)
        before, self._before = self._before, (now, grey)
        if before is None or before[0].shape != now.shape:
            return None
        flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(1)
        return Motion(before[0], now, flow.calc(grey, before[1], None))
