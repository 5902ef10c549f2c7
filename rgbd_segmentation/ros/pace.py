"""When a frame should be carried forward by optical flow, so that the node keeps up."""

import math
from collections import deque
from statistics import median

_RECENT = 9  # frames
_LONGEST_BACKLOG = 0.1  # seconds


class Pace:
    """Compares the camera's period with what frames have cost lately. Times are in seconds."""

    def __init__(self) -> None:
        self._arrivals: deque[float] = deque(maxlen=_RECENT)
        self._full: deque[float] = deque(maxlen=_RECENT)
        self._hurried: deque[float] = deque(maxlen=_RECENT)
        self._period = math.inf

    def arrived(self, time: float) -> None:
        self._arrivals.append(time)
        if len(self._arrivals) == _RECENT:
            self._period = (time - self._arrivals[0]) / (_RECENT - 1)

    def answered(self, seconds: float, *, hurried: bool, carried: bool) -> None:
        """The pipeline may refuse to carry a `hurried` frame."""
        if hurried:
            self._hurried.append(seconds)
        if not carried:
            self._full.append(seconds)

    def must_hurry(self, waited: float) -> bool:
        """Whether this frame had to wait for the last, and a full pass would delay the next too."""
        late = waited > self._period / 10
        return late and waited + median(self._full or [0]) > self._period

    @property
    def room(self) -> int:
        """How many frames may wait: those of one full pass, if carrying can work them off."""
        if min(self._hurried or [math.inf]) >= self._period:
            return 1
        return 1 + math.ceil(min(max(self._full, default=0), _LONGEST_BACKLOG) / self._period)
