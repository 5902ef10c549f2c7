"""Rebuilds the object model: a U-Net that gives a mask, with or without a prompt."""

import argparse
from functools import partial

import cv2
import numpy as np
from torch import Tensor

from rgbd_segmentation.models.cues import FRAME_CHANNELS
from rgbd_segmentation.models.files import INTERFACES, load_model, save_networks
from rgbd_segmentation.models.network import Network
from rgbd_segmentation.objects.learned.views import PROMPT_CHANNELS, VIEW, prompted_cues
from rgbd_segmentation.training.augmentation import Rng
from rgbd_segmentation.training.export import export, quantized
from rgbd_segmentation.training.loop import Batch, Plan, batches, fit
from rgbd_segmentation.training.losses import mask_loss
from rgbd_segmentation.training.networks import UNet, as_bytes
from rgbd_segmentation.training.scene_dataset import training_groups

from .object_dataset import ObjectDataset
from .options import parsed

_CALIBRATION = 100  # views


def object_unet() -> UNet:
    widths = (16, 32, 64, 96, 128)
    return UNet(FRAME_CHANNELS + PROMPT_CHANNELS, widths, residuals=(2, 3), pixel_heads={"mask": 1})


def train_unet(network: UNet, dataset: ObjectDataset, plan: Plan) -> None:
    def draw(rng: Rng) -> dict[str, np.ndarray]:
        example, prompt = dataset.draw(rng)
        mask = cv2.resize(255 * example.labels.astype(np.uint8), VIEW[::-1])
        return {"view": as_bytes(prompted_cues(example.frame(), prompt)), "mask": mask}

    def loss_of(batch: Batch) -> Tensor:
        return mask_loss(network.on_bytes(batch["view"])["mask"], batch["mask"] / 255)

    fit(network, loss_of, partial(batches, draw, plan), plan)


def exported_unet(network: UNet, dataset: ObjectDataset, rng: Rng) -> Network:
    tasks = (dataset.draw(rng) for _ in range(_CALIBRATION))
    views = [prompted_cues(example.frame(), prompt) for example, prompt in tasks]
    return quantized(export(network, "view", INTERFACES["object"]["view"].example), views)


def main() -> None:
    options, plan = parsed(argparse.ArgumentParser(description=__doc__), Plan(steps=40_000))
    network, rng = object_unet(), np.random.default_rng(plan.seed)
    dataset = ObjectDataset(training_groups(options.folders, options.plain), options.plain, rng)
    if options.start:
        network.start_from(load_model("object", options.start)["view"].graph)
    train_unet(network, dataset, plan)
    save_networks(options.output, "object", [exported_unet(network, dataset, rng).graph])


if __name__ == "__main__":
    main()
