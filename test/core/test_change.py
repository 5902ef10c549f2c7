import numpy as np
import pytest

from rgbd_segmentation.cli.parser import parse
from rgbd_segmentation.core.change import changed_share
from rgbd_segmentation.core.frame import Frame
from support.frames import room

VGA = (480, 640)
LEAST = parse(["dataset", "in", "-o", "out"]).min_change


def change(color, depth):
    first = room(VGA)
    return changed_share(Frame.of(first.color, first.depth, None), Frame.of(color, depth, None))


def test_noise_holes_and_a_tremble_are_no_change():
    again = room(VGA, seed=1)
    grain = np.random.default_rng(0).normal(0, 6, again.color.shape)
    color, depth = np.clip(again.color + grain, 0, 255).astype(np.uint8), again.depth.copy()
    depth[100:140, 100:140] = 0
    color[:, 1:], depth[:, 1:] = color[:, :-1].copy(), depth[:, :-1].copy()
    assert change(color, depth) < LEAST


@pytest.mark.parametrize("seed", range(5))
def test_a_small_thing_is_a_change_in_colour_or_in_depth_alone(seed):
    again, (top, left) = room(VGA, seed=1), np.random.default_rng(seed).integers(50, 400, 2)
    color, depth = again.color.copy(), again.depth.copy()
    color[top : top + 4, left : left + 50] ^= 128  # a pen
    depth[top : top + 24, left : left + 24] = 0.85 * depth[top : top + 24, left : left + 24]
    assert change(color, again.depth) > LEAST
    assert change(again.color, depth) > LEAST


def test_another_size_is_a_change():
    assert change(room().color, room().depth) == 1
