"""Tunes a scene model's U-Net to frames whose truth is a list of objects."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..core.frame import resize_nearest
from ..core.holes import fill_nearest
from ..core.perception import KIND_NAMES
from ..errors import ModelError
from ..models.files import Model, save_networks
from ..result import Result
from .examples import Example
from .kinds import Kind
from .loop import Plan
from .networks import UNet
from .scene_dataset import Groups
from .scene_unet import exported_unet, scene_unet, train_unet

_AREA = 448 * 336
_RATE = 6e-4
_MOST_STEPS = 1_000_000


def example_of(truth: np.ndarray, seen: Result) -> Example:
    """`truth` says nothing of the background, so there the model learns what it has `seen`.

    That keeps its regions and surfaces as they were.
    """
    assert seen.labels is not None and seen.object_labels is not None
    kinds = np.full(truth.shape, Kind.OTHER, np.uint8)
    for surface in seen.surfaces:
        kinds[surface.mask] = KIND_NAMES.index(surface.kind)
    _, regions = np.unique(seen.labels, return_inverse=True)
    false = (truth == 1) & (seen.object_labels > 0)
    # What it took for an object becomes part of whatever is around that.
    regions, kinds = (fill_nearest(own, (truth == 1) & ~false) for own in (regions, kinds))
    labels = np.where(truth == 1, regions + truth.max() + 1, truth).astype(np.uint16)
    kinds[truth > 1], kinds[truth == 0] = Kind.OBJECT, Kind.UNKNOWN
    frame = seen.frame.at_most(_AREA)
    frame = frame.at_depth(1) if frame.estimated else frame
    small = (resize_nearest(own, frame.shape) for own in (labels, kinds))
    return Example(frame.color, frame.depth, frame.camera, *small)


def unet_of(model: Model) -> UNet:
    network = scene_unet()
    try:
        network.start_from(model["cues"].graph)
    except (KeyError, RuntimeError) as cause:
        raise ModelError(
            f"{model['cues'].source} has other layers than the shipped scene model, "
            "so it cannot be tuned: leave out scene_model"
        ) from cause
    return network


def tune(
    model: Model, examples: Sequence[Example], minutes: float, checkpoint: Path, output: Path
) -> None:
    """Writes `model` with a tuned U-Net. Its small networks stay."""
    network, cores = unet_of(model), len(os.sched_getaffinity(0))
    plan = Plan(_MOST_STEPS, _RATE, minutes=minutes, checkpoint=checkpoint)
    if torch.cuda.is_available():
        plan = replace(plan, device="cuda", batch=32, workers=min(cores, 8))
    torch.set_num_threads(cores)
    groups: Groups = {"tables": [*examples]}
    train_unet(network, groups, plan)
    tuned = {**model, "cues": exported_unet(network, groups, np.random.default_rng(0))}
    save_networks(output, "scene", [own.graph for own in tuned.values()])
