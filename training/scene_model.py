"""Rebuilds the scene model from folders of labelled frames."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.models.files import read_model, save_model
from rgbd_segmentation.networks.unet import Weights

from .borders import train_borders
from .merges import Lesson, train_merges
from .scene_examples import SceneExamples, labelled_examples, rendered_examples
from .variation import Rng

_SHAPE = (240, 320)


def scene_examples(folders: list[Path], renders: int, rng: Rng) -> SceneExamples:
    labelled = [labelled_examples(folder) for folder in folders]
    photos = [example.color for group in labelled for example in group[:: len(group) // 100 + 1]]
    return SceneExamples(labelled, rendered_examples(renders, photos, _SHAPE, rng), rng)


def lessons(examples: SceneExamples, borders: Weights, count: int) -> list[Lesson]:
    return [Lesson.of(examples.draw(_SHAPE), borders) for _ in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="with <id>_color, _depth and _labels")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=20000, help="for the border network")
    parser.add_argument("--renders", type=int, default=2400)
    parser.add_argument("--lessons", type=int, default=3000, help="frames for the merge network")
    parser.add_argument("--borders", type=Path, help="keep this model's border network")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if not options.borders:
        rng = np.random.default_rng(options.seed)
        examples = scene_examples(options.folders, options.renders, rng)
        borders = train_borders(examples, options.steps, rng)
        save_model(options.output, "scene", {k: v.astype(np.float16) for k, v in borders.items()})
    borders = read_model("scene", options.borders or options.output)
    rng = np.random.default_rng([options.seed, 1])
    examples = scene_examples(options.folders, options.renders // 4, rng)
    merges = train_merges(lessons(examples, borders, options.lessons), rng)
    save_model(
        options.output, "scene", {k: v.astype(np.float16) for k, v in borders.items()} | merges
    )


if __name__ == "__main__":
    main()
