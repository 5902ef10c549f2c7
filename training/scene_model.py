"""Rebuilds the scene model: the U-Net, then the networks that merge, link and score."""

import argparse

import numpy as np
import torch

from rgbd_segmentation.models.cues import FRAME_CHANNELS, frame_cues
from rgbd_segmentation.models.files import INTERFACES, load_model, save_networks
from rgbd_segmentation.models.network import Network
from rgbd_segmentation.scene.learned.graph import EMBEDDING_SIZE

from .augmentation import Rng
from .detector import train_detector
from .export import export
from .loop import fit, outputs_for
from .losses import scene_loss, scene_targets
from .merges import LabelledGraph, train_merges
from .networks import UNet
from .options import BATCH, parsed
from .scene_dataset import Groups, draw_window, training_groups

_SHAPE, _WINDOW = (240, 320), (192, 224)
_RATE = 2e-3
FORMAT_1_ROWS = [*range(4), *range(8, 8 + EMBEDDING_SIZE)]  # the border and the embedding


def scene_unet() -> UNet:
    return UNet(
        FRAME_CHANNELS,
        (16, 32, 64, 96, 128),
        finest=32,
        residuals=(3, 4),
        pixel_heads={"border": 1, "objectness": 1},
        block_heads={"embedding": EMBEDDING_SIZE},
        coarse_heads={"kinds": 4},
    )


def labelled_graphs(groups: Groups, unet: Network, count: int, rng: Rng) -> list[LabelledGraph]:
    """Frames in which only the foreground is known say nothing of what should merge."""
    whole: Groups = groups | {"objects": []}
    return [LabelledGraph.of(draw_window(whole, _SHAPE, rng), unet) for _ in range(count)]


def train_unet(groups: Groups, options: argparse.Namespace) -> Network:
    network, rng = scene_unet(), np.random.default_rng(options.seed)
    if options.start:
        network.start_from(options.start, FORMAT_1_ROWS)

    def batch_loss() -> torch.Tensor:
        examples = [draw_window(groups, _WINDOW, rng) for _ in range(BATCH)]
        targets = torch.utils.data.default_collate([scene_targets(e, rng) for e in examples])
        cues = np.stack([frame_cues(example.frame()) for example in examples])
        return scene_loss(outputs_for(network, cues), targets)

    fit(network, batch_loss, options.steps, rng, options.checkpoint, _RATE)
    return export(network, "cues", INTERFACES["scene"]["cues"].example)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=2400, help="frames for the small networks")
    parser.add_argument("--unet", help="keep the U-Net of this model")
    options = parsed(parser, steps=16000)
    groups = training_groups(options.folders, options.plain)
    unet = (
        load_model("scene", options.unet)["cues"] if options.unet else train_unet(groups, options)
    )
    rng = np.random.default_rng([options.seed, 1])
    graphs = labelled_graphs(groups, unet, options.graphs, rng)
    merges = train_merges(graphs, rng)
    networks = [unet, merges, *train_detector(graphs, merges, rng)]
    save_networks(options.output, "scene", [network.graph for network in networks])


if __name__ == "__main__":
    main()
