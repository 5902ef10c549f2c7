"""What is remembered of a followed object: where it is, how far away, and how it looks."""

import cv2
import numpy as np

from ..core.frame import Frame, resize_smooth
from .motion import STILL, Motion

_BINS = 8
_CHROMA_BIN = np.searchsorted([-32, -16, -6, 0, 6, 16, 32], np.arange(256) - 127.5)
_LEAK = np.eye(_BINS) + 0.25 * (np.eye(_BINS, k=1) + np.eye(_BINS, k=-1))  # light changes a little
_WHOLE = 0.8  # the visible share above which an object is not hidden
_LEAST_PIXELS = 4
_LEAST_LIKENESS, _LIKENESS_TO_RETURN = 0.6, 0.7
_LEAST_OVERLAP, _SHARE_TO_RETURN = 0.35, 0.2
_DEPTH_SLACK = 0.05  # of its distance
_HIDDEN_CREDIT = 0.8
_ALONGSIDE, _LEAST_SCENERY = 1.2, 400  # times its distance; pixels
_FLOW_REACH = np.ones((13, 13), np.uint8)
_LONGEST_STRIDE = 0.25  # of its distance, between two frames


class Memory:
    """An object seen as `mask`, kept at the size of the frame `now` (about 160x120)."""

    def __init__(self, now: Frame, mask: np.ndarray) -> None:
        # The extent includes hidden parts. It stays as last seen, and `_warp` brings it up to date.
        self._extent, self._warp = _coverage(mask, now), STILL
        self._colors = _histogram(now, _core(self._extent))
        self._near, self._far = _depth_range(now, _core(self._extent))
        self._visible_share, self._slack = 1.0, 0.0

    @property
    def nearest(self) -> float:
        """Metres. Anything nearer is in front of the object."""
        return self._near * (1 - _DEPTH_SLACK) - self._slack

    def expect(self, motion: Motion) -> np.ndarray | None:
        """Follows the motion. Returns where the object should be visible (0 to 1), if anywhere."""
        now = motion.now
        moves, stride = self._candidates(motion)
        self._near, self._far = self._near + stride, self._far + stride
        fitting, hiding = self._at_its_depth(now), _in_front(now, self.nearest)

        def agreement(rank: int) -> float:
            extent = self._placed(moves[rank]) > 0.5
            seen = np.count_nonzero(extent & fitting) * self._likeness(now, extent & fitting)
            # Being hidden explains an absence, or the extent would slide onto a lookalike.
            hidden = _HIDDEN_CREDIT * np.count_nonzero(extent & hiding)
            return (seen + hidden) / max(int(np.count_nonzero(extent)), 1) - 0.05 * rank

        self._warp = moves[max(range(len(moves)), key=agreement)] @ self._warp
        expected = self._placed(STILL) * fitting
        whole = np.count_nonzero(self._extent > 0.5)
        least = 0 if self._visible_share else _SHARE_TO_RETURN * whole
        return expected if np.count_nonzero(expected > 0.5) >= max(least, _LEAST_PIXELS) else None

    def accept(self, now: Frame, expected: np.ndarray, mask: np.ndarray) -> bool:
        """Whether `mask` is the same object. If so, the memory is brought up to date."""
        coverage = _coverage(mask, now)
        found, wanted = coverage > 0.5, expected > 0.5
        size, shared = np.count_nonzero(found), np.count_nonzero(found & wanted)
        least = _LEAST_LIKENESS if self._visible_share else _LIKENESS_TO_RETURN
        if (
            shared < _LEAST_OVERLAP * max(size, np.count_nonzero(wanted))
            or np.count_nonzero(found & self._at_its_depth(now)) < 0.6 * size
            or self._likeness(now, found) < least
        ):
            return False
        hidden = self._placed(STILL) * _in_front(now, self.nearest)
        self._extent, self._warp = np.maximum(coverage, hidden), STILL
        self._visible_share = size / np.count_nonzero(self._extent > 0.5)
        if self._visible_share >= _WHOLE:
            self._colors += 0.15 * (_histogram(now, _core(coverage)) - self._colors)
            self._near, self._far = _depth_range(now, _core(coverage))
        return True

    def miss(self) -> None:
        """The object was not seen in this frame. From now on it moves only with the camera."""
        self._visible_share = 0.0

    def _candidates(self, motion: Motion) -> tuple[list[np.ndarray], float]:
        """How the object may have moved in the image, likeliest first, and its change of depth."""
        now, before = motion.now, motion.before
        depth_before = motion.carried(before.depth)
        measured = now.valid & (depth_before > 0) & (not now.estimated)
        change, whole = now.depth - depth_before, self._visible_share >= _WHOLE
        # Whatever hides the object is nearer than it, and drags the flow around it along.
        nearer = _in_front(now, self.nearest) | ((depth_before > 0) & (depth_before < self.nearest))
        clear = cv2.dilate(nearer.view(np.uint8), _FLOW_REACH) == 0
        # What is about as far away as the object has the same parallax.
        alongside = clear & measured & (now.depth < _ALONGSIDE * self._far)
        scenery = alongside if np.count_nonzero(alongside) > _LEAST_SCENERY else clear
        # With nothing to correct them, small errors of scale and angle would grow without bound.
        with_camera = motion.of(scenery, shift_only=not whole)
        stride = _median(change[measured & ~nearer])
        self._slack = abs(stride)
        if not self._visible_share:
            return [with_camera], stride
        own = motion.carried(self._placed(STILL)) > 0.5
        by_itself = motion.of(own & clear)
        if not whole:
            return [with_camera, by_itself, STILL], stride
        alike = abs(now.lab.astype(np.int16) - motion.carried(before.lab)).max(axis=2) < 16
        own_stride = _median(change[own & alike & measured])
        if (own & alike).sum() > 0.5 * own.sum() and abs(own_stride) < _LONGEST_STRIDE * self._near:
            stride = own_stride
        return [by_itself, with_camera, STILL], stride

    def _placed(self, move: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(self._extent, (move @ self._warp)[:2], self._extent.shape[::-1])

    def _at_its_depth(self, now: Frame) -> np.ndarray:
        if now.estimated or not self._far:
            return np.ones(now.shape, bool)
        farthest = self._far * (1 + _DEPTH_SLACK) + self._slack
        return ~now.valid | ((now.depth >= self.nearest) & (now.depth <= farthest))

    def _likeness(self, now: Frame, pixels: np.ndarray) -> float:
        """The Bhattacharyya coefficient of the colours: 1 for the same, 0 for none shared."""
        return float(np.sqrt(self._colors * _histogram(now, pixels)).sum())


def _in_front(now: Frame, metres: float) -> np.ndarray:
    return now.valid & (now.depth < metres)


def _coverage(mask: np.ndarray, now: Frame) -> np.ndarray:
    return resize_smooth(mask.view(np.uint8) * np.uint8(255), now.shape) / np.float32(255)


def _core(coverage: np.ndarray) -> np.ndarray:
    return coverage >= 0.9 * coverage.max()


def _histogram(now: Frame, pixels: np.ndarray) -> np.ndarray:
    light, a, b = now.lab.reshape(-1, 3).take(np.flatnonzero(pixels), axis=0).T
    levels = light.astype(np.intp) * _BINS // 256
    bins = (levels * _BINS + _CHROMA_BIN[a]) * _BINS + _CHROMA_BIN[b]
    counts = np.bincount(bins, minlength=_BINS**3).reshape((_BINS,) * 3)
    spread = _LEAK @ _LEAK @ (_LEAK @ counts @ _LEAK).reshape(_BINS, -1)
    return spread / max(spread.sum(), 1)


def _depth_range(now: Frame, pixels: np.ndarray) -> tuple[float, float]:
    """Both are 0 if nothing was measured."""
    depths = np.sort(now.depth[pixels & now.valid])
    if now.estimated or not len(depths):
        return 0.0, 0.0
    return float(depths[len(depths) // 50]), float(depths[-1 - len(depths) // 20])


def _median(values: np.ndarray) -> float:
    return float(np.median(values[:: len(values) // 500 + 1])) if len(values) else 0.0
