import numpy as np
import pytest

pytest.importorskip("mujoco", reason="the generator needs the extra [render]")

from rgbd_segmentation.training.examples import Example
from rgbd_segmentation.training.kinds import Kind
from support.frames import room
from training.rendering.frames import Renderer
from training.rendering.layouts import layout_of
from training.rendering.things import Things, points_of


def test_a_seed_gives_the_same_frame_whose_truth_fits_its_depth(tmp_path):
    first, second = (next(Renderer([room().color]).examples(3)) for _ in range(2))
    first.save(tmp_path / "frame.npz")
    stored = Example.load(tmp_path / "frame.npz")
    assert (stored.color == second.color).all() and (stored.labels == second.labels).all()
    np.testing.assert_allclose(stored.depth, second.depth, atol=6e-4)
    assert len(np.unique(stored.labels[stored.kinds == Kind.OBJECT])) > 1
    level = (stored.kinds <= Kind.SUPPORT) & (stored.depth > 0)
    largest = level & (stored.labels == np.bincount(stored.labels[level]).argmax())
    rays, nearness = stored.camera.rays(stored.shape)[largest], 1 / stored.depth[largest]
    assert np.median(abs(rays @ np.linalg.lstsq(rays, nearness)[0] / nearness - 1)) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_settles_inside_its_bin(seed):
    rng = np.random.default_rng(seed)
    layout = layout_of(Things(rng, ()).mix(12), "bin", "heap", rng)
    things = [points_of(thing) for kind, thing in layout.regions if kind == Kind.OBJECT]
    lowest = np.array([points[:, 2].min() for points in things])
    assert len(things) == 12 and lowest.min() > -0.02 and np.median(lowest) < 0.08
    assert all((abs(points.mean(axis=0)[:2]) < layout.reach).all() for points in things)
