"""Trains the scene model's second half: the network that scores contours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.special import xlogy

from rgbd_segmentation.core.labels import overlaps
from rgbd_segmentation.models.network import Network
from rgbd_segmentation.scene.learned.evidence import COLUMNS, KINDS
from rgbd_segmentation.scene.learned.graph import Graph, pooled_rows
from rgbd_segmentation.scene.learned.merging import Scorer, merge_rounds, round_count
from rgbd_segmentation.scene.learned.method import over_segment

from .augmentation import Example, Rng
from .export import export
from .loop import fit
from .losses import cross_entropy
from .networks import Perceptron
from .scene_dataset import UNLABELLED

_HIDDEN = (64, 32)
_BATCH = 512
_STEPS = (1500, 3000, 12000)  # for each generation; each learns from the merges of those before
_ROWS_A_FRAME = 700
_STAKE_POWER = 0.7  # at 1 the loss is VoI itself; less keeps small objects in mind


@dataclass
class LabelledGraph:
    """A frame's graph, and how many pixels of each true region each superpixel holds."""

    graph: Graph
    truth: np.ndarray

    @classmethod
    def of(cls, example: Example, borders: Network) -> "LabelledGraph":
        parts, graph = over_segment(example.frame(), borders)
        labels = np.where(example.labels == UNLABELLED, 0, example.labels)
        numbers = np.cumsum(np.bincount(labels.ravel()) > 0) - (labels.min() == 0)
        return cls(graph, overlaps(parts, numbers[labels])[:, 1:].astype(float))


def train_merges(graphs: Sequence[LabelledGraph], rng: Rng, without: Sequence[str] = ()) -> Network:
    """`without` names kinds of evidence to leave out."""
    score: Scorer = _border_map_alone
    decisions, hidden = [], [column for kind in without for column in KINDS[kind]]
    for generation, steps in enumerate(_STEPS):
        share = graphs if generation else graphs[::4]
        decisions += [_decisions(labelled, score, rng) for labelled in share if labelled.truth.size]
        rows, good = (torch.tensor(np.concatenate(part)) for part in zip(*decisions, strict=True))
        network = Perceptron(rows, _HIDDEN, "merge", hidden)
        fit(network, partial(_batch_loss, network, rows, good, rng), steps, rng, rate=4e-3)
        score = partial(_logits, network)
    return export(network, "evidence", (_BATCH, COLUMNS))


def _decisions(labelled: LabelledGraph, score: Scorer, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Contours met while merging, drawn by what is at stake, and whether merging lowers VoI."""
    truth, rows, gains = labelled.truth, [], []
    for step in merge_rounds(labelled.graph, score, round_count(0.3)):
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


def _batch_loss(
    network: Perceptron, rows: torch.Tensor, good: torch.Tensor, rng: Rng
) -> torch.Tensor:
    batch = rng.integers(len(rows), size=_BATCH)
    return cross_entropy(network(rows[batch])["merge"][:, 0], good[batch].float())


def _logits(network: Perceptron, rows: np.ndarray) -> np.ndarray:
    return network(torch.from_numpy(rows))["merge"][:, 0].detach().numpy()


def _border_map_alone(rows: np.ndarray) -> np.ndarray:
    """Where training starts: a contour is as likely to go as the border map is faint along it."""
    return 6 - 10 * rows[:, KINDS["border map"][0]]
