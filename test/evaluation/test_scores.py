import numpy as np
import pytest
from sklearn.metrics import f1_score, mutual_info_score, rand_score

from rgbd_segmentation.evaluation.scenes import demo_room
from rgbd_segmentation.evaluation.scores import mask_scores, scene_scores
from support.frames import SMALL, room


def test_a_region_split_in_two():
    truth = np.repeat([0, 1, 1], 500)
    scores = scene_scores(np.repeat([7, 0, 3], 500), truth)
    assert scores == pytest.approx(dict(voi=1, rand=0.5, covering=0.5, region_iou=0.5), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_scikit_learns(seed):
    found, truth = np.random.default_rng(seed).integers(1, 6, (2, 300))
    entropies = mutual_info_score(found, found) + mutual_info_score(truth, truth)
    voi = (entropies - 2 * mutual_info_score(found, truth)) / np.log(2)
    scores = scene_scores(found, truth)
    assert (scores["voi"], scores["rand"]) == pytest.approx((voi, rand_score(truth, found)))
    assert mask_scores(found > 2, truth > 3)["f"] == pytest.approx(f1_score(truth > 3, found > 2))


def test_the_rendered_kinect_has_noise_steps_and_shadows():
    exact, measured = demo_room().shoot(SMALL, noise=0).depth, room().depth
    errors = abs(measured.astype(int) - exact)[measured > 0]
    assert 1 <= np.median(errors) < 15
    assert len(np.unique(measured)) < len(np.unique(exact)) / 3
    assert exact.all() and 0.002 < np.mean(measured == 0) < 0.1
