"""Trains the two networks that turn regions into objects: their links, and their scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rgbd_segmentation.models.network import Network
from rgbd_segmentation.scene.learned import detection, links
from rgbd_segmentation.scene.learned.graph import SIZE, pooled_rows
from rgbd_segmentation.scene.learned.merging import Scorer, merged_groups
from rgbd_segmentation.scene.learned.method import OBJECT_ROUNDS, scorer
from rgbd_segmentation.training.augmentation import Rng
from rgbd_segmentation.training.export import export

from .merges import LabelledGraph, fitted_perceptron

_LINKS, _SCORES = ((48, 24), 2500), ((24, 12), 1500)  # hidden widths, and steps
_LEAST_OBJECT = 60  # pixels at 320x240; a smaller one is not held against a candidate

type Rows = tuple[np.ndarray, np.ndarray]


def train_detector(graphs: Sequence[LabelledGraph], merges: Network, rng: Rng) -> list[Network]:
    def trained(
        name: str, output: str, judged: list[Rows], plan: tuple[Sequence[int], int]
    ) -> Network:
        rows, good = (np.concatenate(part) for part in zip(*judged, strict=True))
        network = fitted_perceptron(rows, good, plan[0], output, plan[1], rng)
        return export(network, name, (5, rows.shape[1]))

    merged = [_merged(labelled, scorer(merges)) for labelled in graphs if labelled.truth.size]
    linker = trained("pairs", "link", list(map(_judged_pairs, merged)), _LINKS)
    judged = [_judged_candidates(labelled, scorer(linker)) for labelled in merged]
    return [linker, trained("traits", "score", judged, _SCORES)]


def _merged(labelled: LabelledGraph, score: Scorer) -> LabelledGraph:
    groups = merged_groups(labelled.graph, score, OBJECT_ROUNDS)
    truth = pooled_rows(labelled.truth, groups)
    return replace(labelled, graph=labelled.graph.merged(groups), truth=truth)


def _judged_pairs(labelled: LabelledGraph) -> Rows:
    """Each pair's evidence, and whether most of both pieces is one true region."""
    pairs, rows = links.piece_pairs(labelled.graph)
    known = (2 * labelled.truth.sum(axis=1) > labelled.graph.regions[:, SIZE])[pairs].all(axis=1)
    first, second = labelled.truth.argmax(axis=1)[pairs.T]
    return rows[known], (first == second)[known]


def _judged_candidates(labelled: LabelledGraph, score_links: Scorer) -> Rows:
    """The candidates' traits, and whether each matches a true object at an IoU over a half."""
    graph, true_sizes = labelled.graph, labelled.truth.sum(axis=0)
    candidate_of, traits = detection.candidates(graph, score_links, labelled.focal)
    known = ~labelled.objects | (true_sizes >= _LEAST_OBJECT)
    shared = pooled_rows(labelled.truth * known, candidate_of)[1:]
    sizes = shared.sum(axis=1, keepdims=True)
    real = (3 * shared * labelled.objects > sizes + true_sizes).any(axis=1)
    counted = 2 * sizes[:, 0] > np.bincount(candidate_of, graph.regions[:, SIZE])[1:]
    return traits[counted], real[counted]
