"""Pairing colour and depth images by time."""

from collections import deque

COLOR, DEPTH = 0, 1


class Pairer[Item]:
    """Pairs each image, as it arrives, with the nearest one that waits on the other side.

    Nothing waits for a later image. Times are nanoseconds, and may be stamps or arrival times.
    """

    def __init__(self, max_gap: int, queue_size: int = 10) -> None:
        self._max_gap, self._queue_size = max_gap, queue_size
        self._waiting: tuple[deque[tuple[int, Item]], ...] = (deque(), deque())

    def add(self, side: int, time: int, item: Item) -> tuple[Item, Item] | None:
        """Take an image on side `COLOR` or `DEPTH`; return any (colour, depth) it completes."""
        own, other = self._waiting[side], self._waiting[1 - side]
        if own and time < own[-1][0]:  # time jumped back, as when a bag loops
            own.clear()
        # Of equally near images, the latest is the freshest.
        gap, back = min(
            ((abs(at - time), back) for back, (at, _) in enumerate(reversed(other))),
            default=(None, 0),
        )
        if gap is None or gap > self._max_gap:
            own.append((time, item))
            if len(own) > self._queue_size:
                own.popleft()
            return None
        # What came before either half could only pair out of order.
        own.clear()
        for _ in range(len(other) - back):
            _, partner = other.popleft()
        return (item, partner) if side == COLOR else (partner, item)
