"""Pairs colour and depth messages in the way that `sync` names, and says why when it cannot."""

from collections.abc import Callable
from typing import Any

from ..messages.pairing import COLOR, DEPTH, Pairer
from ..messages.wire import stamp_of
from ..settings import Settings

MAX_DELAY = 1.5  # seconds that an image waits for its partner
_MAX_BYTES = 256 << 20  # of the images that wait, on each side
_PATIENCE = 5  # ticks, before a pair stands without the images that would confirm it
_OTHER_CLOCK = 60.0  # seconds; no transport is so slow


class Synchronizer:
    """Calls `on_pair(color, depth)` as soon as both halves are in, and no other could be nearer."""

    def __init__(self, settings: Settings, on_pair: Callable[[Any, Any], None]) -> None:
        self.sync = "approximate" if settings.sync == "auto" else settings.sync
        self.pairs = 0
        self._on_pair, self._single = on_pair, settings.estimate_depth
        gap = 0 if self.sync == "exact" else round(settings.max_pair_gap * 1e9)
        self._pairer: Pairer[Any] = Pairer(gap, round(MAX_DELAY * 1e9), _MAX_BYTES)
        self._latest = [(0, 0), (0, 0)]  # each side's stamp and arrival
        self._ticks_undecided = 0

    def add(self, side: int, message: Any, arrival: int) -> None:
        stamp = stamp_of(message)
        self._latest[side] = stamp, arrival
        if self._single:
            self._emit([(message, None)])
        else:
            time = arrival if self.sync == "arrival" else stamp
            self._emit(self._pairer.add(side, time, message, len(message.data)))

    def tick(self) -> None:
        """Call it ten times a second: a slow or stopped camera sends nothing to confirm a pair."""
        self._ticks_undecided = self._ticks_undecided + 1 if self._pairer.undecided else 0
        if self._ticks_undecided >= _PATIENCE:
            self._emit(self._pairer.flush())

    def why_unpaired(self, topics: list[str]) -> str:
        stamps = [stamp for stamp, _ in self._latest]
        ages = [(arrival - stamp) / 1e9 for stamp, arrival in self._latest]
        delay, gap = abs(ages[DEPTH] - ages[COLOR]), self._pairer.nearest_gap
        if self.sync == "arrival":
            cause = f"they arrive {gap / 1e6:.0f} ms apart"
        elif 0 in stamps:
            topic = topics[stamps.index(0)]
            return f"the stamps on {topic} are zero, so images cannot pair: set sync to arrival"
        elif delay > _OTHER_CLOCK:
            return (
                f"colour and depth are stamped by clocks that differ by {delay:.0f} s: "
                "synchronise the clocks, or set sync to arrival"
            )
        elif delay > MAX_DELAY - 0.1:
            late, early = topics[:: -1 if ages[DEPTH] > ages[COLOR] else 1]
            return (
                f"{late} comes {delay:.1f} s later than {early}, and an image waits {MAX_DELAY} s "
                "for its partner: compress it, lower its rate or size, or synchronise the clocks"
            )
        else:
            cause = f"their stamps are {gap / 1e6:.3g} ms apart"
        if self.sync == "exact":
            cure = "Set sync to approximate"
        elif 2 * gap < self._pairer.period:
            cure = "Raise max_pair_gap"
        else:
            cure = "That is half a frame period or more: turn on the driver's synchronisation"
        return f"colour and depth do not pair: {cause}. {cure}"

    def _emit(self, pairs: list[tuple[Any, Any]]) -> None:
        for color, depth in pairs:
            self.pairs += 1
            self._ticks_undecided = 0
            self._on_pair(color, depth)
