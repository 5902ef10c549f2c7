"""Rebuilds the object model: a U-Net that gives the prior, with or without a hint."""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.models.files import save_model
from rgbd_segmentation.networks.unet import FRAME_CHANNELS, Weights, pixel_logits, sigmoid
from rgbd_segmentation.objects.hints import HINT_CHANNELS, VIEW, hinted_map

from .descent import Loss, cross_entropy, fit, new_unet, output_gradient
from .object_examples import ObjectExamples, labelled_frames, masked_targets
from .variation import Rng

_WIDTHS = (16, 32, 64, 80, 96)
_SMOOTHING = 30  # pixels added to both sides of F, so that an empty mask has a gradient


def train_prior(examples: ObjectExamples, steps: int, rng: Rng) -> Weights:
    def draw() -> tuple[np.ndarray, Loss]:
        example, hint = examples.draw()
        target = cv2.resize(example.labels.astype(np.float32), VIEW[::-1])
        return hinted_map(example.frame(), hint), partial(_loss, target=target)

    weights = new_unet(FRAME_CHANNELS + HINT_CHANNELS, _WIDTHS, rng)
    fit(weights, draw, steps)
    return weights


def _loss(output: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
    """Cross-entropy, plus one minus a soft F."""
    logits = pixel_logits(output)
    chance = sigmoid(logits)
    total = chance.sum() + target.sum() + _SMOOTHING
    f = (2 * (chance * target).sum() + _SMOOTHING) / total
    gradient = 2 * (chance - target) / target.size + (f - 2 * target) / total * chance * (
        1 - chance
    )
    loss = 2 * cross_entropy(logits, target).mean() + 1 - f
    return float(loss), output_gradient(output, gradient)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=Path, required=True, help="frames with masks")
    parser.add_argument("--tables", type=Path, required=True, help="labels, where 1 is the table")
    parser.add_argument("--rooms", type=Path, required=True, help="frames with labels")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=32000)
    parser.add_argument("--renders", type=int, default=1600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(options.seed)
    tables, rooms = labelled_frames(options.tables), labelled_frames(options.rooms)
    examples = ObjectExamples(masked_targets(options.objects), tables, rooms, options.renders, rng)
    weights = train_prior(examples, options.steps, rng)
    save_model(options.output, "object", {k: v.astype(np.float16) for k, v in weights.items()})


if __name__ == "__main__":
    main()
