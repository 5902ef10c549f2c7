"""Object ids, on rendered clips. The truth stands in for the networks, so these are quick."""

import pickle
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.labels import Partition
from rgbd_segmentation.core.perception import SUPPORT, Detections, Plane, Seen
from rgbd_segmentation.evaluation import clips
from rgbd_segmentation.evaluation.scenes import OBJECT, TABLE
from rgbd_segmentation.synthetic.props import plain, turn
from rgbd_segmentation.tracking.ids import LAST_ID
from rgbd_segmentation.tracking.objects import MOST_REMEMBERED
from rgbd_segmentation.tracking.tracker import Tracker

SHAPE = (120, 160)
TWIN = OBJECT + 7
table = cache(clips.laid_table)


def shot(scene):
    return scene.shoot(SHAPE), scene.view.pose


@cache
def clip(event, seed, count=30):
    return [shot(event(table(seed), n / (count - 1))) for n in range(count)]


def without(scene, *labels):
    return replace(scene, bodies=[body for body in scene.bodies if body.label not in labels])


def changed(scene, label, **changes):
    return replace(
        scene, bodies=[*without(scene, label).bodies, replace(scene.body(label), **changes)]
    )


def track(tracker, sample, pose, *, posed=True, stamp=None, labels=None):
    """The id of each true object in view, and the table's as a surface."""
    frame = Frame.of(sample.color, sample.depth, sample.camera, stamp, pose if posed else None)
    names, parts = np.unique(sample.labels if labels is None else labels, return_inverse=True)
    partition = Partition(frame, parts.reshape(SHAPE).astype(np.int32), np.arange(len(names)))
    things = (names >= OBJECT) & (np.bincount(parts.ravel()) >= 10)
    planes = [Plane(SUPPORT, pose[2, :3], -pose[2, 3])] * (TABLE in names)
    found = Detections(
        partition, things.cumsum() * things, np.ones(things.sum()), 1 * (names == TABLE), planes
    )
    tracker.predict(frame)
    tracked = tracker.update(frame, Seen(partition, detections=found))
    ids = dict(zip(names[things].tolist(), tracked.object_ids[1:].tolist(), strict=True))
    return ids | dict(zip([TABLE], tracked.surface_ids[1:].tolist(), strict=False))


def remembered(tracker, ids):
    in_view = [number for label, number in ids.items() if label >= OBJECT]
    return set(tracker.objects.believed(but=in_view)["id"].tolist())


@pytest.mark.parametrize("posed", [True, False])
@pytest.mark.parametrize("event", [clips.looking_away, clips.arm_passing, clips.arm_carrying])
@pytest.mark.parametrize("seed", [100, 101])
def test_all_ids_survive(seed, event, posed):
    tracker = Tracker()
    first, *_, last = (track(tracker, *frame, posed=posed) for frame in clip(event, seed))
    assert len(first) == 11 and first.items() <= last.items()


def test_the_regions_of_objects_get_their_ids_back():
    tracker, labels = Tracker(), []
    for sample, pose in clip(clips.looking_away, 100):
        track(tracker, sample, pose)
        labels.append(clips.ids_on(sample.labels, tracker.last.ids[tracker.last.regions.parts]))
    assert len(labels[0]) == 10 and not labels[15] and labels[0] == labels[-1]


@pytest.mark.parametrize("seed", range(3))
def test_ids_survive_poses_that_come_and_go_and_a_pickle(seed):
    tracker, rng, ids = Tracker(), np.random.default_rng(seed), []
    for sample, pose in clip(clips.looking_away, 100):
        ids.append(track(tracker, sample, pose, posed=rng.random() < 0.5))
        tracker = pickle.loads(pickle.dumps(tracker))
    assert ids[0] == ids[-1]


def test_after_a_cut_with_no_pose_the_layout_tells_twins_apart():
    tracker, frames = Tracker(), clip(clips.looking_away, 101)
    *_, first, away, last = (track(tracker, *frames[n], posed=False) for n in (0, 0, 15, -4))
    assert max(away, default=0) < OBJECT and {OBJECT, TWIN} <= last.keys()
    assert all(first[label] == last[label] for label in last if label >= OBJECT)


def test_odometry_follows_the_camera_and_not_an_arm():
    for event, metres in ((clips.looking_away, 0.1), (clips.arm_passing, 0.005)):
        tracker, frames = Tracker(), clip(event, 100)
        for frame in frames[:9]:
            track(tracker, *frame, posed=False)
        truth = np.linalg.inv(frames[0][1]) @ frames[8][1]
        np.testing.assert_allclose(tracker.objects.now.pose, truth, atol=metres)


def test_a_turn_before_a_bare_wall_is_no_slide():
    tracker, frames = Tracker(), clip(clips.looking_away, 101)
    for frame in frames:
        track(tracker, *frame, posed=False)
    truth = np.linalg.inv(frames[0][1]) @ frames[-1][1]
    np.testing.assert_allclose(tracker.objects.now.pose, truth, atol=0.08)


def test_what_is_out_of_view_is_remembered_until_its_place_is_seen_empty():
    tracker, frames = Tracker(), clip(clips.looking_away, 100)
    first = track(tracker, *frames[0])
    for _ in range(100):
        away = track(tracker, *frames[15])
    assert remembered(tracker, away) == {first[label] for label in first if label >= OBJECT}
    back = track(tracker, *shot(without(table(100), OBJECT)))
    assert back.items() < first.items() and not remembered(tracker, back)
    assert not remembered(tracker, track(tracker, *frames[15])) & {first[OBJECT]}


def test_another_thing_in_the_same_place_has_another_id():
    tracker, scene = Tracker(), table(100)
    first, _, last = (
        track(tracker, *shot(view))
        for view in (
            scene,
            clips.looking_away(scene, 0.5),
            changed(scene, OBJECT, texture=plain((220, 30, 30))),
        )
    )
    assert last.pop(OBJECT) not in first.values() and last.items() < first.items()


def test_a_twin_that_was_always_there_is_not_the_object_that_went():
    scene = without(table(100), *range(OBJECT + 1, TWIN), TWIN + 1, TWIN + 2)
    place = scene.body(OBJECT).centre
    scene = changed(scene, TWIN, centre=place + (0.3, 0, 0))
    screen = replace(
        scene.body(TABLE),
        centre=(scene.body(TWIN).centre * 3 + scene.view.position) / 4,
        half_size=np.full(3, 0.07),
        label=TABLE + 1,
    )
    screened, tracker = replace(scene, bodies=[*scene.bodies, screen]), Tracker()
    views = [screened] * 3 + [without(screened, OBJECT)] * 2 + [without(scene, OBJECT)]
    first, *_, last = (track(tracker, *shot(view)) for view in views)
    assert TWIN not in first and last[TWIN] != first[OBJECT]


def test_two_that_are_listed_as_one_for_a_while_get_their_ids_back():
    tracker, (sample, pose) = Tracker(), shot(table(100))
    joined = np.where(sample.labels == TWIN, OBJECT, sample.labels)
    first, *_, last = (
        track(tracker, sample, pose, labels=labels) for labels in [None] * 6 + [joined] * 5 + [None]
    )
    assert first == last


def test_a_mask_that_spills_in_an_arms_shadow_is_known_to_be_too_large():
    tracker, (sample, pose) = Tracker(), shot(table(100))
    for _ in range(3):
        number = track(tracker, sample, pose)[OBJECT]
    side = int(0.5 * sample.mask.sum() ** 0.5) | 1
    shadow, arm = (
        cv2.dilate(sample.mask.view(np.uint8), np.ones((n, n), np.uint8)) > 0
        for n in (side, side + 2)
    )
    sample.depth[arm], sample.depth[shadow] = 300, 0
    labels = np.where(shadow, OBJECT, sample.labels)
    assert track(tracker, sample, pose, labels=labels)[OBJECT] == number
    assert tracker.objects.only(number).tracks["odd"] == 1


def test_memory_is_bounded_and_ids_do_not_collide_when_they_wrap():
    tracker, (sample, pose), sizes = Tracker(), shot(table(100)), []
    first = track(tracker, sample, pose)
    tracker.follower.lists, tracker.objects.counter.newest = True, LAST_ID - 25
    tracker.follower.choose_id(first[OBJECT])
    for step in range(1, 31):  # each frame shows ten more objects, somewhere else
        elsewhere = np.block(
            [[turn("z", step), np.array([[5.0 * step], [0], [0]])], [np.eye(4)[3]]]
        )
        tracker.objects.image[:] = 0
        track(tracker, sample, elsewhere @ pose)
        ids = tracker.objects.tracks["id"].tolist()
        assert (
            len(ids) == len(set(ids)) <= MOST_REMEMBERED + 10
            and 0 < min(ids) <= max(ids) <= LAST_ID
        )
        sizes.append(len(pickle.dumps(tracker)))
    assert len(ids) == MOST_REMEMBERED + 10 and first[OBJECT] in ids
    assert sizes[-1] < 1.01 * sizes[20]


@pytest.mark.parametrize(
    ("shares", "kept"), [([0.3], True), ([1], False), ([0.3, 0.18, 0.08], False)]
)
def test_a_chosen_mask_neither_jumps_onto_its_surroundings_nor_is_a_crumb(shares, kept):
    """It follows half an object. The other half has the same colours, and was there before."""
    tracker, (sample, pose) = Tracker(), shot(table(100))
    tracker.follower.lists = True
    tracker.follower.choose_id(track(tracker, sample, pose)[OBJECT])
    frame = Frame.of(sample.color, sample.depth, sample.camera, None, pose)
    ranks = sample.mask.cumsum().reshape(SHAPE) / sample.mask.sum()
    tracker.objects.image[:] = 0  # the list has lost it
    for size in (0.5, *shares):
        tracker.predict(frame)
        mask = sample.mask & (abs(ranks - 0.5) <= size / 2)
        tracked = tracker.follow(tracker.update(frame, Seen()), Seen(mask=mask))
    assert (tracked.mask is not None) == kept
