"""Frames with known truth."""

from functools import cache

import numpy as np

from rgbd_segmentation.evaluation.scenes import demo_room
from rgbd_segmentation.evaluation.scores import mask_scores, scene_scores

SMALL = (240, 320)


@cache
def room(shape=SMALL, progress=0.0, seed=0):
    """The demo's room. It is shared, so copy before changing it."""
    return demo_room(progress).shoot(shape, seed=seed)


def arrays(sample):
    return sample.color, sample.depth, sample.camera


def f_score(found, truth):
    return mask_scores(found > 0, truth)["f"]


def covering(found, truth):
    return scene_scores(found, truth)["covering"]


def largest_share(labels):
    return np.bincount(labels.ravel()).max() / labels.size


def main_label(labels):
    return int(np.bincount(labels.ravel()).argmax())


def wall(color=(150, 150, 140), metres=2.0, shape=SMALL):
    """Colour with a sensor's grain, and float depth."""
    grain = np.random.default_rng(0).normal(0, 2, (*shape, 3))
    return np.clip(grain + color, 0, 255).astype(np.uint8), np.full(shape, metres, np.float32)
