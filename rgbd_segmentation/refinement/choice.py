"""Which of SAM's masks take the place of the objects' own."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ..core.frame import resize_nearest

_LEAST_QUALITY, _LEAST_AGREEMENT = 0.7, 0.5
_JOINING_QUALITY, _JOINING_AGREEMENT = 0.85, 0.7  # SAM readily takes a stack for one thing
_COVERED = 0.6  # the share of an object that makes it a piece of a mask
_OWN_VOTE = 1.0  # logits; where SAM is unsure, the outline that also saw depth decides


@dataclass(frozen=True)
class Proposal:
    """A mask's logits, at any size, for the object `prompt`. SAM expects an IoU of `quality`."""

    prompt: int
    logits: np.ndarray
    quality: float


def refined(
    labels: np.ndarray, scores: Mapping[int, float], proposals: Iterable[Proposal]
) -> np.ndarray:
    """`labels`, with each object's best proposal, if one agrees with it well enough.

    Pieces that are joined take the id of the likeliest. A contested pixel goes to the higher logit.
    """
    result, best = labels.copy(), np.zeros(labels.shape, np.float32)
    for pieces, proposal in _chosen(labels, scores, proposals):
        own = np.isin(labels, pieces)
        logits = cv2.resize(proposal.logits, labels.shape[::-1]) + _OWN_VOTE * (2 * own - 1)
        count, parts = cv2.connectedComponents((logits > 0).view(np.uint8))
        attached = np.bincount(parts[own], minlength=count) > 0  # SAM leaves specks far away
        won = (logits > best) & attached[parts]
        result[own & (best == 0)] = 0
        result[won], best[won] = max(pieces, key=scores.__getitem__), logits[won]
    return result


def _chosen(
    labels: np.ndarray, scores: Mapping[int, float], proposals: Iterable[Proposal]
) -> Iterator[tuple[list[int], Proposal]]:
    """Proposals, each after the objects that it stands for. No object is in two."""
    rated = [(*rating, p) for p in proposals if (rating := _rating(labels, scores, p))]
    taken: set[int] = set()
    for _, pieces, proposal in sorted(rated, key=lambda entry: -entry[0]):
        if taken.isdisjoint(pieces):
            taken.update(pieces)
            yield pieces, proposal


def _rating(
    labels: np.ndarray, scores: Mapping[int, float], proposal: Proposal
) -> tuple[float, list[int]] | None:
    """How good a proposal is, and the objects that it covers; or None if it is not trusted."""
    mask = proposal.logits > 0
    small = resize_nearest(labels, mask.shape)
    sizes, shared = (
        np.bincount(v, minlength=max(scores) + 1) for v in (small.ravel(), small[mask])
    )
    pieces = [n for n in scores if n == proposal.prompt or shared[n] > _COVERED * sizes[n]]
    agreement = shared[pieces].sum() / max(mask.sum() + (sizes - shared)[pieces].sum(), 1)
    quality, least = _LEAST_QUALITY, _LEAST_AGREEMENT
    if len(pieces) > 1:
        # SAM must be surer of the whole than the scene model is that a second piece is an object.
        quality, least = (
            max(_JOINING_QUALITY, sorted(map(scores.__getitem__, pieces))[-2]),
            _JOINING_AGREEMENT,
        )
        if shared[proposal.prompt] <= _COVERED * sizes[proposal.prompt]:
            return None
    if proposal.quality > quality and agreement > least:
        return len(pieces) + proposal.quality * agreement, pieces
    return None
