"""`batch` and `dataset` on many short bags: their memory, and the gain from a second worker."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from rgbd_segmentation.evaluation.scenes import demo_room
from rgbd_segmentation.io.writer import BagWriter

from .common import print_table

_PERIOD = 100_000_000  # nanoseconds


def _record(folder: Path, count: int, frames: int) -> list[Path]:
    """Copies of one rendered clip, at 640x480."""
    with BagWriter(folder / "clip") as writer:
        for number in range(frames):
            sample, stamp = demo_room(number / frames).shoot(seed=number), (number + 1) * _PERIOD
            assert sample.depth is not None and sample.camera
            writer.write_frame(sample.color, sample.depth, sample.camera, (stamp, stamp))
    return [shutil.copytree(folder / "clip", folder / f"bag{n:03d}") for n in range(count)]


def _run(command: str, bags: list[Path], options: list[str]) -> tuple[float, int]:
    """Seconds, and the peak of all its processes' resident memory in MB."""
    with tempfile.TemporaryDirectory() as output:
        words = [sys.executable, "-m", "rgbd_segmentation", command, *bags, "-o", output, *options]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.2)
        if process.returncode:
            raise SystemExit(f"{command} ended with status {process.returncode}")
        return time.perf_counter() - start, peak >> 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", choices=("batch", "dataset"), default="batch")
    parser.add_argument("--bags", type=int, default=200)
    parser.add_argument("--frames", type=int, default=10, help="in each bag")
    options = parser.parse_args()
    routes = {"No workers": [], "`--jobs 1`": ["--jobs", "1"], "`--jobs 2`": ["--jobs", "2"]}
    with tempfile.TemporaryDirectory() as folder:
        bags = _record(Path(folder), options.bags, options.frames)
        few = bags[: max(len(bags) // 10, 2)]
        _run(options.command, bags[:1], [])  # compiles the kernels
        runs = {
            name: (_run(options.command, few, own), _run(options.command, bags, own))
            for name, own in routes.items()
        }
    single = runs["`--jobs 1`"][1][0]
    print_table(
        (f"`{options.command}`", f"MB, {len(few)} bags", f"MB, {len(bags)}", "Seconds", "Speed"),
        (
            (name, least, most, f"{seconds:.0f}", f"{single / seconds:.2f}x")
            for name, ((_, least), (seconds, most)) in runs.items()
        ),
    )


if __name__ == "__main__":
    main()
