"""Points, supports and planes, on exact scenes seen from straight above a table 1 m away."""

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.labels import Partition
from rgbd_segmentation.core.perception import FLOOR, OTHER, SUPPORT, WALL, Plane
from rgbd_segmentation.geometry.boxes import boxes_of
from rgbd_segmentation.geometry.points import solid_labels, without_contacts
from rgbd_segmentation.geometry.supports import find_supports, outline_of
from rgbd_segmentation.geometry.surfaces import find_planes

TABLE = Plane(SUPPORT, np.array([0, 0, -1.0]), -1.0)


def scene(*tops):
    """Each of `tops` is a window and a distance."""
    depth, labels = np.ones((240, 320), np.float32), np.zeros((240, 320), np.uint16)
    for label, (window, metres) in enumerate(tops, 1):
        depth[window], labels[window] = metres, label
    color = np.zeros((240, 320, 3), np.uint8)
    return Frame(color, depth, rs.Camera(300, 300, 159.5, 119.5)), labels


def supported(frame, labels):
    outline = outline_of(frame, TABLE, labels == 0)
    return find_supports(frame, labels, labels.max() + 1, [TABLE], [outline])


def test_a_box_of_which_only_the_top_shows_reaches_down():
    supports, ground, clouds = supported(*scene((np.s_[100:141, 130:191], 0.9)))
    box = boxes_of(clouds, ground, [None, None])[1]
    assert supports.tolist() == [0, 1]
    np.testing.assert_allclose(
        [box.size, box.centre], [(0.18, 0.12, 0.1), (0, 0, 0.95)], atol=0.002
    )


def test_what_lies_on_another_object_stands_on_no_surface():
    stack = scene((np.s_[70:170, 100:220], 0.95), (np.s_[100:140, 140:180], 0.9))
    assert supported(*stack)[0].tolist() == [0, 1, 0]


def test_what_hangs_over_the_table_stands_on_no_surface():
    assert supported(*scene((np.s_[110:130, 280:300], 0.6)))[0].tolist() == [0, 0]


def test_a_flat_thing_keeps_its_points():
    supports, _, clouds = supported(*scene((np.s_[100:140, 130:190], 0.999)))
    assert supports[1] == 1 and clouds.counts[1] == 40 * 60


@pytest.mark.parametrize("seed", range(12))
def test_a_mask_that_spills_or_has_flying_pixels_gives_only_its_objects_points(seed):
    rng = np.random.default_rng(seed)
    (top, left), metres = rng.integers(20, 120, 2), rng.uniform(0.6, 0.98)
    frame, truth = scene((np.s_[top : top + 50, left : left + 60], metres))
    labels, (a, b, c, d) = truth.copy(), rng.integers(1, 7, 4)
    labels[top - a : top + 50 + b, left - c : left + 60 + d] = 1
    frame.depth[top - 1, left : left + 60] = (1 + metres) / 2 if metres < 0.9 else 1
    solid = solid_labels(frame, labels, np.array([(0, 0, 0, 0), (0, 0, -1, -1)]))
    assert (solid == truth).all()


def test_points_keep_clear_of_a_neighbour_unless_the_object_is_thin():
    labels = np.tile(
        np.repeat(np.array([0, 1, 2, 3, 0], np.uint16), [100, 50, 50, 3, 117]), (240, 1)
    )
    expected = np.repeat([0, 1, 0, 2, 0, 3, 0], [100, 48, 4, 46, 2, 3, 117])
    assert (without_contacts(labels) == expected).all()


@pytest.mark.parametrize(("looks", "kinds"), [(FLOOR, [SUPPORT, FLOOR]), (OTHER, [SUPPORT] * 2)])
def test_a_table_and_what_is_below_it_are_two_planes(looks, kinds):
    frame, _ = scene((np.s_[:, :96], 1.7))
    parts = (np.arange(240)[:, None] // 16 * 20 + np.arange(320) // 16).astype(np.int32)
    below = np.arange(300) % 20 < 6
    chances = np.eye(4)[np.where(below, looks, SUPPORT)]
    partition = Partition(frame, parts, below.astype(int))
    planes, plane_of = find_planes(partition, chances, np.ones(300, bool))
    assert [plane.kind for plane in planes] == kinds and (plane_of == 1 + below).all()
    found = [(*plane.normal, plane.offset) for plane in planes]
    np.testing.assert_allclose(found, [(0, 0, -1, -1), (0, 0, -1, -1.7)], atol=1e-3)


def test_a_pose_overrules_the_look_of_a_plane():
    frame, _ = scene()
    parts = (np.arange(240)[:, None] // 16 * 20 + np.arange(320) // 16).astype(np.int32)
    arguments = (
        Partition(frame, parts, np.zeros(300, int)),
        np.eye(4)[[WALL] * 300],
        np.ones(300, bool),
    )
    assert [plane.kind for plane in find_planes(*arguments)[0]] == [WALL]
    frame.pose = np.diag([1.0, -1, -1, 1])
    assert [plane.kind for plane in find_planes(*arguments)[0]] == [SUPPORT]
