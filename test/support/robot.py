"""A mobile base with a camera, at a rendered table. The scene's own frame is `odom`."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from rgbd_segmentation.evaluation.scenes import OBJECT, cluttered_table
from rgbd_segmentation.messages import wire

from . import messages as m
from .frames import SMALL

COUNT = 5


def pose(translation=(0, 0, 0), turn=(0, 0, 0)):
    """4x4. `turn` is a rotation vector."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), translation
    return matrix


BASE = pose((0.3, -0.9, -0.75), (0, 0, 1.2))  # base_link in odom, on the floor


@cache
def table():
    """The scene, and a frame of it."""
    scene = cluttered_table(3, COUNT)
    return scene, scene.shoot(SMALL)


def mount():
    """The camera in base_link."""
    return np.linalg.solve(BASE, table()[0].view.pose)


def link(parent, child, matrix, stamp=0):
    """A TFMessage."""
    turn = Rotation.from_matrix(matrix[:3, :3]).as_quat()
    transform = {
        "translation": dict(zip("xyz", matrix[:3, 3], strict=True)),
        "rotation": dict(zip("xyzw", turn, strict=True)),
    }
    fields = {"header": wire.header(stamp, parent), "child_frame_id": child, "transform": transform}
    return m.Draft(wire.TF_MESSAGE, {"transforms": [fields]})


def xyz(point):
    return np.array([point.x, point.y, point.z])


def miss(centres, frame=BASE):
    """Metres from each of the table's objects to the nearest of `centres`, which are in `frame`."""
    found = np.asarray(centres) @ frame[:3, :3].T + frame[:3, 3]
    truth = np.array([table()[0].body(OBJECT + number).centre for number in range(COUNT)])
    return np.linalg.norm(truth[:, None] - found, axis=2).min(axis=1)


def points_of(cloud):
    """(N, 3) positions and (N,) labels."""
    words = np.frombuffer(cloud.data, "<u4").reshape(-1, 5)
    return words[:, :3].view("<f4"), words[:, 4]
