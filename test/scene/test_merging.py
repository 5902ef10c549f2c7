import numpy as np
import pytest

from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.labels import commonest, contour_pairs, overlaps, pooled_contours
from rgbd_segmentation.scene.learned import graph as g
from rgbd_segmentation.scene.learned import links
from rgbd_segmentation.scene.learned.detection import candidates, ranked
from rgbd_segmentation.scene.learned.evidence import COLUMNS, evidence
from rgbd_segmentation.scene.learned.merging import merge_rounds, round_count

# 0 is the left half, 1 the top right and 2 the bottom right.
PARTS = np.kron([[0, 1], [0, 2]], np.ones((8, 8))).astype(np.int32)


def graph_of(parts=PARTS, seed=None, votes=None):
    """Part 2 is a metre farther, and the border map marks only its top row."""
    depth = np.where(PARTS == 2, 2, 1).astype(np.float32)
    border, cues = np.full((16, 16), -99, "f4"), np.zeros((40, 8, 8), "f4")
    border[8, 9:] = 99
    embedding = np.zeros((12, 8, 8), "f4")
    embedding[0] = 3 * (PARTS[::2, ::2] == 1)
    if seed is not None:
        rng = np.random.default_rng(seed)
        border, cues, embedding = (rng.random(a.shape, "f4") for a in (border, cues, embedding))
    frame = Frame.of(np.zeros((16, 16, 3), np.uint8), depth, None)
    objectness, kinds = np.where(PARTS == 1, 99, -99).astype("f4"), np.zeros((4, 4, 4), "f4")
    votes = np.zeros((3, 4, 4), "f4") if votes is None else votes
    return g.Graph.of(parts, g.Maps(frame, cues, border, objectness, embedding, kinds, votes)), cues


def by_ends(graph, column=slice(None)):
    return dict(zip(map(tuple, graph.ends.tolist()), graph.contours[:, column], strict=True))


def groups(chances, count, previous=None, graph=None):
    """Merges where each contour's chance is `chances[the size of its larger region, length]`."""
    graph, result = graph or graph_of()[0], np.arange(3)

    def score(rows):
        keys = np.rint(np.exp(rows[:, 1:3])).astype(int).tolist()
        odds = np.array([chances.get(tuple(key), 0.001) for key in keys])
        return np.log(odds / (1 - odds))

    for step in merge_rounds(graph, score, count, previous):
        result = step.region_of[result]
    return result.tolist()


def test_label_operations():
    labels = np.array([[0, 0, 1], [2, 2, 1]], np.int32)
    pairs = contour_pairs(labels)
    assert pairs.tolist() == [[0, 3], [1, 2], [1, 4], [4, 5]]
    ends, sums = pooled_contours(pairs, np.array([[1], [2], [4], [8]], "f4"), labels.ravel())
    assert (ends.tolist(), sums.tolist()) == ([[0, 2], [0, 1], [1, 2]], [[5], [2], [8]])
    assert overlaps(labels, labels > 0).tolist() == [[2, 0], [0, 2], [0, 2]]
    values = np.array([[5, 7, 7, 9]], np.uint16)
    assert commonest(np.array([[0, 0, 0, 1]], np.int32), values).tolist() == [7, 9]


def test_a_graph_holds_exact_sums():
    graph = graph_of()[0]
    assert graph.regions[:, g.SIZE].tolist() == [128, 64, 64]
    assert graph.regions[:, g.BORDERNESS] == pytest.approx([0, 0, 7], abs=1e-9)
    assert graph.regions[:, g.OBJECTNESS] == pytest.approx([0, 64, 0], abs=1e-9)
    assert graph.regions[:, g.KINDS] == pytest.approx([32, 0, 16], abs=1e-9)
    assert graph.regions[:, g.PLACE].tolist() == [128 * 3.5, 64 * 11.5, 64 * 11.5]
    assert graph.regions[:, g.EMBEDDING_SQUARE].tolist() == [0, 576, 0]
    assert graph.regions[:, g.EMBEDDING].tolist() == [0, 192, 0]
    assert graph.regions[:, g.PLANE + 3].tolist() == [128, 64, 32]
    assert by_ends(graph, g.LENGTH) == {(0, 1): 8, (0, 2): 8, (1, 2): 8}
    assert by_ends(graph, g.BORDER) == pytest.approx({(0, 1): 0, (0, 2): 0, (1, 2): 7}, abs=1e-9)
    assert by_ends(graph, g.DRIFT) == {(0, 1): 24, (0, 2): 0, (1, 2): 24}
    steps = {(0, 1): 0, (0, 2): 8 / 1.05, (1, 2): 8 / 1.05}
    assert by_ends(graph, g.DEPTH_STEP) == pytest.approx(steps)


def test_two_halves_that_vote_for_one_centre_are_whole_only_together():
    radius = np.sqrt((8**2 + 16**2 - 2) / 12 + g.LEAST_SPREAD)
    y, x = 4 * np.indices((4, 4)) + 1.5
    centres = np.where(x > 8, 11.5, 3.5) - x, 7.5 - y
    votes = np.stack([*np.divide(centres, radius), np.full((4, 4), np.log(radius / 16))])
    graph = graph_of(votes=votes.astype("f4"))[0]
    rows = dict(zip(by_ends(graph), evidence(graph)[:, 43:], strict=True))
    off = 4 / (4 + radius)
    assert rows[1, 2][[0, 2, 4, 5, 6, 7]] == pytest.approx([off, off, 0, 0, 0, 0], abs=0.01)
    assert rows[0, 1][[2, 3, 6]] == pytest.approx([0, 0, 8 / (8 + radius)], abs=0.01)


def test_a_candidate_knows_its_size_in_metres_where_depth_was_measured():
    graph = graph_of()[0]
    graph.regions[:, g.OBJECTNESS] = graph.regions[:, g.SIZE]
    measured, blind = (candidates(graph, lambda rows: -rows[:, 0], f)[1] for f in (80, 0))
    assert 0.1 * np.exp(measured[:, 2]) == pytest.approx([128**0.5 / 80, 0.1, 0.2])
    assert measured[:, 1].all() and not blind[:, 1:3].any()


def test_one_plane_fits_only_the_parts_at_one_depth():
    graph = graph_of()[0]
    shares = dict(zip(by_ends(graph), evidence(graph)[:, 35], strict=True))
    assert shares == pytest.approx({(0, 1): 0, (0, 2): 1, (1, 2): 1}, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_merging_is_adding(seed):
    parts = np.random.default_rng(seed).integers(0, 6, (16, 16), np.int32)
    region_of = np.array([0, 1, 0, 2, 1, 0], np.int32)
    graph, cues = graph_of(parts, seed)
    pixels = cues.reshape(2, 2, 10, 8, 8).transpose(3, 0, 4, 1, 2).reshape(16, 16, 10)
    np.testing.assert_allclose(graph.regions[4, 1:11], pixels[parts == 4].sum(axis=0), rtol=1e-5)
    merged, direct = graph.merged(region_of), graph_of(region_of[parts], seed)[0]
    np.testing.assert_allclose(merged.regions, direct.regions, atol=1e-6)
    assert by_ends(merged).keys() == by_ends(direct).keys()
    for ends, sums in by_ends(direct).items():
        np.testing.assert_allclose(by_ends(merged)[ends], sums, atol=1e-3)


def test_each_round_asks_for_less_and_scores_afresh():
    chances = {(64, 8): 0.9, (128, 16): 0.6}
    expected = [[0, 1, 2], [0, 1, 1], [0, 1, 1], [0, 0, 0]]
    assert [groups(chances, count) for count in (3, 4, 11, 12)] == expected


def test_the_previous_frame_settles_close_decisions_only():
    count, joined, split = round_count(0.5), np.array([4, 9, 9]), np.array([4, 8, 9])
    assert groups({(64, 8): 0.4}, count) == [0, 1, 2]
    assert groups({(64, 8): 0.4}, count, joined) == [0, 1, 1]
    assert groups({(64, 8): 0.1}, count, joined) == [0, 1, 2]
    assert groups({(64, 8): 0.6}, count, split) == [0, 1, 2]
    assert groups({(64, 8): 0.6}, count, np.array([4, 0, 9])) == [0, 1, 1]


def test_a_void_stays_apart_and_a_speck_does_not():
    graph = graph_of()[0]
    graph.regions[2, g.VOID] = 40
    assert groups({(64, 8): 0.99}, 14, graph=graph) == [0, 1, 2]
    graph.regions[2, g.SIZE] = 15
    assert groups({(64, 8): 0.002}, 4, graph=graph) == [0, 1, 1]


def test_pieces_that_do_not_touch_can_be_one_object():
    stripes = np.tile(np.repeat([0, 1, 2], [6, 4, 6]), (16, 1)).astype(np.int32)
    graph = graph_of(stripes)[0]
    graph.regions[:, g.OBJECTNESS] = graph.regions[:, g.SIZE]
    pairs, rows = links.piece_pairs(graph)
    touching = rows[:, COLUMNS]
    assert (pairs.tolist(), touching.tolist()) == ([[0, 1], [0, 2], [1, 2]], [1, 0, 1])
    candidate_of, traits = candidates(graph, lambda rows: 0.5 - rows[:, COLUMNS], 0)
    assert candidate_of.tolist() == [1, 2, 1] and np.exp(traits[:, 0]) == pytest.approx([192, 64])
    objects, scores = ranked(candidate_of, traits, lambda _: np.array([0.0, 2.0]))
    assert objects.tolist() == [2, 1, 2] and scores == pytest.approx([0.881, 0.5], abs=1e-3)
    assert ranked(candidate_of, traits, lambda _: np.array([-2.0, 2.0]))[0].tolist() == [0, 1, 0]
