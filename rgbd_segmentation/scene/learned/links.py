"""Which regions are pieces of one object, such as the two ends of a box behind a bottle."""

import numpy as np

from ...core.labels import components
from . import evidence
from . import graph as g
from .merging import Scorer

COLUMNS = evidence.COLUMNS + 7
LEAST_OBJECTNESS = 0.35
_LEAST_PIECE = 12  # pixels at 320x240
_REACH, _GAP = 1.6, 12  # times the sum of two pieces' radii; pixels more
_UNSEEN = 1e-3  # the length of the contour between pieces that do not touch


def linked(graph: g.Graph, score: Scorer) -> np.ndarray:
    """Each region's group, once the likely pairs are joined."""
    pairs, rows = piece_pairs(graph)
    return components(len(graph.regions), pairs[score(rows) > 0] if len(pairs) else pairs)


def piece_pairs(graph: g.Graph) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) pieces of objects that are near each other, and (N, COLUMNS) of evidence on each."""
    sizes, count = graph.regions[:, g.SIZE], len(graph.regions)
    means = graph.regions / sizes[:, None]
    pieces = np.flatnonzero((means[:, g.OBJECTNESS] > LEAST_OBJECTNESS) & (sizes >= _LEAST_PIECE))
    x, y, square = means[:, g.PLACE : g.PLACE + 3].T
    radii = np.sqrt(2 * np.maximum(square - x * x - y * y, 1))
    a, b = (pieces[side] for side in np.triu_indices(len(pieces), 1))
    distances = np.hypot(x[a] - x[b], y[a] - y[b])
    near = distances < _REACH * (radii[a] + radii[b]) + _GAP
    a, b, distances = a[near], b[near], distances[near]

    contour_of = np.full((count, count), -1, np.int32)
    contour_of[*graph.ends.T] = np.arange(len(graph.ends))
    pairs, own = np.column_stack([a, b]).astype(np.int32), contour_of[a, b]
    touching = own >= 0
    own[~touching] = len(graph.ends) + np.arange(np.count_nonzero(~touching))
    unseen = np.zeros((np.count_nonzero(~touching), g.CONTOUR_COLUMNS), np.float32)
    unseen[:, g.LENGTH] = _UNSEEN
    ends, contours = np.vstack([graph.ends, pairs[~touching]]), np.vstack([graph.contours, unseen])
    rows = evidence.evidence(g.Graph(graph.regions, ends, contours))[own]

    # What touches both pieces, and is nearer than they are, may hide their join.
    contacts = np.zeros((count, count), np.float32)
    contacts[*graph.ends.T] = contacts[*graph.ends.T[::-1]] = graph.contours[:, g.LENGTH]
    contacts = np.sqrt(contacts / (contacts.sum(axis=1, keepdims=True) + 1))
    nearness = means[:, g.NEARNESS].astype(np.float32)
    fronts = contacts * (0.5 + 0.5 * np.tanh(20 * (nearness - nearness[:, None])))
    things = means[:, g.OBJECTNESS].astype(np.float32)
    further = [
        touching,
        distances / (radii[a] + radii[b]),
        np.log(distances + 1),
        np.log(np.minimum(radii[a], radii[b])),
        np.log(np.maximum(radii[a], radii[b])),
        *(((shares * things) @ shares.T)[a, b] for shares in (contacts, fronts)),
    ]
    return pairs, np.column_stack([rows, *further]).astype(np.float32)
