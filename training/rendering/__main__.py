"""Renders labelled frames into a folder. A rerun goes on where the last one stopped."""

import argparse
from pathlib import Path

import cv2
from tqdm import trange

from .frames import VIEWS, Renderer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds rooms/ and objects/, for photographs")
    parser.add_argument("scans", type=Path, help="holds a folder for each scanned object")
    parser.add_argument("output", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--layouts", type=int, default=2000)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    options.output.mkdir(parents=True, exist_ok=True)
    renderer = Renderer.of(options.data, options.scans)
    for seed in trange(options.first, options.first + options.layouts, mininterval=10):
        paths = [options.output / f"{seed:06d}_{view}.npz" for view in range(VIEWS)]
        if not paths[-1].exists():
            for path, example in zip(paths, renderer.examples(seed), strict=True):
                example.save(path)


main()
