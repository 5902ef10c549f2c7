"""Pairing colour and depth images by time: one rule for the node, bags and folders.

Partners are each other's nearest in time, nearer than half the faster stream's frame period, and
at most `max_gap` apart. All times are nanoseconds.
"""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

COLOR, DEPTH = 0, 1

_SIMULTANEOUS = 1_000_000  # under half the period of any camera
_INTERVALS_NEEDED = 4  # of each stream
_ALWAYS_KEPT = 10  # images, however old: a bag may be played faster than it was recorded


@dataclass
class _Held[Item]:
    item: Item
    size: int


class _Stream[Item]:
    """One side's recent times, and those of its images that have no partner yet."""

    def __init__(self) -> None:
        self.times: list[int] = []
        self.intervals: deque[int] = deque(maxlen=16)
        self.held: dict[int, _Held[Item]] = {}

    def add(self, time: int, held: _Held[Item]) -> None:
        while self.times and self.times[-1] >= time:  # time jumped back, as when a bag loops
            self.held.pop(self.times.pop(), None)
        if self.times:
            self.intervals.append(time - self.times[-1])
        self.times.append(time)
        self.held[time] = held

    def nearest(self, time: int) -> int:
        after = bisect_left(self.times, time)
        return min(self.times[max(after - 1, 0) : after + 1], key=lambda own: abs(own - time))

    def period(self) -> float:
        """The usual interval. Lost images make some intervals long, and bursts make a few short."""
        if not self.intervals:
            return math.inf
        short = sorted(self.intervals)[(len(self.intervals) - 1) // 4]
        return median(interval for interval in self.intervals if interval < 1.5 * short)

    def take(self, time: int) -> Item:
        """The image of `time`. Those before it could only pair out of order, so they go too."""
        item = self.held[time].item
        self.held = {later: held for later, held in self.held.items() if later > time}
        return item

    def trim(self, max_delay: int, max_bytes: float) -> None:
        old = min(
            bisect_left(self.times, self.times[-1] - max_delay), len(self.times) - _ALWAYS_KEPT
        )
        for _ in range(old):
            self.held.pop(self.times.pop(0), None)
        # The oldest stay: if each made room for a newer one, a late partner would never find any.
        while len(self.held) > 2 and sum(held.size for held in self.held.values()) > max_bytes:
            del self.held[list(self.held)[-2]]


class Pairer[Item]:
    """Pairs images as they arrive, and waits only while a later image could change a pair.

    An image is kept until its own stream is `max_delay` ahead. If those of one stream take more
    than `max_bytes`, some are dropped.
    """

    def __init__(
        self, max_gap: int, max_delay: int = 10_000_000_000, max_bytes: float = math.inf
    ) -> None:
        self._max_gap, self._max_delay, self._max_bytes = max_gap, max_delay, max_bytes
        self._streams: tuple[_Stream[Item], _Stream[Item]] = (_Stream(), _Stream())
        self.undecided = False  # whether `flush` has a pair to give

    @property
    def period(self) -> float:
        """The faster stream's, or infinity until one is known."""
        return min(stream.period() for stream in self._streams)

    @property
    def nearest_gap(self) -> float:
        """Between the nearest recent images of the two sides."""
        colors, depths = self._streams
        gaps = (abs(colors.nearest(depth) - depth) for depth in depths.times if colors.times)
        return min(gaps, default=math.inf)

    def add(self, side: int, time: int, item: Item, size: int = 0) -> list[tuple[Item, Item]]:
        """Takes an image on side `COLOR` or `DEPTH`. Returns the (colour, depth) pairs now sure."""
        stream = self._streams[side]
        pairs = self.flush() if stream.times and time <= stream.times[-1] else []
        stream.add(time, _Held(item, size))
        pairs += self._pairs(final_before=time - self._max_delay)
        stream.trim(self._max_delay, self._max_bytes)
        return pairs

    def flush(self) -> list[tuple[Item, Item]]:
        """The pairs that stand if no more images come."""
        return self._pairs(final_before=math.inf)

    def _pairs(self, final_before: float) -> list[tuple[Item, Item]]:
        colors, depths = self._streams
        pairs: list[tuple[Item, Item]] = []
        self.undecided, period = False, self.period
        for color in list(colors.held) if depths.held else ():
            depth = depths.nearest(color)
            gap = abs(color - depth)
            if gap > self._max_gap or 2 * gap >= period:
                continue
            if depth in depths.held and colors.nearest(depth) == color:
                self.undecided = min(color, depth) >= final_before and not self._sure(color, depth)
                if self.undecided:
                    break
                pairs.append((colors.take(color), depths.take(depth)))
        return pairs

    def _sure(self, color: int, depth: int) -> bool:
        """Whether no image to come can be nearer, or show the period to be too short."""
        gap = abs(color - depth)
        if gap < _SIMULTANEOUS:
            return True
        # The first intervals may span lost images, but hardly enough to hide so short a period.
        needed = 1 if 12 * gap < self.period else _INTERVALS_NEEDED
        if any(len(stream.intervals) < needed for stream in self._streams):
            return False
        earlier = self._streams[COLOR if color < depth else DEPTH]
        # A third, and not a half, leaves room for jitter.
        return earlier.times[-1] >= max(color, depth) or 3 * gap < min(earlier.intervals)


def pair_by_time(
    color_times: Sequence[int], depth_times: Sequence[int], max_gap: int
) -> list[tuple[int, int]]:
    """The (colour, depth) indices of the pairs, in order of time. The times need not be sorted."""
    images = sorted(
        (time, index, side)
        for side, times in enumerate((color_times, depth_times))
        for index, time in enumerate(times)
    )
    pairer: Pairer[int] = Pairer(max_gap)
    pairs = [pair for time, index, side in images for pair in pairer.add(side, time, index)]
    return pairs + pairer.flush()
