"""Rebuilds the scene model from folders of labelled frames."""

import argparse
from pathlib import Path

import numpy as np
import torch

from rgbd_segmentation.models.cues import FRAME_CHANNELS, frame_cues
from rgbd_segmentation.models.files import INTERFACES, load_model, save_networks
from rgbd_segmentation.models.network import Network
from rgbd_segmentation.scene.learned.graph import EMBEDDING_SIZE

from .augmentation import Rng
from .export import export
from .loop import fit
from .losses import border_loss, embedding_loss
from .merges import LabelledGraph, train_merges
from .networks import Head, UNet
from .options import BATCH, parsed
from .scene_dataset import SceneDataset, labelled_examples, rendered_examples

_SHAPE, _WINDOW = (240, 320), (192, 256)
_WIDTHS = (16, 32, 48, 64, 64)
_HEADS = {"border": Head(1, full=True), "embedding": Head(EMBEDDING_SIZE)}


def scene_dataset(folders: list[Path], renders: int, rng: Rng) -> SceneDataset:
    labelled = [labelled_examples(folder) for folder in folders]
    photos = [example.color for group in labelled for example in group[:: len(group) // 100 + 1]]
    return SceneDataset(labelled, rendered_examples(renders, photos, _SHAPE, rng), rng)


def labelled_graphs(dataset: SceneDataset, borders: Network, count: int) -> list[LabelledGraph]:
    return [LabelledGraph.of(dataset.draw(_SHAPE), borders) for _ in range(count)]


def train_borders(dataset: SceneDataset, steps: int, rng: Rng, checkpoint: Path | None) -> Network:
    network = UNet(FRAME_CHANNELS, _WIDTHS, _HEADS)

    def batch_loss() -> torch.Tensor:
        examples = [dataset.draw(_WINDOW) for _ in range(BATCH)]
        labels = np.stack([example.labels for example in examples])
        outputs = network(torch.tensor(np.stack([frame_cues(e.frame()) for e in examples])))
        pairs = embedding_loss(outputs["embedding"], labels, rng)
        return border_loss(outputs["border"], labels) + pairs / 2

    fit(network, batch_loss, steps, rng, checkpoint)
    return export(network, "cues", INTERFACES["scene"]["cues"].example)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="with <id>_color, _depth and _labels")
    parser.add_argument("--graphs", type=int, default=3000, help="frames for the merge network")
    parser.add_argument("--borders", type=Path, help="keep this model's U-Net")
    options = parsed(parser, steps=20000, renders=2400)
    if options.borders:
        borders = load_model("scene", options.borders)["cues"]
    else:
        rng = np.random.default_rng(options.seed)
        dataset = scene_dataset(options.folders, options.renders, rng)
        borders = train_borders(dataset, options.steps, rng, options.checkpoint)
    rng = np.random.default_rng([options.seed, 1])
    dataset = scene_dataset(options.folders, options.renders // 4, rng)
    merges = train_merges(labelled_graphs(dataset, borders, options.graphs), rng)
    save_networks(options.output, "scene", [borders.graph, merges.graph])


if __name__ == "__main__":
    main()
