"""The windows that the scene network learns from, drawn from real and rendered frames."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..core.camera import Shape
from ..evaluation import scenes
from . import augmentation
from .augmentation import Rng
from .examples import Example, loaded, read_examples
from .kinds import Kind

UNLABELLED = 65535  # measured, but in no true region: its outline is a border, its inside unknown
FIRST_TRAINING_SEED = 1_000_000  # benchmarks and tests render seeds below this
_SHARES = {"renders": 0.66, "rooms": 0.25, "tables": 0.04, "objects": 0.02, "plain": 0.03}
_DONORS = {"renders": 0.35, "rooms": 0.2, "tables": 0.3, "objects": 0.15}
_HELD_BACK = 8

type Groups = dict[str, list[Example | Path]]


def training_groups(folders: Sequence[Path], plain: int) -> Groups:
    """`plain` counts further frames from the package's own renderer, which has the posters."""
    groups: Groups = {name: [] for name in _SHARES}
    for folder in folders:
        renders = sorted(folder.glob("*.npz"))
        name, examples = ("renders", renders) if renders else read_examples(folder)
        groups[name] += examples
    photos = [loaded(room).color for room in groups["rooms"][::5]]
    seeds = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + plain)
    return groups | {"plain": [_plain_example(seed, photos) for seed in seeds]}


def _plain_example(seed: int, photos: list[np.ndarray]) -> Example:
    rng = np.random.default_rng(seed)
    if seed % 2:
        scene = scenes.cluttered_table(seed, int(rng.integers(5, 21)), photos)
    else:
        scene = scenes.mimic_scene(seed, crowded=seed % 4 == 0, photos=photos)
    sample = scene.shoot((240, 320), seed=seed, noise=rng.uniform(0.3, 1.5) * (rng.random() > 0.1))
    assert sample.labels is not None
    kinds = np.full(256, Kind.OBJECT)
    kinds[: scenes.OBJECT] = Kind.WALL
    kinds[[0, scenes.FLOOR, scenes.TABLE]] = Kind.UNKNOWN, Kind.FLOOR, Kind.SUPPORT
    return Example.of(sample, sample.labels, kinds[sample.labels])


def split(groups: Groups) -> tuple[Groups, Groups]:
    """Frames for the U-Net, and frames for the small networks after it.

    A U-Net knows its few real frames by heart, and the small networks would trust it too much.
    """
    first, second = dict(groups), dict(groups)
    for name in ("rooms", "tables"):
        first[name] = [e for n, e in enumerate(groups[name], 1) if n % _HELD_BACK]
        second[name] = groups[name][_HELD_BACK - 1 :: _HELD_BACK] * 15 + groups[name]
    return first, second


def _view(groups: Groups, shares: dict[str, float], shape: Shape, rng: Rng) -> tuple[str, Example]:
    odds = np.array([share * bool(groups.get(name)) for name, share in shares.items()])
    name = str(rng.choice(list(shares), p=odds / odds.sum()))
    example = loaded(groups[name][rng.integers(len(groups[name]))])
    size = np.array(example.shape[::-1])
    zoom = rng.uniform(-0.35, 0.25) if name in ("renders", "tables") else rng.uniform(-0.45, 0.2)
    extent = np.array(shape[::-1]) * max(size) / 320 * np.exp(zoom + rng.normal(0, 0.04, 2))
    centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * np.maximum(size - extent, 0.05 * size)
    angle, mirror = augmentation.roll(rng, 0.08), rng.random() < 0.5
    return name, augmentation.viewed(
        example, centre, extent, shape, angle=angle, mirror=mirror, border=cv2.BORDER_CONSTANT
    )


def draw_window(groups: Groups, shape: Shape, rng: Rng) -> Example:
    """A varied window of `shape`, at about the scale of a 320x240 frame."""
    name, example = _view(groups, _SHARES, shape, rng)
    rendered = name in ("renders", "plain")
    if rng.random() < (0.08 if rendered else 0.25) and any(groups.get(own) for own in _DONORS):
        example = augmentation.pasted(example, _view(groups, _DONORS, shape, rng)[1], rng)
    if not rendered:
        example.labels[(example.labels == 0) & (example.depth > 0)] = UNLABELLED
    example, mishap = augmentation.relit(example, rng), rng.random()
    if mishap < 0.035:
        example = augmentation.darkened(example, rng)
    elif mishap > 0.97:
        example = augmentation.flattened(example, rng)
    if name != "renders":
        example = augmentation.misaligned(example, rng, 0.6)
    if not rendered and rng.random() < 0.35:
        example = augmentation.remeasured(example, rng)
    if rng.random() < 0.07:
        example = augmentation.with_holes(example, rng)
    return _with_void(example, rng) if rng.random() < (0.06 if rendered else 0.2) else example


def _with_void(example: Example, rng: Rng) -> Example:
    """A region that returns nothing, or a pane of glass that looks like what is around it."""
    height, width = example.labels.shape
    if rng.random() < 0.7:
        void = example.labels == example.labels[rng.integers(height), rng.integers(width)]
        return replace(example, depth=example.depth * ~void)
    pane = np.zeros((height, width), np.uint8)
    x, y, across, down = rng.integers((30, 30, 24, 24), (width - 30, height - 30, 70, 60)).tolist()
    if rng.random() < 0.7:
        cv2.rectangle(pane, (x - across, y - down), (x + across, y + down), 1, -1)
    else:
        cv2.ellipse(pane, (x, y), (across, down), 0, 0, 360, 1, -1)
    inside = (pane > 0) & (example.labels > 0) & (example.labels != UNLABELLED)
    inside &= example.kinds != Kind.OBJECT
    labels = np.where(inside, example.labels + np.uint16(30000), example.labels)
    return replace(example, depth=example.depth * (pane == 0), labels=labels)
