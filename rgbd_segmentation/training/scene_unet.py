"""The scene model's U-Net: its layers, its training and its export."""

from functools import partial

import numpy as np

from ..models.cues import FRAME_CHANNELS, frame_cues
from ..models.network import Network
from ..scene.learned.graph import EMBEDDING_SIZE
from .augmentation import Rng
from .export import export, quantized
from .loop import Plan, batches, fit
from .losses import scene_loss, scene_targets
from .networks import UNet, as_bytes
from .scene_dataset import Groups, draw_window

SHAPE, _WINDOW = (240, 320), (192, 224)
_CALIBRATION = 32  # frames


def scene_unet() -> UNet:
    return UNet(
        FRAME_CHANNELS,
        (16, 32, 64, 96, 128),
        residuals=(3, 4),
        pixel_heads={"border": 1, "objectness": 1},
        block_heads={"embedding": EMBEDDING_SIZE},
        coarse_heads={"kinds": 4, "votes": 3},
    )


def train_unet(network: UNet, groups: Groups, plan: Plan) -> None:
    def draw(rng: Rng) -> dict[str, np.ndarray]:
        example = draw_window(groups, _WINDOW, rng)
        return scene_targets(example, rng) | {"cues": as_bytes(frame_cues(example.frame()))}

    source = partial(batches, draw, plan)
    fit(network, lambda batch: scene_loss(network.on_bytes(batch["cues"]), batch), source, plan)


def exported_unet(network: UNet, groups: Groups, rng: Rng) -> Network:
    cues = [frame_cues(draw_window(groups, SHAPE, rng).frame()) for _ in range(_CALIBRATION)]
    return quantized(export(network, "cues", (1, FRAME_CHANNELS, 45, 61)), cues)
