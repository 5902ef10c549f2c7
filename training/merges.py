"""Trains the scene model's second half: the network that scores contours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from rgbd_segmentation.networks.unet import Weights, sigmoid
from rgbd_segmentation.scene.evidence import COLUMNS, KINDS
from rgbd_segmentation.scene.graph import Graph, pooled_rows
from rgbd_segmentation.scene.learned import over_segment
from rgbd_segmentation.scene.merging import merge_rounds, round_count
from rgbd_segmentation.scene.regions import overlaps

from .descent import Optimiser
from .scene_examples import UNLABELLED
from .variation import Example, Rng

_HIDDEN = (64, 32)
_BATCH = 512
_STEPS = (1500, 3000, 12000)  # for each generation; each learns from the merges of those before
_ROWS_A_FRAME = 700
_STAKE_POWER = 0.7  # at 1 the loss is VoI itself; less keeps small objects in mind


@dataclass
class Lesson:
    """A frame's graph, and how many pixels of each true region each superpixel holds."""

    graph: Graph
    truth: np.ndarray

    @classmethod
    def of(cls, example: Example, borders: Weights) -> "Lesson":
        parts, graph = over_segment(example.frame(), borders)
        labels = np.where(example.labels == UNLABELLED, 0, example.labels)
        numbers = np.cumsum(np.bincount(labels.ravel()) > 0) - (labels.min() == 0)
        return cls(graph, overlaps(parts, numbers[labels])[:, 1:].astype(float))


def train_merges(lessons: Sequence[Lesson], rng: Rng, without: Sequence[str] = ()) -> Weights:
    """`without` names kinds of evidence to leave out."""
    weights = _border_map_alone()
    kept = np.ones(COLUMNS, np.float32)
    for kind in without:
        kept[KINDS[kind]] = 0
    decisions = []
    for generation, steps in enumerate(_STEPS):
        share = lessons if generation else lessons[::4]
        decisions += [_decisions(lesson, weights, rng) for lesson in share if lesson.truth.size]
        rows, good = map(np.concatenate, zip(*decisions, strict=True))
        weights = _fit(rows, good, kept, steps, rng)
    return weights


def _decisions(lesson: Lesson, weights: Weights, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Contours met while merging, drawn by what is at stake, and whether merging lowers VoI."""
    truth, rows, gains = lesson.truth, [], []
    for step in merge_rounds(lesson.graph, weights, round_count(0.3)):
        first, second = truth[step.graph.ends[:, 0]], truth[step.graph.ends[:, 1]]
        gains.append(2 * _mixing(first, second).sum(axis=1) - _mixing(first.sum(1), second.sum(1)))
        rows.append(step.evidence)
        truth = pooled_rows(truth, step.region_of)
    gain = np.concatenate([np.zeros(0), *gains])
    stakes = abs(gain) ** _STAKE_POWER
    if not stakes.any():
        return np.zeros((0, COLUMNS), np.float32), np.zeros(0, bool)
    drawn = rng.choice(len(gain), _ROWS_A_FRAME, p=stakes / stakes.sum())
    return np.concatenate(rows)[drawn], gain[drawn] > 0


def _mixing(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The entropy, times the pixel count, that is lost when two counts become one."""
    result, both = np.zeros_like(first), (first > 0) & (second > 0)
    a, b = first[both], second[both]
    result[both] = xlogy(a + b, a + b) - xlogy(a, a) - xlogy(b, b)
    return result


def _fit(rows: np.ndarray, good: np.ndarray, kept: np.ndarray, steps: int, rng: Rng) -> Weights:
    centre, scale = rows.mean(axis=0), kept / (rows.std(axis=0) + 1e-6)
    weights = _layers(rng)
    names, optimiser = ("merge0", "merge1", "merge_head"), Optimiser(weights)
    for step in range(steps):
        batch = rng.integers(len(rows), size=_BATCH)
        values = [(rows[batch] - centre) * scale]
        for name in names:
            value = values[-1] @ weights[name] + weights[f"{name}_bias"]
            values.append(value if name == names[-1] else np.maximum(value, 0))
        gradient, gradients = sigmoid(values.pop()) - good[batch, None], {}
        for name in reversed(names):
            below = values.pop()
            gradients[name], gradients[f"{name}_bias"] = below.T @ gradient, gradient.sum(axis=0)
            gradient = (gradient @ weights[name].T) * (below > 0)
        optimiser.step(gradients, 4e-3 * (1 - step / steps))
    weights["merge0"] *= scale[:, None]
    weights["merge0_bias"] -= centre @ weights["merge0"]
    return weights


def _layers(rng: Rng) -> Weights:
    weights, sizes = {}, (COLUMNS, *_HIDDEN, 1)
    for name, before, after in zip(
        ("merge0", "merge1", "merge_head"), sizes, sizes[1:], strict=False
    ):
        weights[name] = rng.normal(0, before**-0.5, (before, after)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(after, np.float32)
    return weights


def _border_map_alone() -> Weights:
    """Where training starts: a contour is as likely to go as the border map is faint along it."""
    weights = {name: 0 * array for name, array in _layers(np.random.default_rng(0)).items()}
    weights["merge0"][KINDS["border map"][0], 0] = weights["merge1"][0, 0] = 1
    weights["merge_head"][0], weights["merge_head_bias"][0] = -10, 6
    return weights
