"""The losses of the image networks. Labels are (N, H, W) at the frame's size."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from .augmentation import Rng
from .scene_dataset import UNLABELLED

_BORDER_WEIGHT = 3.0
_PAIRS = 6000
_SMOOTHING = 30  # pixels added to both sides of F, so that an empty mask has a gradient
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def border_loss(logits: Tensor, labels: np.ndarray) -> Tensor:
    least, most = (np.stack([f(own, _CROSS) for own in labels]) for f in (cv2.erode, cv2.dilate))
    border, known = torch.tensor(least != most), torch.tensor((least > 0) & (least != UNLABELLED))
    return cross_entropy(logits[:, 0], border.float(), known * (1 + (_BORDER_WEIGHT - 1) * border))


def embedding_loss(embedding: Tensor, labels: np.ndarray, rng: Rng) -> Tensor:
    """Logistic loss on the distance between pixels, near and far, of one region or of two."""
    blocks = labels[:, ::2, ::2]
    firsts = rng.integers(0, blocks.shape[1:], (_PAIRS, 2))
    offsets = rng.normal(size=(_PAIRS, 2)) * np.exp(rng.uniform(0.7, 3.7, (_PAIRS, 1)))
    seconds = np.clip(firsts + np.rint(offsets).astype(int), 0, np.array(blocks.shape[1:]) - 1)
    a, b = (blocks[:, *at.T] for at in (firsts, seconds))
    known = torch.tensor((np.minimum(a, b) > 0) & (np.maximum(a, b) != UNLABELLED))
    square = (embedding[..., *firsts.T] - embedding[..., *seconds.T]).square().sum(1)
    return cross_entropy(2 * (square + 0.01).sqrt() - 4, torch.tensor(a != b).float(), known)


def mask_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, plus one minus a soft F."""
    chance = logits[:, 0].sigmoid()
    shared, total = (chance * target).sum((1, 2)), (chance + target).sum((1, 2))
    f = (2 * shared + _SMOOTHING) / (total + _SMOOTHING)
    return 2 * cross_entropy(logits[:, 0], target) + 1 - f.mean()
