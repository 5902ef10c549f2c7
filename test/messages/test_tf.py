import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from rgbd_segmentation import Settings
from rgbd_segmentation.messages.placing import Placer, place
from rgbd_segmentation.messages.tf import TransformBuffer, TransformError
from support import messages as m
from support.robot import link, pose

TICK = m.SECOND // 10


def add(tf, parent, child, matrix=None, tick=None):
    """Static, unless it has a tick."""
    stamp = 0 if tick is None else m.START + round(tick * TICK)
    draft = link(parent, child, pose() if matrix is None else matrix, stamp)
    tf.add(draft.message(), static=tick is None)


def across(tf, tick, target="odom", source="base"):
    return tf.lookup(target, source, m.START + round(tick * TICK))[0, 3]


def driving(ticks):
    tf = TransformBuffer()
    for tick in ticks:
        add(tf, "odom", "base", pose((tick, 0, 0)), tick)
    return tf


def image(tick=0, frame="eye_optical"):
    return m.image(np.zeros((1, 1), "u1"), "mono8").stamped(m.START + tick * TICK, frame).message()


@pytest.mark.parametrize("seed", range(10))
def test_any_two_frames_of_a_moving_tree(seed):
    rng, tf, in_root = np.random.default_rng(seed), TransformBuffer(), [np.eye(4)]
    at = rng.integers(1, 3000) / 1000
    for child in range(1, 8):
        parent, places, turns = (
            rng.integers(child),
            rng.normal(size=(4, 3)),
            rng.normal(0, 2, (4, 3)),
        )
        own = pose(places[0], turns[0])
        if rng.random() < 0.3:
            add(tf, f"/{parent}", f"{child}", own)
        else:
            for tick in rng.permutation(4):
                add(tf, f"{parent}", f"/{child}", pose(places[tick], turns[tick]), tick)
            turn = Slerp(range(4), Rotation.from_rotvec(turns))(at).as_rotvec()
            own = pose([np.interp(at, range(4), axis) for axis in places.T], turn)
        in_root.append(in_root[parent] @ own)
    for target, source in rng.integers(8, size=(10, 2)):
        found = tf.lookup(f"{target}", f"{source}", m.START + round(at * TICK))
        np.testing.assert_allclose(in_root[target] @ found, in_root[source], atol=1e-9)


def test_nothing_is_extrapolated_and_stamp_zero_is_the_latest():
    tf = driving([1, 3])
    assert [across(tf, tick) for tick in (1, 2.5, 3)] == [1, 2.5, 3]
    assert tf.lookup("odom", "base", 0)[0, 3] == 3
    for tick, cause, lag in (
        (0, "starts 0.100 s after", np.inf),
        (5, "ends 0.200 s before", 0.2),
    ):
        with pytest.raises(TransformError, match=f"from 'odom' to 'base' {cause}") as error:
            across(tf, tick)
        assert error.value.lag == lag
    add(tf, "base", "arm", pose((2, 0, 0)))
    assert across(tf, 5, "base", "arm") == 2  # the stale link is not on this path


def test_a_frame_that_changes_parent_is_not_blended():
    tf = driving([0])
    add(tf, "odom", "dock", pose((10, 0, 0)))
    add(tf, "dock", "base", pose((1, 0, 0)), 2)
    assert (across(tf, 1), across(tf, 2)) == (0, 11)


def test_a_missing_link_is_named():
    tf = driving([0])
    add(tf, "camera", "eye")
    add(tf, "a", "b"), add(tf, "b", "a")
    for child, change in (
        ("long", {"rotation": {"w": 1.1}}),
        ("nan", {"translation": {"x": np.nan}}),
    ):
        draft = link("base", child, pose())
        draft.fields["transforms"][0]["transform"] |= change
        tf.add(draft.message(), static=True)
    for source, cause in (
        ("eye", "nothing links 'odom' and 'camera'"),
        ("ey", "knows no frame 'ey'"),
        ("a", "loop"),
        ("long", "'long' is invalid"),
        ("nan", "'nan' is invalid"),
    ):
        with pytest.raises(TransformError, match=cause):
            across(tf, 0, "base", source)


def test_history_is_bounded():
    tf = driving(range(0, 400, 10))
    assert across(tf, 255) == 255
    with pytest.raises(TransformError, match="starts"):
        across(tf, 200)


@pytest.mark.parametrize("image_first", [False, True])
def test_after_a_jump_back_no_old_transform_is_used(image_first):
    placer, settings = Placer(), Settings(target_frame="odom")
    add(placer.tf, "base", "eye_optical")
    for tick in range(50):
        add(placer.tf, "odom", "base", pose((1, 0, 0)), tick)
    assert placer.add(image(48), None, "old", 0, settings)[0][1].to_output[0, 3] == 1
    if not image_first:
        add(placer.tf, "odom", "base", pose((2, 0, 0)), 4)
    assert not placer.add(image(5), None, "new", 0, settings)
    for tick in (4, 6):
        add(placer.tf, "odom", "base", pose((2, 0, 0)), tick)
    assert placer.release(0, settings)[0][1].to_output[0, 3] == 2


def test_frames_wait_for_late_transforms_in_order_but_not_for_ever():
    placer, settings = Placer(), Settings(target_frame="odom")
    add(placer.tf, "odom", "eye_optical", tick=0)
    assert not any(placer.add(image(tick), None, tick, tick / 10, settings) for tick in (1, 2, 3))
    add(placer.tf, "odom", "eye_optical", pose((2, 0, 0)), 2)
    assert [(n, p.to_output[0, 3]) for n, p in placer.release(0.4, settings)] == [(1, 1), (2, 2)]
    assert not placer.release(0.79, settings)
    ((_, last),) = placer.release(0.81, settings)
    assert last.to_output is None and "'odom' to 'eye_optical' ends" in last.trouble


@pytest.mark.parametrize(
    ("chain", "settings", "fixed"),
    [
        ("map odom base_link", {"target_frame": "base_link"}, "odom"),
        ("map r1/odom base_link", {"target_frame": "map"}, "r1/odom"),
        ("map odom base_link", {"fixed_frame": "map"}, "map"),
        ("world base_link tool0", {"target_frame": "tool0"}, "world"),
        ("base_link camera_link", {"target_frame": "camera_link"}, "base_link"),
        ("camera_link", {"target_frame": "camera_link"}, ""),
        ("odom base_link", {}, ""),
    ],
)
def test_the_frame_in_which_objects_are_remembered(chain, settings, fixed):
    tf, frames = TransformBuffer(), [*chain.split(), "eye_optical"]
    for index, child in enumerate(frames[1:]):
        add(tf, frames[index], child, pose((1, 0, 0)))
    found = place(tf, image(), None, Settings(**settings))
    assert (found.fixed_frame, found.trouble) == (fixed, "")
    assert found.pose[0, 3] == frames[::-1].index(fixed) if fixed else found.pose is None


def test_stale_odometry_costs_only_the_pose_and_a_missing_robot_all_points():
    tf = driving([0])
    add(tf, "base", "eye_optical")
    found = place(tf, image(1), None, Settings(target_frame="base"))
    assert found.to_output is not None and found.pose is None and "'odom'" in found.trouble
    assert not found.final and place(tf, image(6), None, Settings(target_frame="base")).final
    found = place(tf, image(0), None, Settings(robot_frames=["base", "hand"]))
    assert found.to_output is None and "'hand'" in found.trouble


def test_a_frame_whose_x_looks_forward_is_turned_first():
    tf, settings = TransformBuffer(), Settings(target_frame="base", robot_frames="hand")
    add(tf, "base", "robot/link/sensor", pose((0, 0, 1)))
    add(tf, "base", "hand", pose((2, 0, 1)))
    found = place(tf, image(0, "robot/link/sensor"), None, settings)
    np.testing.assert_allclose(found.to_output @ (0.05, -0.02, 0.69, 1), (0.69, -0.05, 1.02, 1))
    np.testing.assert_allclose(found.robot, [(0, 0, 2)])
