import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rgbd_segmentation import FrameError, Settings
from rgbd_segmentation.preprocess.preparation import prepare

COLOR, DEPTH = np.zeros((48, 64, 3), np.uint8), np.full((48, 64), 900, np.uint16)
POSE = np.eye(4)
POSE[:3] = np.column_stack([Rotation.from_rotvec((0.3, -1, 2)).as_matrix(), (1, 2, 3)])


def test_copies_keep_the_stamp_and_the_pose():
    frame = prepare(COLOR, DEPTH, None, Settings(), 12.5, POSE.round(3).tolist())
    copies = frame.resized((24, 32)), frame.cropped((2, 2, 9, 9)), frame.at_depth(1)
    for copy in (frame, *copies, pickle.loads(pickle.dumps(frame))):
        assert copy.stamp == 12.5
        np.testing.assert_allclose(copy.pose, POSE, atol=1e-3)
        assert np.linalg.det(copy.pose) == pytest.approx(1, abs=1e-12)


def test_a_pickle_holds_nothing_derived():
    frame = prepare(COLOR, DEPTH, None, Settings())
    plain, points = pickle.dumps(frame), frame.points
    assert len(pickle.dumps(frame)) == len(plain)
    np.testing.assert_array_equal(pickle.loads(plain).points, points)


@pytest.mark.parametrize(
    ("stamp", "pose", "cause"),
    [
        ("now", None, "seconds"),
        (np.nan, None, "seconds"),
        (0, POSE[:3], "4x4"),
        (0, "pose", "4x4"),
        (0, POSE.T, "transposed"),
        (0, POSE * np.nan, "finite"),
        (0, POSE @ np.diag([2, 2, 2, 1]), "rigid"),
        (0, POSE @ np.diag([1, -1, 1, 1]), "rigid"),
    ],
)
def test_bad_stamps_and_poses_name_the_cause(stamp, pose, cause):
    with pytest.raises(FrameError, match=cause):
        prepare(COLOR, DEPTH, None, Settings(), stamp, pose)
