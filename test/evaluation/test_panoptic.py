import numpy as np
import pytest

from rgbd_segmentation.evaluation.panoptic import Matches, object_scores


def columns(*runs):
    """An image of 100 rows, from each label and its width."""
    return np.tile(np.repeat(*np.array(runs).T), (100, 1))


def test_scores_follow_their_definition():
    truth = columns((1, 10), (2, 10), (3, 10), (4, 10), (5, 2), (0, 8))
    found = columns((9, 5), (0, 5), (1, 10), (2, 5), (0, 5), (3, 6), (0, 4), (4, 2), (5, 8))
    matches = Matches.of(found, truth)
    assert matches == Matches({1: 1.0, 2: 0.0, 3: 0.6, 9: 0.0}, true_objects=3)
    assert object_scores([matches]) == pytest.approx({"pq": 1.6 / 3.5, "found": 2 / 3})


def test_unknown_pixels_do_not_count_against_a_match():
    assert Matches.of(columns((7, 14)), columns((2, 10), (0, 4))).ious == {7: 1.0}


def test_frames_are_pooled_and_not_averaged():
    assert object_scores([Matches({1: 1.0}, 1), Matches({}, 3)]) == {"pq": 0.4, "found": 0.25}


@pytest.mark.parametrize("seed", range(8))
def test_the_truth_scores_one_under_any_ids(seed):
    rng = np.random.default_rng(seed)
    truth = np.kron(rng.integers(0, 7, (6, 6)), np.ones((20, 20), int))
    found = np.append((0, 0), rng.permutation(50)[:5] + 1)[truth]
    assert object_scores([Matches.of(found, truth)]) == {"pq": 1, "found": 1}
