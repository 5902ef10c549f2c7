"""Oriented boxes around the measured points of regions."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ..core.frame import HALF_VGA, Frame, resize_nearest

_LEAST_POINTS, _MOST_POINTS, _MOST_NORMALS = 12, 2000, 300
_GAP = 0.03  # of the distance: a wider gap in depth separates a region from stray pixels
_RIM_STEP = 0.025  # of the distance
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_STRAY_SHARE = 0.25  # of the largest cluster
_TRIM = 0.002  # the share of points that may lie beyond each face, as noise
_SAME_FACE = np.cos(np.radians(25))
_STEADINESS = 1.02  # last frame's axes stay while their box is at most this much larger
_TURNS = Rotation.create_group("O").as_matrix()  # the 24 ways to name a box's axes


@dataclass(frozen=True)
class OrientedBox:
    """In metres, in the optical frame or the pose's. The columns of `axes` are its x, y and z."""

    centre: np.ndarray
    axes: np.ndarray
    size: np.ndarray

    @property
    def quaternion(self) -> np.ndarray:
        """The rotation as x, y, z, w."""
        return Rotation.from_matrix(self.axes).as_quat(canonical=True)


def fit_boxes(
    frame: Frame, labels: np.ndarray, earlier: dict[int, OrientedBox]
) -> dict[int, OrientedBox]:
    """A box for each label above 0 that has measured points. Axes follow the `earlier` boxes'."""
    if frame.estimated:
        return {}
    small = frame.at_most(HALF_VGA)
    flat = _without_rims(resize_nearest(labels, small.shape) * small.valid, small.depth).ravel()
    pixels = np.flatnonzero(flat)
    pixels = pixels[np.argsort(flat[pixels], kind="stable")]
    rays, normals = small.camera.rays(small.shape).reshape(-1, 3), small.normals.reshape(3, -1)
    pose, boxes = np.eye(4) if frame.pose is None else frame.pose, {}
    for own in np.split(pixels, np.flatnonzero(flat[pixels[1:]] != flat[pixels[:-1]]) + 1):
        if len(own) >= _LEAST_POINTS:
            label, own = int(flat[own[0]]), _spread(own, _MOST_POINTS)
            own = own[_without_strays(small.depth.take(own))]
            points = rays[own] * small.depth.take(own)[:, None]
            faces = normals[:, _spread(own, _MOST_NORMALS)].T @ pose[:3, :3].T
            boxes[label] = _box(points @ pose[:3, :3].T + pose[:3, 3], faces, earlier.get(label))
    return boxes


def _without_rims(labels: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Clears the pixels along an outline whose depth is the background's."""
    inner = cv2.erode(labels, _NEIGHBOURS) == cv2.dilate(labels, _NEIGHBOURS)
    farthest = cv2.dilate(depth * inner, _NEIGHBOURS)
    return labels * ((depth <= farthest * (1 + _RIM_STEP)) | (farthest == 0))


def _spread(items: np.ndarray, most: int) -> np.ndarray:
    """At most so many, at golden-ratio steps, which no image width can line up with."""
    if len(items) <= most:
        return items
    return items[(np.arange(most) * 0.6180339887 % 1 * len(items)).astype(np.intp)]


def _without_strays(depths: np.ndarray) -> np.ndarray:
    order = np.argsort(depths)
    ordered = depths[order]
    clusters = np.cumsum(np.diff(ordered, prepend=ordered[0]) > _GAP * ordered)
    sizes = np.bincount(clusters)
    return order[sizes[clusters] >= _STRAY_SHARE * sizes.max()]


def _box(points: np.ndarray, normals: np.ndarray, earlier: OrientedBox | None) -> OrientedBox:
    """The largest face gives one axis, and the smallest rectangle around its view the others.

    Principal axes would not do: a camera sees only some faces, and those pull them askew.
    """
    seeds = _spread(normals, 24)
    facing = seeds[(seeds @ normals.T > _SAME_FACE).sum(axis=1).argmax()]
    for _ in range(4):
        facing = (normals @ facing > _SAME_FACE) @ normals
        facing /= np.linalg.norm(facing)
    basis = np.linalg.svd(facing[None].astype(float))[2].T
    basis[:, 2] *= np.sign(np.linalg.det(basis))
    angle = np.radians(cv2.minAreaRect((points @ basis[:, 1:]).astype(np.float32))[2])
    axes = basis @ Rotation.from_rotvec([angle, 0, 0]).as_matrix()
    reference = np.eye(3) if earlier is None else earlier.axes
    box = _enclosing(
        points, axes @ _TURNS[(_TURNS * (axes.T @ reference)).sum(axis=(1, 2)).argmax()]
    )
    if earlier is None:
        return box
    steady = _enclosing(points, earlier.axes)
    return steady if np.prod((steady.size + 0.01) / (box.size + 0.01)) <= _STEADINESS else box


def _enclosing(points: np.ndarray, axes: np.ndarray) -> OrientedBox:
    along, beyond = np.sort((points @ axes).T), int(_TRIM * len(points))
    low, high = along[:, beyond], along[:, -1 - beyond]
    return OrientedBox(axes @ (low + high) / 2, axes, high - low)
