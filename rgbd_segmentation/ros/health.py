"""What the node says about itself on /diagnostics."""

import threading
import time
from collections import Counter, defaultdict, deque
from statistics import fmean

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

_WINDOW = 3  # reports, which are a second apart


class Health:
    """Collects the worker's figures. `counts` are totals, from which it takes recent rates."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._totals: Counter[str] = Counter()
        self._samples: defaultdict[str, list[float]] = defaultdict(list)
        self._history: deque[tuple[float, dict[str, int]]] = deque(maxlen=_WINDOW + 1)
        self.last_error = ""

    def note(self, event: str, samples: dict[str, float] | None = None) -> None:
        with self._lock:
            self._totals[event] += 1
            for name, value in (samples or {}).items():
                self._samples[name].append(value)

    def advance(self, counts: dict[str, int]) -> dict[str, int] | None:
        """Adds a second's report. Returns the counts within the window, once that is full."""
        with self._lock:
            own = {name: self._totals[name] for name in ("answered", "carried", "bad", "unwanted")}
        self._history.append((time.monotonic(), counts | own))
        return self._recent() if len(self._history) > _WINDOW else None

    def status(self, trouble: str, age: float | None) -> DiagnosticStatus:
        """`age` is that of the images on arrival, in seconds."""
        (start, _), (end, totals) = self._history[0], self._history[-1]
        recent = self._recent()
        values = {
            f"{name} rate (Hz)": f"{recent[key] / max(end - start, 1e-3):.1f}"
            for name, key in (
                ("color input", "color"),
                ("depth input", "depth"),
                ("output", "answered"),
            )
        }
        values |= {
            "frames answered": str(totals["answered"]),
            "frames carried forward": str(totals["carried"]),
            "frames dropped": str(totals["dropped"]),
            "bad frames": str(totals["bad"]),
            "frames without tf": str(totals["unplaced"]),
            "unpaired images": str(totals["unpaired"]),
        }
        if age is not None:
            values["image age (ms)"] = f"{1000 * age:.1f}"
        with self._lock:
            values |= {name: f"{fmean(samples):.1f}" for name, samples in self._samples.items()}
            self._samples.clear()
        working = recent["answered"] or recent["unwanted"]
        if trouble or recent["bad"]:
            level = DiagnosticStatus.WARN if working else DiagnosticStatus.ERROR
            message = trouble or self.last_error
        else:
            idle = "no subscribers" if working else "starting"
            level, message = DiagnosticStatus.OK, "running" if recent["answered"] else idle
        pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
        return DiagnosticStatus(level=level, message=message, values=pairs)

    def _recent(self) -> dict[str, int]:
        first, last = self._history[0][1], self._history[-1][1]
        return {name: last[name] - first[name] for name in last}
