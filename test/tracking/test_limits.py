"""What a robot leaves out: itself, and all beyond its workspace."""

from functools import cache

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.evaluation.scenes import OBJECT, cluttered_table
from rgbd_segmentation.pipeline import PARTS
from support.frames import SMALL, arrays


@cache
def table():
    scene = cluttered_table(1, count=8)
    return scene.shoot(SMALL), scene.view.pose


@pytest.mark.parametrize("seed", range(3))
def test_ignored_pixels_are_in_no_object_mask_or_surface(seed):
    (sample, _), ignore = table(), np.zeros(SMALL, bool)
    top, left = np.random.default_rng(seed).integers(40, 130, 2)
    ignore[top:, left : left + 70] = True
    result = rs.Pipeline().process(*arrays(sample), wanted=PARTS, ignore=ignore)
    for image in (result.object_labels, result.surface_labels, result.mask):
        assert image.any() and not image[ignore].any()
    assert all(found.mask.any() for found in result.objects + result.surfaces)


@pytest.mark.parametrize("ignore", [np.zeros((3, 4), bool), np.zeros(SMALL)])
def test_a_bad_ignore_mask_is_refused(ignore):
    with pytest.raises(rs.FrameError, match="ignore must be bool of shape"):
        rs.Pipeline().process(*arrays(table()[0]), ignore=ignore)


def test_the_workspace_is_in_the_output_frame():
    sample, pose = table()
    whole, half = (
        rs.Pipeline(workspace=box).process(*arrays(sample), pose=pose, wanted=PARTS)
        for box in ((), (0, -1, -0.1, 1, 1, 1))
    )
    across = np.array([found.box.centre[0] for found in whole.objects])
    assert 0 < (across > 0.02).sum() <= len(half.objects) <= (across > -0.02).sum() < len(across)
    assert min(found.box.centre[0] for found in half.objects) > -0.02
    assert set(np.unique(half.object_labels)) == {0, *(found.id for found in half.objects)}
    assert np.median(half.cloud(object_only=True)["x"]) > 0
    assert np.mean(sample.labels[half.mask] >= OBJECT) > 0.9
