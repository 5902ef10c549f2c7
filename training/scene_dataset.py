"""The frames that the scene model learns from: labelled folders and rendered scenes, varied."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation.core.camera import Shape
from rgbd_segmentation.core.holes import fill_nearest
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.io.folders import read_folder

from . import augmentation
from .augmentation import Example, Rng

UNLABELLED = 65535  # measured, but in no true region: its outline is a border, its inside unknown
FIRST_TRAINING_SEED = 1_000_000  # benchmarks and tests render seeds below this
_RENDERED_SHARE = 0.2
_GAP = 5  # pixels of unlabelled seam that count as part of the nearest region


def labelled_examples(folder: Path) -> list[Example]:
    examples = []
    for sample in read_folder(folder):
        if sample.labels is None or sample.depth is None:
            raise SystemExit(f"frame {sample.name} in {folder} needs a depth and a labels image")
        examples.append(Example.of(sample, sample.labels))
        labels = examples[-1].labels
        near = cv2.dilate(labels, np.ones((2 * _GAP + 1,) * 2, np.uint8)) > 0
        unknown = UNLABELLED * (examples[-1].depth > 0)
        labels[:] = np.where(near, fill_nearest(labels, labels > 0), unknown)
    return examples


def rendered_examples(
    count: int, photos: list[np.ndarray], shape: Shape, rng: Rng
) -> list[Example]:
    """Mostly cluttered tables, and some single objects before posters."""
    examples = []
    for seed in range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + count):
        if seed % 6:
            scene = scenes.cluttered_table(seed, int(rng.integers(5, 21)), photos)
        else:
            scene = scenes.mimic_scene(seed, photos=photos)
        sample = scene.shoot(shape, seed=seed, noise=rng.uniform(0.3, 1.5) * (rng.random() > 0.1))
        assert sample.labels is not None
        examples.append(Example.of(sample, sample.labels))
    return examples


class SceneDataset:
    """Draws varied examples. A folder's share grows with its size to the power 0.75."""

    def __init__(self, folders: list[list[Example]], rendered: list[Example], rng: Rng) -> None:
        self._groups, self._rng = [*folders, rendered], rng
        sizes = np.array([len(folder) for folder in folders]) ** 0.75
        self._shares = [*((1 - _RENDERED_SHARE) * sizes / sizes.sum()), _RENDERED_SHARE]

    def draw(self, shape: Shape) -> Example:
        """A window of `shape` at about the scale of a 320x240 frame."""
        rng = self._rng
        group = self._groups[rng.choice(len(self._groups), p=self._shares)]
        example = group[rng.integers(len(group))]
        size = np.array(example.depth.shape[::-1])
        extent = np.array(shape[::-1]) * max(size) / 320 * np.exp(rng.uniform(-0.4, 0.15))
        centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * np.maximum(size - extent, 0.05 * size)
        angle, mirror = augmentation.roll(rng, 0.1), rng.random() < 0.5
        example = augmentation.viewed(
            example, centre, extent, shape, angle=angle, mirror=mirror, border=cv2.BORDER_CONSTANT
        )
        example = augmentation.relit(example, rng)
        rendered = group is self._groups[-1]
        mishap = rng.random()
        if mishap < (0.12 if rendered else 0.04):
            example = augmentation.darkened(example, rng)
        elif mishap > 0.965:
            example = augmentation.flattened(example, rng)
        if rendered:
            example = augmentation.misaligned(example, rng, 0.8)
        elif rng.random() < 0.3:
            example = augmentation.remeasured(example, rng)
        if rng.random() < 0.12:
            example = augmentation.with_holes(example, rng)
        return _with_void(example, rng) if rng.random() < 0.2 else example


def _with_void(example: Example, rng: Rng) -> Example:
    """A region that returns nothing, or a pane of glass that looks like what is around it."""
    height, width = example.labels.shape
    if rng.random() < 0.6:
        void = example.labels == example.labels[rng.integers(height), rng.integers(width)]
        return replace(example, depth=example.depth * ~void)
    pane = np.zeros((height, width), np.uint8)
    x, y, across, down = rng.integers((30, 30, 24, 24), (width - 30, height - 30, 70, 60)).tolist()
    if rng.random() < 0.7:
        cv2.rectangle(pane, (x - across, y - down), (x + across, y + down), 1, -1)
    else:
        cv2.ellipse(pane, (x, y), (across, down), 0, 0, 360, 1, -1)
    inside = (pane > 0) & (example.labels > 0) & (example.labels != UNLABELLED)
    labels = np.where(inside, example.labels + np.uint16(30000), example.labels)
    return replace(example, depth=example.depth * (pane == 0), labels=labels)
