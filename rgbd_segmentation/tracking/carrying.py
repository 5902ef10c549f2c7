"""Moves what was seen in an earlier frame onto this one, in place of a look by the networks."""

from copy import copy
from dataclasses import replace

import cv2
import numpy as np

from ..core.frame import HALF_VGA, Frame, resize_nearest
from ..core.labels import Partition
from ..core.perception import Detections, Plane
from .motion import Motion

_COLOR_STEP = 20  # grey levels, beyond those of a pixel's neighbours
_MOST_NEW, _MOST_CHANGED = 0.08, 0.005  # of the image
_MOST_CHANGED_OF_ONE = 0.05  # of an object


def explains(motion: Motion, *objects: np.ndarray) -> bool:
    """Whether the flow accounts for the frame, and for each object in the earlier id images."""
    known = motion.carried(np.ones(motion.now.shape, np.uint8)).view(bool)
    before, square = motion.carried(motion.before.color), np.ones((3, 3), np.uint8)
    beyond = cv2.add(
        cv2.subtract(motion.now.color, cv2.dilate(before, square)),
        cv2.subtract(cv2.erode(before, square), motion.now.color),
    )
    changed = cv2.inRange(beyond, (0, 0, 0), (_COLOR_STEP,) * 3) == 0
    # The outlines of depth flicker, by a pixel at this size.
    changed |= cv2.erode((~motion.steady).view(np.uint8), square[:2, :2]).view(bool)
    changed &= known
    if motion.after_pause or known.mean() < 1 - _MOST_NEW or changed.mean() > _MOST_CHANGED:
        return False
    for ids in objects if changed.any() else ():
        wide = cv2.dilate(motion.carried(ids), square)  # what an object moves onto tells of it too
        numbers, counts = np.unique(wide[changed & (wide > 0)], return_counts=True)
        if (counts > _MOST_CHANGED_OF_ONE * np.bincount(wide[wide > 0])[numbers] + 1).any():
            return False
    return True


def carried_parts(partition: Partition, frame: Frame, motion: Motion) -> Partition:
    """The colours go with the parts, so that upsampling puts their outlines on `frame`'s edges."""
    small = copy(frame.resized(partition.frame.shape))
    small.color = motion.carried(partition.frame.color, cv2.BORDER_REPLICATE)
    return Partition(small, motion.carried(partition.parts, cv2.BORDER_REPLICATE), partition.groups)


def carried_mask(mask: np.ndarray, before: Frame, frame: Frame, motion: Motion) -> np.ndarray:
    small = before.at_most(HALF_VGA)
    both = Partition(small, resize_nearest(mask, small.shape).astype(np.int32), np.arange(2))
    mask = carried_parts(both, frame, motion).labels(np.arange(2), frame) > 0
    return mask if frame.ignored is None else mask & ~frame.ignored


def carried_detections(found: Detections, moved: Partition, motion: Motion) -> Detections | None:
    """The detections on their `moved` parts, or None if one of them is no longer in view."""
    step, planes = motion.step, []
    for plane in found.planes:
        offset = float(plane.offset - plane.normal @ step[:3, 3])
        planes.append(Plane(plane.kind, plane.normal @ step[:3, :3], offset))
    small, parts = moved.frame, moved.parts[::2, ::2]
    shown = np.ones(parts.shape, bool) if small.ignored is None else ~small.ignored[::2, ::2]
    for numbers, pixels, count in (
        (found.object_of, shown, len(found.scores)),
        (found.plane_of, shown & (small.depth[::2, ::2] > 0), len(planes)),
    ):
        sizes = np.bincount(parts[pixels], minlength=len(numbers))
        if not np.bincount(numbers, sizes, count + 1)[1:].all():
            return None
    return replace(found, partition=moved, planes=planes)
