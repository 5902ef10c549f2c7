import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.ndimage import label
from scipy.spatial.distance import cdist

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.labels import connected_parts
from rgbd_segmentation.evaluation.scores import scene_scores
from rgbd_segmentation.scene.paper import cuts, splines
from rgbd_segmentation.scene.paper import method as paper
from support.frames import arrays, room, wall

SHAPE = (24, 32)
HALVES = np.tile(np.repeat(np.array([0, 1], np.int32), 16), (24, 1))


def test_merging_improves_on_the_cuts_alone():
    merged, alone = (
        scene_scores(rs.segment(*arrays(room()), preset="paper", paper_merging=on), room().labels)
        for on in (True, False)
    )
    assert merged["voi"] < min(1.5, alone["voi"] - 0.86)


def test_cues_are_normalised_and_weighted_as_in_equation_1():
    vectors = cuts.normalised_vectors(Frame.of(room().color, room().depth.clip(1000), None))
    np.testing.assert_allclose(vectors.std(axis=0).reshape(3, 3).mean(1), (1, 1.5, 0.5), rtol=0.01)


def test_nystrom_with_every_sample_gives_the_exact_eigenvectors():
    vectors = np.random.default_rng(0).standard_normal((60, 9), "f4")
    affinity = np.exp(-cdist(vectors, vectors, "sqeuclidean") / (2 * 2.0**2))
    degrees = np.sqrt(affinity.sum(axis=1))
    exact = np.linalg.eigh(affinity / np.outer(degrees, degrees))[1][:, -4:]
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    found = cuts.spectral_embedding(vectors, np.arange(60), 2.0, 4)
    np.testing.assert_allclose(found @ found.T, exact @ exact.T, atol=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_connected_parts_equal_scipys(seed):
    labels = np.random.default_rng(seed).integers(0, 3, (15, 20), np.int32)
    parts = connected_parts(labels)
    expected = sum(
        label(labels == value)[0] + 1000 * (labels == value) * value for value in range(3)
    )
    pairs = set(zip(parts.flat, expected.flat, strict=True))
    assert len(pairs) == parts.max() + 1 == len(np.unique(expected))


def test_small_regions_go_to_their_neighbours():
    parts = np.array([[0, 0, 0, 1, 1, 2, 2, 2]], np.int32)
    assert paper.without_small_regions(parts, 3).tolist() == [[0, 0, 0, 0, 1, 1, 1, 1]]


@pytest.mark.parametrize("seed", range(8))
def test_surface_fits_equal_plain_least_squares(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(10, 50, 2))
    points, inside = rng.random((*shape, 3), "f4"), rng.random(shape) < 0.8
    designs = []
    for extent, whole in zip(shape, (120, 160), strict=True):
        count = max(round(20 * extent / whole), 3)
        degree = min(count - 1, 3)
        knots = np.pad(np.linspace(-0.5, extent - 0.5, count - degree + 1), degree, "edge")
        designs.append(BSpline.design_matrix(np.arange(extent), knots, degree).toarray())
    design, wanted = np.kron(*designs)[inside.ravel()], points[inside]
    expected = np.square(design @ np.linalg.lstsq(design, wanted, rcond=None)[0] - wanted).sum()
    assert splines.fit_error(points, inside, (120, 160)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("broken", ["", "length", "depth", "colour", "normal"])
def test_each_adjacency_condition_can_refuse(broken):
    (color, depth), parts = wall(shape=SHAPE), HALVES.copy()
    if broken == "length":
        parts[:] = 0
        parts[0, 0] = 1
    depth[:, 16:] += 0.3 * (broken == "depth")
    color[:, 16:] //= 1 + (broken == "colour")
    depth[:, 16:] += np.arange(16) * 0.04 * (broken == "normal")
    frame = Frame.of(color, depth, None)
    settings = rs.Settings(paper_normal_gate=3)
    assert paper.adjacent_pairs(frame, parts, settings).tolist() == ([] if broken else [[0, 1]])


@pytest.mark.parametrize(("step", "groups"), [(0, 1), (0.3, 2)])
def test_algorithm_1_merges_only_what_one_surface_fits(step, groups):
    color, depth = wall(shape=SHAPE)
    depth += np.random.default_rng(0).normal(0, 0.002, SHAPE) + step * HALVES
    points = Frame.of(color, depth, None).points
    assert len(set(paper.merge_by_fit(points, HALVES, np.array([[0, 1]]), 0.6))) == groups
