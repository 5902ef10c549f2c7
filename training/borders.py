"""Trains the scene model's first half: a U-Net that marks borders and embeds pixels."""

from functools import partial

import cv2
import numpy as np

from rgbd_segmentation.core.compiled import kernel
from rgbd_segmentation.networks.unet import (
    FRAME_CHANNELS,
    OUTPUTS,
    Weights,
    frame_map,
    pixel_logits,
    sigmoid,
)

from .descent import Loss, cross_entropy, fit, new_unet, output_gradient
from .scene_examples import UNLABELLED, SceneExamples
from .variation import Rng

_WIDTHS = (16, 32, 48, 64, 64)
_WINDOW = (192, 256)
_BORDER_WEIGHT = 3.0
_PAIRS = 6000
_PAIR_WEIGHT = 0.5
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def train_borders(examples: SceneExamples, steps: int, rng: Rng) -> Weights:
    def draw() -> tuple[np.ndarray, Loss]:
        example = examples.draw(_WINDOW)
        return frame_map(example.frame()), partial(_loss, labels=example.labels, rng=rng)

    weights = new_unet(FRAME_CHANNELS, _WIDTHS, rng)
    fit(weights, draw, steps)
    return weights


def _loss(output: np.ndarray, labels: np.ndarray, rng: Rng) -> tuple[float, np.ndarray]:
    least, most = cv2.erode(labels, _CROSS), cv2.dilate(labels, _CROSS)
    border = (least != most).astype(np.float32)
    weight = (
        ((least > 0) & (least != UNLABELLED)) * (1 + (_BORDER_WEIGHT - 1) * border) / labels.size
    )
    logits = pixel_logits(output)
    gradient = output_gradient(output, weight * (sigmoid(logits) - border))

    blocks = np.pad(labels[::2, ::2], 1)
    firsts = rng.integers(0, blocks.shape, (_PAIRS, 2))
    offsets = rng.normal(size=(_PAIRS, 2)) * np.exp(rng.uniform(0.7, 3.7, (_PAIRS, 1)))
    seconds = np.clip(firsts + np.rint(offsets).astype(int), 0, np.array(blocks.shape) - 1)
    pair_loss = _pair_loss(output, blocks, firsts, seconds, gradient)
    return float((weight * cross_entropy(logits, border)).sum()) + pair_loss, gradient


@kernel
def _pair_loss(
    output: np.ndarray,
    labels: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Logistic loss on the embedding distance of pixel pairs. Adds its share to `gradient`."""
    total, weight = 0.0, _PAIR_WEIGHT / len(firsts)
    for pair in range(len(firsts)):
        a, b = (firsts[pair, 0], firsts[pair, 1]), (seconds[pair, 0], seconds[pair, 1])
        if min(labels[a], labels[b]) == 0 or max(labels[a], labels[b]) == UNLABELLED:
            continue
        square = 0.01
        for channel in range(4, OUTPUTS):
            square += (output[a][channel] - output[b][channel]) ** 2
        distance, apart = np.sqrt(square), labels[a] != labels[b]
        logit = 2 * distance - 4
        total += np.log1p(np.exp(-logit if apart else logit))
        slope = weight * (1 / (1 + np.exp(-logit)) - apart) * 2 / distance
        for channel in range(4, OUTPUTS):
            push = slope * (output[a][channel] - output[b][channel])
            gradient[a][channel] += push
            gradient[b][channel] -= push
    return total * weight
