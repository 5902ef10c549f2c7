"""The library's functions for single frames."""

from typing import Any

import numpy as np

from .core.camera import Camera
from .core.frame import checked_color
from .core.perception import Prompts
from .core.prompts import checked_prompt
from .geometry.inventory import Inventory, Object
from .preprocess import monocular
from .preprocess.preparation import prepare
from .segmenter import Segmenter
from .settings import Settings, checked

_DEFAULTS = Settings()


def segment(
    color: np.ndarray, depth: np.ndarray | None, camera: Camera | None = None, **settings: Any
) -> np.ndarray:
    """Split a frame into surfaces and objects.

    `color` is (H, W, 3) RGB uint8. `depth` is uint16 millimetres or float metres, holes and all,
    and registered to the colour image. Without a `camera`, a Kinect's field of view is assumed.
    Keywords are settings, such as `preset="paper"` or `detail=1`.

    Returns (H, W) uint16 region ids, from 1 with the largest first. They are all 0, with a
    `NoDepthWarning`, if no depth is valid.
    """
    chosen = _DEFAULTS.with_keywords(settings).changed(mode="scene")
    segmenter, frame = Segmenter(chosen), prepare(color, depth, camera, chosen)
    if not frame.valid.any():
        return np.zeros(frame.shape, np.uint16)
    regions = segmenter(frame, Prompts(regions=True)).regions
    assert regions is not None
    return regions.labels(regions.ids_by_size(), frame)


def find_objects(
    color: np.ndarray, depth: np.ndarray | None, camera: Camera | None = None, **settings: Any
) -> list[Object]:
    """Find every object in view. The arguments are those of `segment`.

    Returns the objects best first, with ids from 1, in the optical frame.
    """
    chosen = _DEFAULTS.with_keywords(settings).changed(mode="scene")
    segmenter, frame = Segmenter(chosen), prepare(color, depth, camera, chosen)
    found = segmenter(frame, Prompts(detections=True)).detections if frame.valid.any() else None
    if found is None:
        return []
    ids = (np.arange(len(items) + 1) for items in (found.scores, found.planes))
    inventory = Inventory(frame, found, *ids)
    _ = inventory.object_labels  # now, as the caller may fill `color` with the next image
    return inventory.objects({})


def extract_object(
    color: np.ndarray,
    depth: np.ndarray | None,
    camera: Camera | None = None,
    *,
    box: tuple[float, float, float, float] | None = None,
    point: tuple[float, float] | None = None,
    **settings: Any,
) -> np.ndarray:
    """Find the foreground object, or the one in `box` (x, y, width, height) or at `point` (x, y).

    The arguments are those of `segment`; with `depth=None`, depth is estimated from colour.
    Returns an (H, W) bool mask, which is empty if there is no object.
    """
    chosen = _DEFAULTS.with_keywords(settings).changed(mode="object")
    segmenter, frame = Segmenter(chosen), prepare(color, depth, camera, chosen)
    prompt = checked_prompt(box, point, frame.shape)
    if not frame.valid.any():
        return np.zeros(frame.shape, bool)
    return np.asarray(segmenter(frame, Prompts(object=prompt)).mask)


def estimate_depth(color: np.ndarray, *, depth_model: Any = "") -> np.ndarray:
    """Guess (H, W) float32 metres from an RGB image. `depth_model` is a file from `train-depth`."""
    return monocular.estimate_depth(checked_color(color), checked("depth_model", depth_model))
