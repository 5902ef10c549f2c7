import numpy as np
import pytest

from rgbd_segmentation.refinement.choice import Proposal, refined

SCORES = {7: 0.95, 3: 0.6}


def columns(*spans):
    """Labels from (label, first column, end)."""
    labels = np.zeros((4, 40), np.uint16)
    for label, first, end in spans:
        labels[:, first:end] = label
    return labels


def proposal(prompt, first, end, quality=0.9, sureness=8):
    logits = np.where(columns((1, first, end)), sureness, -sureness).astype(np.float32)
    return Proposal(prompt, logits, quality)


LABELS = columns((7, 5, 15), (3, 15, 20))


@pytest.mark.parametrize(
    ("proposals", "spans"),
    [
        ([proposal(7, 3, 14)], [(7, 3, 14), (3, 15, 20)]),
        ([proposal(7, 1, 12), proposal(7, 4, 15)], [(7, 4, 15), (3, 15, 20)]),
        ([proposal(7, 5, 17, sureness=4), proposal(3, 16, 21)], [(7, 5, 16), (3, 16, 21)]),
        ([proposal(3, 14, 20), proposal(7, 5, 15, sureness=4)], [(7, 5, 14), (3, 14, 20)]),
        ([proposal(7, 5, 15, 0.99), proposal(3, 4, 20)], [(7, 4, 20)]),
    ],
    ids=["sharpened", "the closer one", "contested", "contested, the other way", "joined"],
)
def test_masks_that_agree_are_taken(proposals, spans):
    assert np.array_equal(refined(LABELS, SCORES, proposals), columns(*spans))


@pytest.mark.parametrize(
    "doubtful",
    [
        proposal(7, 3, 14, quality=0.5),
        proposal(7, 5, 8),
        proposal(7, 0, 40, quality=0.99),
        proposal(7, 5, 20, quality=0.8),
        proposal(7, 3, 14, sureness=0.5),
        proposal(7, 0, 0),
    ],
    ids=["poor", "a part", "the table", "a stack", "unsure pixels", "empty"],
)
def test_other_masks_change_nothing(doubtful):
    assert np.array_equal(refined(LABELS, SCORES, [doubtful]), LABELS)


def test_two_likely_objects_stay_apart_and_specks_are_dropped():
    assert np.array_equal(refined(LABELS, {7: 0.99, 3: 0.97}, [proposal(7, 5, 20)]), LABELS)
    specked = proposal(7, 5, 15)
    specked.logits[:, 30] = 8
    assert np.array_equal(refined(LABELS, SCORES, [specked]), LABELS)
