"""Rebuilds the scene model: the U-Net, then the networks that merge, link and score."""

import argparse

import numpy as np

from rgbd_segmentation.models.files import load_model, save_networks
from rgbd_segmentation.models.network import Network
from rgbd_segmentation.training.augmentation import Rng
from rgbd_segmentation.training.loop import Plan
from rgbd_segmentation.training.scene_dataset import Groups, draw_window, split, training_groups
from rgbd_segmentation.training.scene_unet import SHAPE, exported_unet, scene_unet, train_unet

from .detector import train_detector
from .merges import LabelledGraph, train_merges
from .options import parsed


def labelled_graphs(groups: Groups, unet: Network, count: int, rng: Rng) -> list[LabelledGraph]:
    """Frames in which only the foreground is known say nothing of what should merge."""
    whole: Groups = groups | {"objects": []}
    return [LabelledGraph.of(draw_window(whole, SHAPE, rng), unet) for _ in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=4000, help="frames for the small networks")
    options, plan = parsed(parser, Plan(steps=50_000))
    seen, unseen = split(training_groups(options.folders, options.plain))
    network, rng = scene_unet(), np.random.default_rng([plan.seed, 1])
    if options.start:
        network.start_from(load_model("scene", options.start)["cues"].graph)
    train_unet(network, seen, plan)
    unet = exported_unet(network, seen, rng)
    graphs = labelled_graphs(unseen, unet, options.graphs, rng)
    merges = train_merges(graphs, rng)
    networks = [unet, merges, *train_detector(graphs, merges, rng)]
    save_networks(options.output, "scene", [network.graph for network in networks])


if __name__ == "__main__":
    main()
