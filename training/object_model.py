"""Rebuilds the object model: a U-Net that gives a mask, with or without a prompt."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch

from rgbd_segmentation.models.cues import FRAME_CHANNELS
from rgbd_segmentation.models.files import INTERFACES, save_networks
from rgbd_segmentation.objects.learned.views import PROMPT_CHANNELS, VIEW, prompted_cues

from .export import export
from .loop import fit
from .losses import mask_loss
from .networks import Head, UNet
from .object_dataset import ObjectDataset, labelled_frames, masked_targets
from .options import BATCH, parsed

_WIDTHS = (16, 32, 64, 80, 96)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=Path, required=True, help="frames with masks")
    parser.add_argument("--tables", type=Path, required=True, help="labels, where 1 is the table")
    parser.add_argument("--rooms", type=Path, required=True, help="frames with labels")
    options = parsed(parser, steps=32000, renders=1600)
    rng = np.random.default_rng(options.seed)
    tables, rooms = labelled_frames(options.tables), labelled_frames(options.rooms)
    dataset = ObjectDataset(masked_targets(options.objects), tables, rooms, options.renders, rng)
    network = UNet(FRAME_CHANNELS + PROMPT_CHANNELS, _WIDTHS, {"mask": Head(1, full=True)})

    def batch_loss() -> torch.Tensor:
        tasks = [dataset.draw() for _ in range(BATCH)]
        views = np.stack([prompted_cues(example.frame(), prompt) for example, prompt in tasks])
        masks = np.stack([cv2.resize(e.labels.astype(np.float32), VIEW[::-1]) for e, _ in tasks])
        return mask_loss(network(torch.tensor(views))["mask"], torch.tensor(masks))

    fit(network, batch_loss, options.steps, rng, options.checkpoint)
    exported = export(network, "view", INTERFACES["object"]["view"].example)
    save_networks(options.output, "object", [exported.graph])


if __name__ == "__main__":
    main()
