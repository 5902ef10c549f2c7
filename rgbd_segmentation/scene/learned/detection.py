"""From regions to objects: which are things, and how sure that is."""

import numpy as np

from ...models.cues import sigmoid
from . import graph as g
from .evidence import wholeness
from .links import LEAST_OBJECTNESS, linked
from .merging import Scorer

COLUMNS = 21
LEAST_SCORE = 0.35  # a likelier object adds more to panoptic quality than it risks
_USUAL_SIDE = 0.1  # metres
_LEAST_OBJECT = 40  # pixels at 320x240


def candidates(graph: g.Graph, score_links: Scorer, focal: float) -> tuple[np.ndarray, np.ndarray]:
    """Each region's candidate, counting from 1, or 0; and each candidate's row of traits.

    `focal` is the focal length in pixels, or 0 where depth does not tell a thing's true size.
    """
    group_of = linked(graph, score_links)
    whole = graph.merged(group_of)
    sizes, objectness = whole.regions[:, g.SIZE], whole.regions[:, g.OBJECTNESS]
    chosen = (objectness > LEAST_OBJECTNESS * sizes) & (sizes >= _LEAST_OBJECT)
    traits = _traits(whole, np.bincount(group_of), focal)
    return (np.cumsum(chosen) * chosen)[group_of], traits[chosen]


def ranked(
    candidate_of: np.ndarray, traits: np.ndarray, score: Scorer
) -> tuple[np.ndarray, np.ndarray]:
    """Each region's object, counting from 1 with the best first, or 0; and the objects' scores."""
    scores = sigmoid(score(traits)) if len(traits) else np.zeros(0)
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= LEAST_SCORE)]
    numbers = np.zeros(len(traits) + 1, np.intp)
    numbers[order + 1] = np.arange(1, len(order) + 1)
    return numbers[candidate_of], scores[order]


def _traits(graph: g.Graph, pieces: np.ndarray, focal: float) -> np.ndarray:
    """(regions, COLUMNS) float32. The last ones tell of the most doubtful part of the outline."""
    sizes, count = graph.regions[:, g.SIZE], len(graph.regions)
    means = graph.regions / sizes[:, None]
    own, other = np.vstack([graph.ends, graph.ends[:, ::-1]]).T
    contours = np.vstack([graph.contours] * 2)
    perimeters = np.bincount(own, contours[:, g.LENGTH], count) + 1
    shares, neighbours = contours[:, g.LENGTH] / perimeters[own], means[other, g.OBJECTNESS]
    embeddings = means[:, g.EMBEDDING : g.EMBEDDING + g.EMBEDDING_SIZE]
    apart = np.linalg.norm(embeddings[own] - embeddings[other], axis=1)
    likeness = np.zeros(count)
    np.maximum.at(likeness, own, np.minimum(4 * shares, 1) / (1 + np.exp(2 * apart - 4)))
    spread = means[:, g.EMBEDDING_SQUARE] - np.square(embeddings).sum(axis=1)
    # The network is blind to scale, and only this tells a table from a toy.
    pixels_a_metre = focal * graph.regions[:, g.PLANE + 3] / (graph.regions[:, g.PLANE] + 1e-9)
    measured = pixels_a_metre > 0
    columns = [
        np.log(sizes),
        measured,
        measured * np.log(np.sqrt(sizes) / (_USUAL_SIDE * pixels_a_metre + 1e-9)),
        *wholeness(graph.regions)[:, :3].T,
        np.sqrt(sizes) / (perimeters + 4),
        np.minimum(pieces, 3),
        means[:, g.OBJECTNESS],
        np.log(1.01 - means[:, g.OBJECTNESS]),
        means[:, g.BORDERNESS],
        means[:, g.HOLES],
        np.sqrt(np.maximum(spread, 0)),
        *(
            np.bincount(own, contours[:, column], count) / perimeters
            for column in (g.BORDER, g.FAINT, g.DRIFT, g.DEPTH_STEP)
        ),
        np.bincount(own, shares * neighbours, count),
        np.bincount(own, shares * np.minimum(apart, 5), count),
        np.bincount(own, shares * np.minimum(neighbours * sizes[other] / sizes[own], 4), count),
        likeness,
    ]
    return np.column_stack(columns).astype(np.float32)
