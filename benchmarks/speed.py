"""Every feature through the library, the node and the commands, at three sizes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.io.folders import read_folder
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.io.writer import BagWriter
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.ros.runtime import is_installed

from .common import milliseconds, ours, parser_for, print_table, resized
from .load import frame_messages, measure

_SIZES = ((320, 240), (640, 480), (1920, 1080))
_STAMPED = [
    name for name in OUTPUTS if name != "object/state" and is_installed(OUTPUTS[name].typename)
]
_COMPRESSED = dict(image_transport="compressed", depth_image_transport="compressedDepth")
Times = Iterator[tuple[str, float]]


def _library(samples: Sequence[Sample]) -> Times:
    height, width = samples[0].color.shape[:2]
    box, point = (width // 3, height // 3, width // 3, height // 3), (width / 2, height / 2)
    methods: dict[str, Callable[[Sample], object]] = {
        "`segment`": ours(rs.segment),
        "`segment`, `paper`": ours(rs.segment, preset="paper"),
        "`extract_object`": ours(rs.extract_object),
        "`extract_object`, box": ours(rs.extract_object, box=box),
        "`extract_object`, point": ours(rs.extract_object, point=point),
        "`extract_object`, `paper`": ours(rs.extract_object, preset="paper"),
        "`find_objects`": ours(rs.find_objects),  # type: ignore[arg-type]
        "`estimate_depth`": lambda s: rs.estimate_depth(s.color),
        "`Pipeline.process`": ours(rs.Pipeline().process),  # type: ignore[arg-type]
    }
    yield from milliseconds(methods, samples).items()


def _node(samples: Sequence[Sample]) -> Times:
    cases: dict[str, dict[str, Any]] = {
        "labels and mask": {},
        "`paper`": dict(preset="paper"),
        "JPEG and `compressedDepth`": _COMPRESSED,
        "`estimate_depth`": dict(estimate_depth=True),
        **{f"`~/{name}` alone": dict(outputs=[name]) for name in _STAMPED},
    }
    raw, packed = ([frame_messages(s, compressed=c) for s in samples[:20]] for c in (False, True))
    for name, case in cases.items():
        frames, period = packed if case is _COMPRESSED else raw, 66.0
        # A frame that waits for the one before it would count that one's time too.
        while (latency := np.median(measure(frames, 20, 1000 / period, **case).latencies)) > period:
            period = 1.2 * latency
        yield f"Node: {name}", float(latency)


def _command(*words: object) -> tuple[float, float]:
    """Milliseconds, and the peak of megabytes."""
    command, start = [sys.executable, "-m", "rgbd_segmentation", *map(str, words)], time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        # The kernel's figure for a child counts what its parent held, so this one is polled.
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
        peak = int(status.split()[0]) if status else peak
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return 1000 * (time.monotonic() - start), peak * 1024 / 1e6


def _write_bag(path: Path, samples: Sequence[Any], count: int) -> Path:
    there_and_back = [*samples, *samples[-2:0:-1]]
    with BagWriter(path) as writer:
        for number in range(count):
            s, stamp = there_and_back[number % len(there_and_back)], 10**9 + number * 33_333_333
            writer.write_frame(s.color, s.depth, s.camera, (stamp, stamp))
    return path


def _commands(samples: Sequence[Any]) -> Times:
    """Each further frame's time: a long input's less a short one's."""
    with tempfile.TemporaryDirectory() as name:
        folder, counts = Path(name), (6, len(samples))
        for count in counts:
            _write_bag(folder / f"bag{count}", samples, count)
            os.mkdir(files := folder / f"files{count}")
            for s in samples[:count]:
                labels = rs.segment(s.color, s.depth, s.camera)
                for role, image in (("color", s.color), ("depth", s.depth), ("labels", labels)):
                    write_png(files / f"{s.name}_{role}.png", image)
        out = (folder / "out", "--overwrite")
        cases = {
            "bag": ("bag", *out),
            "bag --preset paper": ("bag", *out, "--preset", "paper"),
            "bag --outputs all": ("bag", *out, "--outputs", "all"),
            "bag --png": ("bag", *out, "--png", folder / "png"),
            "bag --video": ("bag", *out, "--video", folder / "video.mp4"),
            "images": ("files", "-o", folder / "pictures", "--overwrite"),
            "evaluate": ("files",),
            "train-depth": ("bag", folder / "depth.onnx", "--overwrite"),
        }
        for preset in ("default", "paper"):  # so that nothing below waits for the compiler
            _command("bag", f"{folder}/bag{counts[0]}", *out, "--preset", preset)
        for title, (source, *rest) in cases.items():
            short, long = (
                _command(title.split()[0], f"{folder}/{source}{n}", *rest) for n in counts
            )
            yield f"`{title}`, a frame", (long[0] - short[0]) / (counts[1] - counts[0])
        pair = (files / f"{samples[0].name}_{role}.png" for role in ("color", "depth"))
        yield "`images`, one pair with start-up", _command("images", *pair, *cases["images"][1:])[0]
        yield "`--help`", _command("--help")[0]


def main() -> None:
    parts = {"library": _library, "node": _node, "commands": _commands}
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*parts, "long"], default=[*parts, "long"])
    options = parser.parse_args()
    desk = read_folder(options.data / "sequences" / "desk")
    sized = [[resized(sample, size) for sample in desk] for size in _SIZES]
    for part in (part for name, part in parts.items() if name in options.only):
        columns = [dict(part(samples)) for samples in sized]
        print_table(
            ("Milliseconds", *("{}x{}".format(*size) for size in _SIZES)),
            ((name, *(f"{column[name]:.0f}" for column in columns)) for name in columns[0]),
        )
    if "long" in options.only:
        rows = []
        for count in (300, 3000):
            with tempfile.TemporaryDirectory() as folder:
                bag = _write_bag(Path(folder, "in"), desk, count)
                _command("bag", _write_bag(Path(folder, "first"), desk, 1), Path(folder, "warm"))
                spent, megabytes = _command("bag", bag, Path(folder, "out"))
            rows.append((count, f"{1000 * count / spent:.0f}", f"{megabytes:.0f}"))
        print_table(("Frames in the bag", "Frames a second, with start-up", "Peak MB"), rows)


if __name__ == "__main__":
    main()
