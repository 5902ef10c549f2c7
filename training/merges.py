"""Trains the network that scores contours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.special import xlogy
from torch.nn.functional import binary_cross_entropy_with_logits

from rgbd_segmentation.core.labels import overlaps
from rgbd_segmentation.models.network import Network
from rgbd_segmentation.scene.learned.evidence import COLUMNS, KINDS
from rgbd_segmentation.scene.learned.graph import Graph, pooled_rows
from rgbd_segmentation.scene.learned.merging import Scorer, merge_rounds, round_count
from rgbd_segmentation.scene.learned.method import maps_of, over_segment
from rgbd_segmentation.training.augmentation import Rng
from rgbd_segmentation.training.examples import Example
from rgbd_segmentation.training.export import export
from rgbd_segmentation.training.kinds import Kind
from rgbd_segmentation.training.loop import Batch, Plan, fit
from rgbd_segmentation.training.networks import Perceptron
from rgbd_segmentation.training.scene_dataset import UNLABELLED

_HIDDEN = (64, 32)
_BATCH = 512
_STEPS = (1000, 2000, 8000)  # for each generation; each learns from the merges of those before
_ROWS_A_FRAME = 700
_USUAL_REGION = 8000  # pixels; those of a smaller object count for more
_STAKE_POWER = 0.7  # at 1 the loss is VoI itself; less keeps small objects in mind


@dataclass
class LabelledGraph:
    """A frame's graph, and how many pixels of each true region each superpixel holds.

    `objects` says which of the true regions are objects.
    """

    graph: Graph
    truth: np.ndarray
    objects: np.ndarray
    focal: float

    @classmethod
    def of(cls, example: Example, borders: Network) -> "LabelledGraph":
        parts, graph = over_segment(maps_of(example.frame(), borders))
        labels = np.where(example.labels == UNLABELLED, 0, example.labels)
        numbers = np.cumsum(np.bincount(labels.ravel()) > 0) - (labels.min() == 0)
        truth = overlaps(parts, numbers[labels])[:, 1:].astype(float)
        inside = np.bincount(
            numbers[labels][example.kinds == Kind.OBJECT], minlength=numbers[-1] + 1
        )
        return cls(graph, truth, 2 * inside[1:] > truth.sum(axis=0), example.camera.fx)


def train_merges(graphs: Sequence[LabelledGraph], rng: Rng, without: Sequence[str] = ()) -> Network:
    """`without` names kinds of evidence to leave out."""
    score: Scorer = _border_map_alone
    decisions, hidden = [], [column for kind in without for column in KINDS[kind]]
    for generation, steps in enumerate(_STEPS):
        share = graphs if generation else graphs[::4]
        decisions += [_decisions(labelled, score, rng) for labelled in share if labelled.truth.size]
        rows, good = (np.concatenate(part) for part in zip(*decisions, strict=True))
        network = fitted_perceptron(rows, good, _HIDDEN, "merge", steps, rng, hidden)
        score = partial(_logits, network)
    return export(network, "evidence", (_BATCH, COLUMNS))


def fitted_perceptron(
    rows: np.ndarray,
    good: np.ndarray,
    widths: Sequence[int],
    output: str,
    steps: int,
    rng: Rng,
    without: Sequence[int] = (),
) -> Perceptron:
    """A network whose `output` is the log odds that a row is `good`."""
    samples, targets = torch.tensor(rows), torch.tensor(good).float()
    network = Perceptron(samples, widths, output, without)

    def source(_: int) -> Iterator[Batch]:
        while True:
            chosen = torch.from_numpy(rng.integers(len(rows), size=_BATCH))
            yield {"rows": samples[chosen], "good": targets[chosen]}

    def loss_of(batch: Batch) -> torch.Tensor:
        return binary_cross_entropy_with_logits(network(batch["rows"])[output][:, 0], batch["good"])

    fit(network, loss_of, source, Plan(steps, rate=4e-3))
    return network


def _decisions(labelled: LabelledGraph, score: Scorer, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Contours met while merging, drawn by what is at stake, and whether merging lowers VoI."""
    sizes = np.maximum(labelled.truth.sum(axis=0), 1)
    emphasis = np.where(labelled.objects, np.clip(np.sqrt(_USUAL_REGION / sizes), 1, 6), 1)
    truth, rows, gains = labelled.truth * emphasis, [], []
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


def _logits(network: Perceptron, rows: np.ndarray) -> np.ndarray:
    return network(torch.from_numpy(rows))["merge"][:, 0].detach().numpy()


def _border_map_alone(rows: np.ndarray) -> np.ndarray:
    """Where training starts: a contour is as likely to go as the border map is faint along it."""
    return 6 - 10 * rows[:, KINDS["border map"][0]]
