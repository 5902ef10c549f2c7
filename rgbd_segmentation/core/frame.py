"""A registered colour and depth pair, and what both methods derive from it."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from ..errors import FrameError
from .camera import Camera, Shape, same_proportions, size_text
from .depth import to_metres
from .holes import fill_nearest
from .normals import surface_normals
from .sparse import close_gaps
from .transforms import checked_pose

VGA = 640 * 480
HALF_VGA = 320 * 240
QUARTER_VGA = 160 * 120
_LEAST_SIDE = 8
_VOID_SIDE = 0.08  # of the longer side; a hole that such a square fits is a void
_BLIND_RIM = 0.05  # registration leaves a strip without depth around the image, which is no void

Box = tuple[int, int, int, int]  # x, y, width, height

# glibc hands large blocks back to the system, and each frame would fault its images in again.
# Freeing one block of this size raises its threshold for that, as mallopt(3) describes.
np.empty(12 << 20, np.uint8)


class Frame:
    """`color` (H, W, 3) RGB uint8 and `depth` (H, W) float32 metres with 0 for missing.

    `estimated` depth was guessed from the colour image. `stamp` is in seconds, and `pose` (4x4)
    leads from the optical frame to a fixed one. `ignored` (H, W) bool is the robot itself.
    Everything else is computed once, when a stage first asks for it.
    """

    def __init__(
        self,
        color: np.ndarray,
        depth: np.ndarray,
        camera: Camera,
        estimated: bool = False,
        stamp: float | None = None,
        pose: np.ndarray | None = None,
        measured: np.ndarray | None = None,
        ignored: np.ndarray | None = None,
    ) -> None:
        self.color, self.depth, self.camera, self.estimated = color, depth, camera, estimated
        self.stamp, self.pose, self._measured, self.ignored = stamp, pose, measured, ignored
        self.workspace_pose = pose  # from the optical frame to that of the `workspace` setting
        self.shape: Shape = (depth.shape[0], depth.shape[1])
        self._sizes: dict[Shape, Frame] = {}
        self._derived: dict[object, np.ndarray] = {}

    def __reduce__(self) -> tuple[type[Frame], tuple[Any, ...]]:
        """What was derived is left out, as it is several times the images' size."""
        images = self.color, self.depth, self.camera, self.estimated
        return Frame, (*images, self.stamp, self.pose, self._measured, self.ignored)

    @classmethod
    def of(
        cls,
        color: np.ndarray,
        depth: np.ndarray | None,
        camera: Camera | None,
        stamp: float | None = None,
        pose: np.ndarray | None = None,
    ) -> Frame:
        """Check a user's arrays. With `depth=None`, every depth is missing."""
        color = checked_color(color)
        shape = (color.shape[0], color.shape[1])
        metres = np.zeros(shape, np.float32) if depth is None else to_metres(depth)
        if not same_proportions(shape, (metres.shape[0], metres.shape[1])):
            raise FrameError(
                f"colour is {size_text(shape)} but depth is {size_text(metres.shape)}: "
                "depth must be registered to the colour image"
            )
        camera = checked_camera(camera, shape)
        if stamp is not None and not (isinstance(stamp, numbers.Real) and math.isfinite(stamp)):
            raise FrameError(f"stamp must be a number of seconds, or None, not {stamp!r}")
        stamp = None if stamp is None else float(stamp)
        pose = None if pose is None else checked_pose(pose)
        dense = close_gaps(metres)
        measured = None if dense is metres else resize_nearest(metres > 0, shape)
        return cls(color, resize_nearest(dense, shape), camera, False, stamp, pose, measured)

    @cached_property
    def valid(self) -> np.ndarray:
        """(H, W) bool: where there is depth."""
        return self.depth > 0

    @property
    def measured(self) -> np.ndarray:
        """(H, W) bool: `valid`, less the gaps that were closed in sparse depth.

        Resized and cropped copies are for the methods, and count those gaps as measured.
        """
        if self.estimated:
            return np.zeros(self.shape, bool)
        return self.valid if self._measured is None else self._measured

    @cached_property
    def filled(self) -> np.ndarray:
        """(H, W) float32 metres without holes. A frame with no measurement is flat at 1 m."""
        return fill_nearest(self.depth, self.valid) if self.valid.any() else self.depth + 1

    @cached_property
    def lab(self) -> np.ndarray:
        """(H, W, 3) uint8 CIELab as OpenCV packs it: L times 2.55, a and b plus 128."""
        return cv2.cvtColor(self.color, cv2.COLOR_RGB2Lab)

    @cached_property
    def points(self) -> np.ndarray:
        """(H, W, 3) float32 positions in the optical frame, from filled depth."""
        return self.camera.rays(self.shape) * self.filled[..., None]

    @cached_property
    def normals(self) -> np.ndarray:
        """(3, H, W) float32 unit normals, from filled depth."""
        return surface_normals(self.filled, self.camera)

    @cached_property
    def voids(self) -> np.ndarray:
        """(H, W) bool: large areas with no return, such as glass or sky."""
        holes = (~self.valid).view(np.uint8)
        side, rim = (int(share * max(self.shape)) | 1 for share in (_VOID_SIDE, _BLIND_RIM))
        inner = np.zeros_like(holes)
        inner[rim:-rim, rim:-rim] = holes[rim:-rim, rim:-rim]
        cores = cv2.erode(inner, np.ones((side, side), np.uint8))
        if not cores.any():
            return cores.view(bool)
        # Growing further than they shrank, the cores take their holes' own outline.
        wide = cv2.morphologyEx(holes, cv2.MORPH_OPEN, np.ones((side // 4 | 1,) * 2, np.uint8))
        near = cv2.dilate(cores, np.ones((side + 4 * rim,) * 2, np.uint8))
        count, pieces = cv2.connectedComponents(wide & near)
        return (np.bincount(pieces[cores > 0], minlength=count) > 0)[pieces]

    def derived(self, compute: Callable[[Frame], np.ndarray]) -> np.ndarray:
        """`compute(self)`, made once."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return self._derived[compute]

    def at_area(self, pixels: int) -> Frame:
        """The frame with about so many pixels and even sides, which frees stages from its size."""
        half = math.sqrt(pixels / self.depth.size) / 2
        height, width = (max(2 * round(side * half), _LEAST_SIDE) for side in self.shape)
        return self.resized((height, width))

    def at_most(self, pixels: int) -> Frame:
        return self if self.depth.size <= pixels else self.at_area(pixels)

    def resized(self, shape: Shape) -> Frame:
        if shape == self.shape:
            return self
        if shape not in self._sizes:
            camera = self.camera.moved(0, 0, shape[1] / self.shape[1], shape[0] / self.shape[0])
            # Depth is sampled, not averaged: a mean across an outline is a point in mid-air.
            depth = resize_nearest(self.depth, shape)
            self._sizes[shape] = self._with(resize_smooth(self.color, shape), depth, camera)
            if self.ignored is not None:
                self._sizes[shape].ignored = resize_nearest(self.ignored, shape)
        return self._sizes[shape]

    def cropped(self, box: Box) -> Frame:
        color, depth = (image[window(box)].copy() for image in (self.color, self.depth))
        return self._with(color, depth, self.camera.moved(box[0], box[1], 1, 1))

    def mirrored(self) -> Frame:
        """It has no pose, as no rigid transform mirrors."""
        camera = replace(self.camera, cx=self.shape[1] - 1 - self.camera.cx)
        return Frame(
            cv2.flip(self.color, 1), cv2.flip(self.depth, 1), camera, self.estimated, self.stamp
        )

    def at_depth(self, metres: float) -> Frame:
        """The colour image alone: flat at one distance, or with no return for 0."""
        depth = np.full(self.shape, metres, np.float32)
        return Frame(self.color, depth, self.camera, False, self.stamp, self.pose)

    def _with(self, color: np.ndarray, depth: np.ndarray, camera: Camera) -> Frame:
        frame = Frame(color, depth, camera, self.estimated, self.stamp, self.pose)
        frame.workspace_pose = self.workspace_pose
        return frame


def checked_color(color: np.ndarray) -> np.ndarray:
    color = np.asarray(color)
    if color.dtype != np.uint8 or color.ndim != 3 or color.shape[2] != 3 or color.size == 0:
        raise FrameError(
            f"color must be RGB uint8 of shape (H, W, 3), not {color.dtype} of shape {color.shape}"
        )
    # Numba compiles a kernel again for a read-only array.
    return np.require(color, requirements=("C", "W"))


def checked_ignore(ignore: np.ndarray | None, shape: Shape) -> np.ndarray | None:
    """A copy of a user's mask, or None if it holds nothing."""
    if ignore is None:
        return None
    mask = np.array(ignore, order="C")
    if mask.dtype != bool or mask.shape != shape:
        raise FrameError(
            f"ignore must be bool of shape {shape}, not {mask.dtype} of shape {mask.shape}"
        )
    return mask if mask.any() else None


def checked_camera(camera: Camera | None, shape: Shape) -> Camera:
    if camera is not None and not isinstance(camera, Camera):
        raise FrameError(f"camera must be a Camera, not {type(camera).__name__}")
    return camera.fitted(shape) if camera else Camera.nominal(shape)


def window(box: Box) -> tuple[slice, slice]:
    x, y, width, height = box
    return slice(y, y + height), slice(x, x + width)


def resize_nearest(image: np.ndarray, shape: Shape) -> np.ndarray:
    if image.shape[:2] == shape:
        return image
    if image.dtype == bool:
        return resize_nearest(image.view(np.uint8), shape).view(bool)
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(image.shape[:2], shape, strict=True)
    )
    # Taking columns is the slow step, so it gets the smaller number of rows.
    if shape[0] > len(image):
        return image.take(columns, axis=1).take(rows, axis=0)
    return image.take(rows, axis=0).take(columns, axis=1)


def resize_smooth(image: np.ndarray, shape: Shape) -> np.ndarray:
    # Halving is OpenCV's fast case, and keeps the last linear step from aliasing.
    while image.shape[0] >= 2 * shape[0] and image.shape[1] >= 2 * shape[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[:2] == shape else cv2.resize(image, shape[::-1])
