"""Arguments, side-by-side timing, and tables."""

import argparse
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rgbd_segmentation.core.sample import Sample

Method = Callable[[Sample], np.ndarray]


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds rooms/, tables/, objects/ and sequences/")
    return parser


def ours(function: Callable[..., np.ndarray], **settings: Any) -> Method:
    return lambda sample: function(sample.color, sample.depth, sample.camera, **settings)


def resized(sample: Any, size: tuple[int, int]) -> Sample:
    """The frame at (width, height), cropped first if its proportions differ."""
    rows = round(sample.color.shape[1] * size[1] / size[0])
    top, scale = (len(sample.color) - rows) // 2, size[0] / sample.color.shape[1]
    part, nearest = slice(top, top + rows), cv2.INTER_NEAREST_EXACT
    depth, labels = (
        None if image is None else cv2.resize(image[part], size, interpolation=nearest)
        for image in (sample.depth, sample.labels)
    )
    camera = sample.camera.moved(0, top, scale, scale).fitted(size[::-1])
    return Sample(sample.name, cv2.resize(sample.color[part], size), depth, camera, labels)


def milliseconds[Item](
    methods: Mapping[str, Callable[[Item], object]], items: Sequence[Item], block: int = 10
) -> dict[str, float]:
    """Each method's median time. They take turns, so that a busy spell slows them all."""
    times: dict[str, list[float]] = {name: [] for name in methods}
    for method in methods.values():
        method(items[0])
    for first in range(0, len(items), block):
        for name, method in methods.items():
            for item in items[first : first + block]:
                start = time.perf_counter()
                method(item)
                times[name].append(1000 * (time.perf_counter() - start))
    return {name: float(np.median(values)) for name, values in times.items()}


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown. Scores have three decimals; give other numbers as text."""
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
