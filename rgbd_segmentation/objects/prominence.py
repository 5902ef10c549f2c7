"""Makes the unasked mask one object."""

import numpy as np

from ..core.frame import Frame, resize_nearest
from ..core.perception import Detections

_SURE = 0.6  # the score of an object that can stand for the foreground
_SAME = 0.85  # the IoU above which a mask already is one of the objects
_EXPLAINED = 0.6  # the share of a mask that objects and planes must make up for it to be replaced
_MANY = 4  # objects; a mask with as many is a bin or a table of them
_RIVAL, _ASTRAY = 0.05, 0.4  # shares of a mask: on a second object; on planes
_UNSALIENT = 0.05  # what a pixel outside the mask adds to an object's prominence


def single_object(
    frame: Frame, salient: np.ndarray, found: Detections, excluded: np.ndarray
) -> np.ndarray:
    """The most prominent of the objects, in place of a `salient` mask of several, or of none.

    What stands out may be too large to be listed, such as a chair or a person. That is kept.
    """
    found = found.without(found.partition.frame.voids)
    partition, count = found.partition, len(found.scores) + 1
    objects = found.object_of.take(partition.parts)
    small = resize_nearest(salient, partition.frame.shape)
    sizes, shared = (np.bincount(own, minlength=count) for own in (objects.ravel(), objects[small]))
    scores, area = np.append(0, found.scores), shared.sum()
    on_planes = np.count_nonzero(found.plane_of.take(partition.parts[small]))
    sure = scores > _SURE
    # With no rival to tell apart, the close view's outline is the better one.
    crowded = np.count_nonzero(sure & (shared > _RIVAL * area)) > 1 or sure.sum() > _MANY
    astray = on_planes >= _ASTRAY * area
    explained = shared @ scores + on_planes >= _EXPLAINED * area
    explained |= np.count_nonzero(sure & (2 * shared > sizes)) >= _MANY
    matched = (shared > _SAME * (sizes + area - shared))[1:].any()
    if matched or not (sure.any() and explained and (crowded or astray)):
        return salient
    prominence = np.sqrt(shared + _UNSALIENT * sizes) * scores**4
    return (partition.labels(found.object_of == prominence.argmax(), frame) > 0) & ~excluded
