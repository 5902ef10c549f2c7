"""What the image networks should say, and their losses."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, smooth_l1_loss

from ..scene.learned.graph import LEAST_SPREAD, USUAL_RADIUS
from .augmentation import Rng
from .examples import Example
from .kinds import Kind
from .scene_dataset import UNLABELLED

_BORDER_WEIGHT, _OTHER_VOTES = np.float32(3), 0.08
_STEPS = 32  # of a weight, as a byte holds it
_PAIRS = 2500
_USUAL_OBJECT = 1500  # pixels; those of a smaller object count for more
_SMOOTHING = 30  # pixels added to both sides of F, so that an empty mask has a gradient
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def scene_targets(example: Example, rng: Rng) -> dict[str, np.ndarray]:
    labels, kinds = example.labels, np.where(example.labels > 0, example.kinds, Kind.UNKNOWN)
    objects = kinds == Kind.OBJECT
    sizes = np.bincount(labels.ravel()).astype(np.float32).take(labels)
    emphasis = 1 + objects * np.minimum(np.sqrt(_USUAL_OBJECT / sizes), 2.5) * (sizes > 25)
    around = cv2.dilate(emphasis.astype(np.float32), np.ones((5, 5), np.uint8))
    least, most = cv2.erode(labels, _CROSS), cv2.dilate(labels, _CROSS)
    border = least != most
    known = (least > 0) & (least != UNLABELLED)
    weights = {
        "border_weight": known * np.sqrt(around) * (1 + (_BORDER_WEIGHT - 1) * border),
        "objectness_weight": (kinds != Kind.UNKNOWN) * around,
    }
    return {
        "border": border,
        "objectness": objects,
        **{name: cv2.convertScaleAbs(weight, None, _STEPS) for name, weight in weights.items()},
        "kinds": np.minimum(kinds[2::4, 2::4], Kind.OBJECT).astype(np.uint8),
        **_votes(labels, objects, emphasis),
        **_pairs(labels[::2, ::2], emphasis[::2, ::2] ** 1.5, rng),
    }


def _votes(labels: np.ndarray, objects: np.ndarray, emphasis: np.ndarray) -> dict[str, np.ndarray]:
    """From each 4x4 cell, the way to its region's centre in radii, and the log of that radius."""
    _, sampled = np.unique(labels[::2, ::2], return_inverse=True)
    places = 2 * np.indices(sampled.shape)[::-1] + 0.5
    count, x, y, square = (
        np.bincount(sampled.ravel(), values.ravel())
        for values in (np.ones(sampled.shape), *places, np.square(places).sum(axis=0))
    )
    x, y = x / count, y / count
    radii = np.sqrt(square / count - x * x - y * y + LEAST_SPREAD)
    # A thin object that crosses a cell has that cell's vote.
    top, left = np.indices(labels[::4, ::4].shape) * 2
    choices = [(top + down, left + across) for down in (1, 0) for across in (1, 0)]
    thing = np.stack([objects[::2, ::2][at] for at in choices])
    rows, columns = (np.choose(thing.argmax(axis=0), own) for own in zip(*choices, strict=True))
    region, own = sampled[rows, columns], labels[2 * rows, 2 * columns]
    centres = 4 * np.indices(region.shape)[::-1] + 1.5
    offsets = (np.stack([x[region], y[region]]) - centres) / radii[region]
    weight = np.where(thing.any(axis=0), emphasis[2 * rows, 2 * columns], _OTHER_VOTES)
    return {
        "votes": np.stack([*offsets, np.log(radii / USUAL_RADIUS)[region]], dtype="f4"),
        "vote_weight": (weight * (own > 0) * (own != UNLABELLED)).astype("f4"),
    }


def _pairs(labels: np.ndarray, odds: np.ndarray, rng: Rng) -> dict[str, np.ndarray]:
    """Pairs of pixels at many distances, and whether they lie in different regions."""
    totals = np.cumsum(odds, dtype=float)
    first = np.searchsorted(totals, (np.arange(_PAIRS) + rng.random()) * totals[-1] / _PAIRS)
    offsets = rng.normal(size=(2, _PAIRS)) * np.exp(rng.uniform(0.7, 3.4, _PAIRS))
    places = np.unravel_index(first, labels.shape) + np.rint(offsets).astype(int)
    second = np.ravel_multi_index(tuple(places), labels.shape, mode="clip")
    ends = labels.take([first, second])
    known = (ends.min(axis=0) > 0) & (ends.min(axis=0) != UNLABELLED)
    return {"pairs": np.append(first, second), "apart": ends[0] != ends[1], "pair_weight": known}


def scene_loss(outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> Tensor:
    border, objectness = (
        binary_cross_entropy_with_logits(
            outputs[name][:, 0], batch[name].float(), batch[f"{name}_weight"] / _STEPS
        )
        for name in ("border", "objectness")
    )
    blocks = outputs["embedding"].flatten(2).transpose(1, 2)
    ends = blocks.gather(1, batch["pairs"][..., None].expand(-1, -1, blocks.shape[2]))
    distances = torch.sqrt(torch.sub(*ends.chunk(2, dim=1)).square().sum(dim=2) + 0.01)
    pairs = binary_cross_entropy_with_logits(
        2 * distances - 4, batch["apart"].float(), batch["pair_weight"].float()
    )
    kinds = cross_entropy(
        outputs["kinds"], batch["kinds"].long(), ignore_index=Kind.OBJECT, reduction="none"
    )
    misses = smooth_l1_loss(outputs["votes"], batch["votes"], reduction="none", beta=0.1)
    votes = (misses.sum(dim=1) * batch["vote_weight"]).mean()
    return border + 0.6 * objectness + 0.8 * pairs + 0.2 * kinds.mean() + 0.3 * votes


def mask_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, plus one minus a soft F."""
    chance = logits[:, 0].sigmoid()
    shared, total = (chance * target).sum((1, 2)), (chance + target).sum((1, 2))
    f = (2 * shared + _SMOOTHING) / (total + _SMOOTHING)
    return 2 * binary_cross_entropy_with_logits(logits[:, 0], target) + 1 - f.mean()
