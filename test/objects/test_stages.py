import functools
import itertools

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from rgbd_segmentation.objects.paper.cut import minimum_cut
from rgbd_segmentation.objects.paper.focus import filtered, focusing_density
from rgbd_segmentation.objects.paper.mixtures import Mixture
from rgbd_segmentation.objects.paper.saliency import saliency_map
from support.frames import wall


@pytest.mark.parametrize("seed", range(6))
def test_mixtures_fit_as_well_as_scikit_learns(seed):
    rng, size = np.random.default_rng(seed), (1, 3)[seed % 2]
    samples = np.vstack(
        [rng.normal(size=(200, size)) @ rng.normal(0, 3, (size, size)) + 50 * k for k in range(3)]
    )
    mixture = Mixture.fit(samples, 3, floor=0.5)
    reference = GaussianMixture(3, reg_covar=0.5, random_state=0).fit(samples)
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    density = sum(w * multivariate_normal(mean, spread).pdf(samples) for w, mean, spread in parts)
    np.testing.assert_allclose(mixture.log_density(samples), np.log(density), atol=1e-3)
    assert np.log(density).mean() == pytest.approx(reference.score(samples), abs=0.01)


def test_equal_samples_do_not_collapse_a_mixture():
    density = Mixture.fit(np.ones((50, 1)), 3, floor=0.01).log_density(np.ones((1, 1)))
    assert density == pytest.approx(-0.5 * np.log(2 * np.pi * 0.01), abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_cut_has_the_least_energy_of_all_labellings(seed):
    rng = np.random.default_rng(seed)
    grey, mask = rng.integers(0, 40, (3, 4)), rng.random((3, 4)) < 0.5
    pixels, odds = np.sort(rng.choice(12, 8, replace=False)), rng.normal(0, 2, 8)

    def energy(labelling):
        links = (
            (0.1 + np.exp(-(np.diff(grey, axis=axis) ** 2) / 200))[np.diff(labelling, axis=axis)]
            for axis in (0, 1)
        )
        return 1.5 * sum(map(np.sum, links)) - odds @ labelling.take(pixels)

    found = minimum_cut(np.dstack([grey] * 3).astype(np.uint8), mask, pixels, odds, 1.5)
    for choice in itertools.product((False, True), repeat=8):
        mask.flat[pixels] = choice
        assert energy(found) <= energy(mask) + 1e-9


def test_saliency_peaks_on_what_differs():
    color = wall(shape=(120, 160))[0]
    color[32:48, 104:120] = (220, 20, 20)
    saliency = saliency_map(color)
    assert np.unravel_index(saliency.argmax(), (30, 40)) == pytest.approx((10, 28), abs=2)


def test_focusing_density_is_the_chance_of_being_the_largest():
    rng = np.random.default_rng(0)
    saliency = rng.random((2, 3))
    winners = (saliency.ravel() + rng.normal(0, 0.3, (100_000, 6))).argmax(axis=1)
    expected = np.bincount(winners) / len(winners)
    np.testing.assert_allclose(focusing_density(saliency, 0.3).ravel(), expected, atol=0.01)


def test_the_video_filter_steadies_noise():
    maps = np.random.default_rng(0).normal(0.5, 0.1, (10, 30, 40))
    assert functools.reduce(filtered, maps, None)[0].std() < 0.6 * maps[0].std()
