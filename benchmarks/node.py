"""The node over DDS: frames answered, latency, memory and start-up."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.io.folders import read_folder

from .common import parser_for, print_table, resized
from .load import frame_messages, measure, running_node

_ALWAYS, _VGA = ("labels", "object/mask"), (640, 480)
_PROMPT = 35  # milliseconds
# The size, the rate, and what is subscribed beside labels and mask.
_LOADS = (
    (_VGA, 30, ()),
    (_VGA, 30, ("objects/detections",)),
    (_VGA, 60, ()),
    ((1280, 720), 30, ()),
    ((1920, 1080), 30, ()),
    (_VGA, 30, ("cloud",)),
    (_VGA, 30, ("markers",)),
    (_VGA, 30, ("objects/markers",)),
)


def _rates(desk: Sequence[Sample], checkouts: list[Path], seconds: float) -> Iterator[list[object]]:
    for size, rate, more in _LOADS:
        frames = [frame_messages(resized(sample, size)) for sample in desk]
        for checkout in checkouts:
            run = measure(frames, round(seconds * rate), rate, _ALWAYS + more, checkout=checkout)
            absent = "" if set(more) <= set(run.outputs) else " (absent)"
            delays = (
                np.percentile(run.latencies, (50, 95, 99)) if run.latencies.size else [np.nan] * 3
            )
            memory = run.megabytes[len(run.megabytes) // 10], run.megabytes[-1]
            yield [
                "{}x{} at {} Hz".format(*size, rate) + "".join(f", `{n}`{absent}" for n in more),
                checkout.resolve().name,
                f"{len(run.latencies) / run.sent:.1%}",
                f"{(run.latencies <= _PROMPT).sum() / run.sent:.1%}",
                f"{run.carried:.0%}",
                *(f"{value:.0f}" for value in (*delays, run.cpu, *memory)),
            ]


def _starts(checkout: Path) -> list[str]:
    row = [checkout.resolve().name]
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            start = time.perf_counter()
            with running_node({"NUMBA_CACHE_DIR": cache}, checkout) as node:
                row += [f"{time.perf_counter() - start:.1f}", f"{node.memory_info().rss / 1e6:.0f}"]
    return row


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=float, default=6, help="of each row")
    parser.add_argument("--checkouts", type=Path, nargs="+", default=[Path()], help="to take turns")
    parser.add_argument("--starts", action="store_true", help="time the start-up instead")
    options = parser.parse_args()
    if options.starts:
        titles = ["Checkout", "First start (s)", "MB", "Later start (s)", "MB"]
        return print_table(titles, map(_starts, options.checkouts))
    desk = read_folder(options.data / "sequences" / "desk")
    titles = ["Input", "Checkout", "Answered", f"Within {_PROMPT} ms", "Carried", "Median (ms)"]
    titles += ["p95", "p99", "CPU (ms a frame)", "MB after a tenth", "At the end"]
    return print_table(titles, _rates(desk, options.checkouts, options.seconds))


if __name__ == "__main__":
    main()
