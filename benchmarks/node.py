"""The node at 30 Hz over DDS: frames answered, latency, memory and start-up."""

import tempfile
import time

import numpy as np

from rgbd_segmentation.io.folders import read_folder

from .common import parser_for, print_table
from .load import frame_messages, measure, running_node
from .scenes import resized


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--frames", type=int, default=20000, help="at 640x480")
    options = parser.parse_args()
    desk = read_folder(options.data / "sequences" / "desk")
    starts = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            start = time.perf_counter()
            with running_node({"NUMBA_CACHE_DIR": cache}) as node:
                starts += [
                    f"{time.perf_counter() - start:.1f}",
                    f"{node.memory_info().rss / 1e6:.0f}",
                ]
    print_table(("First start (s)", "MB", "Later start (s)", "MB"), [starts])

    def row(size: tuple[int, int], count: int) -> list[object]:
        run = measure([frame_messages(resized(sample, size)) for sample in desk], count, 30)
        early, late = run.megabytes[len(run.megabytes) // 10], run.megabytes[-1]
        return [
            "{}x{}".format(*size),
            count,
            f"{len(run.latencies) / count:.1%}",
            *(f"{value:.0f}" for value in (*np.percentile(run.latencies, (50, 95)), early, late)),
        ]

    titles = ("Size", "Frames", "Answered", "Median (ms)", "p95", "MB after a tenth", "At the end")
    sizes = ((640, 480), (1280, 720), (1920, 1080))
    print_table(titles, map(row, sizes, (options.frames, 600, 600)))


if __name__ == "__main__":
    main()
