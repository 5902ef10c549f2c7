"""Rebuilds the object model: a U-Net that gives a mask, with or without a prompt."""

import argparse

import cv2
import numpy as np
import torch

from rgbd_segmentation.models.cues import FRAME_CHANNELS
from rgbd_segmentation.models.files import INTERFACES, save_networks
from rgbd_segmentation.objects.learned.views import PROMPT_CHANNELS, VIEW, prompted_cues

from .export import export
from .loop import fit, outputs_for
from .losses import mask_loss
from .networks import UNet
from .object_dataset import ObjectDataset
from .options import BATCH, parsed
from .scene_dataset import training_groups

_WIDTHS = (16, 32, 64, 80, 96)
_RATE = 1.5e-3


def main() -> None:
    options = parsed(argparse.ArgumentParser(description=__doc__), steps=5000)
    rng = np.random.default_rng(options.seed)
    groups = training_groups(options.folders, options.plain)
    dataset = ObjectDataset(groups, options.plain, rng)
    network = UNet(FRAME_CHANNELS + PROMPT_CHANNELS, _WIDTHS, finest=16, pixel_heads={"mask": 1})
    if options.start:
        network.start_from(options.start, range(4))

    def batch_loss() -> torch.Tensor:
        tasks = [dataset.draw() for _ in range(BATCH)]
        views = np.stack([prompted_cues(example.frame(), prompt) for example, prompt in tasks])
        masks = np.stack([cv2.resize(e.labels.astype(np.float32), VIEW[::-1]) for e, _ in tasks])
        return mask_loss(outputs_for(network, views)["mask"].float(), torch.tensor(masks))

    fit(network, batch_loss, options.steps, rng, options.checkpoint, _RATE)
    exported = export(network, "view", INTERFACES["object"]["view"].example)
    save_networks(options.output, "object", [exported.graph])


if __name__ == "__main__":
    main()
