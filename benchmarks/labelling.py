"""The labels of `dataset`, with and without `--refine`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rgbd_segmentation.evaluation.panoptic import Matches, object_scores
from rgbd_segmentation.io.coco import read_coco
from rgbd_segmentation.io.folders import read_folder

from .common import parser_for, print_table


def _cells(frames: Path, options: list[str]) -> Iterator[str]:
    """It scores what the command wrote."""
    truths: list[Any] = read_folder(frames)
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "rgbd_segmentation", "dataset", str(frames), "-o", output]
        command += ["--no-sequence", "--min-change", "0", *options]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = (time.perf_counter() - start) / len(truths)
        written: Iterator[Any] = read_coco(Path(output))
        pairs = zip(written, truths, strict=True)
        scores = object_scores(Matches.of(own.labels - 1, truth.labels) for own, truth in pairs)
    yield from (f"{scores['pq']:.3f}", f"{scores['found']:.0%}", f"{seconds:.1f}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--frames", default="desks/val", help="a folder under the data's")
    options = parser.parse_args()
    routes = {"`dataset`": [], "`dataset --refine`": ["--refine"]}
    rows = [(name, *_cells(options.data / options.frames, own)) for name, own in routes.items()]
    print_table((f"`{options.frames}`", "PQ", "Found", "Seconds a frame, with the start"), rows)


if __name__ == "__main__":
    main()
