"""Pairs colour and depth messages, in the way that `sync` names."""

import time
from collections import deque
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from ..errors import SettingError
from ..messages.pairing import COLOR, DEPTH, Pairer
from ..messages.wire import stamp_of
from ..settings import Settings

_QUEUE = 10


def resolved_sync(settings: Settings) -> str:
    available = find_spec("message_filters") is not None
    if settings.sync in ("approximate", "exact") and not available:
        raise SettingError(
            f"sync '{settings.sync}' needs message_filters, which is not installed: use 'nearest'"
        )
    return settings.sync if settings.sync != "auto" else "approximate" if available else "nearest"


class Synchronizer:
    """Calls `on_pair(color, depth)` as soon as both halves are in."""

    def __init__(self, settings: Settings, on_pair: Callable[[Any, Any], None]) -> None:
        self.sync, self.pairs = resolved_sync(settings), 0
        self._stamps = [deque([0], _QUEUE) for _ in (COLOR, DEPTH)]
        self._on_pair, self._single = on_pair, settings.estimate_depth
        self._pairer: Pairer[Any] = Pairer(round(settings.max_pair_gap * 1e9), _QUEUE)
        self._filter: Any = None
        if self.sync in ("approximate", "exact"):
            import message_filters

            self._sources = [message_filters.SimpleFilter() for _ in (COLOR, DEPTH)]
            if self.sync == "exact":
                self._filter = message_filters.TimeSynchronizer(self._sources, _QUEUE)
            else:
                self._filter = message_filters.ApproximateTimeSynchronizer(
                    self._sources, queue_size=_QUEUE, slop=settings.max_pair_gap + 2e-9
                )
            self._filter.registerCallback(self._emit)

    @property
    def stamps(self) -> list[int]:
        """The latest on each side."""
        return [stamps[-1] for stamps in self._stamps]

    @property
    def gap(self) -> int:
        """Nanoseconds between the nearest recent stamps of the two sides."""
        color, depth = self._stamps
        return min(abs(first - second) for first in color for second in depth if first or second)

    def add(self, side: int, message: Any) -> None:
        stamp = stamp_of(message)
        jumped_back = stamp < self._stamps[side][-1]
        self._stamps[side].append(stamp)
        if self._single:
            self._emit(message, None)
        elif self._filter is not None:
            if jumped_back:  # a full queue would drop each new stamp as its oldest
                self._filter.queues[side].clear()
            if stamp >= 0:
                self._sources[side].signalMessage(message)
        elif pair := self._pairer.add(
            side, time.monotonic_ns() if self.sync == "arrival" else stamp, message
        ):
            self._emit(*pair)

    def _emit(self, color: Any, depth: Any) -> None:
        self.pairs += 1
        self._on_pair(color, depth)
