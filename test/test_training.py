import sys

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.evaluation.scenes import cluttered_table
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.networks.unet import run_unet
from support.frames import SMALL, arrays, room
from training import merges, object_model, scene_model
from training.descent import new_unet
from training.gradients import Tape, Traced


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    weights = new_unet(16, (16, 16), rng)
    source, pull = np.pad(
        rng.standard_normal((2, 10, 12, 16), "f4"), [(0, 0), (1, 1), (1, 1), (0, 0)]
    )
    gradients = {name: 0 * array for name, array in weights.items()}
    tape = Tape(weights, gradients)
    run_unet(weights, Traced(source, is_input=True), tape)
    tape.backward(pull.copy())
    for name, gradient in gradients.items():
        step = 1e-3 * gradient / np.linalg.norm(gradient)
        ahead, behind = (
            run_unet(weights | {name: weights[name] + s}, source) for s in (step, -step)
        )
        assert np.vdot(ahead - behind, pull) == pytest.approx(2 * np.vdot(step, gradient), rel=0.03)


@pytest.mark.parametrize("kind", ["scene", "object"])
def test_a_script_makes_the_same_usable_model_twice(kind, tmp_path, monkeypatch):
    for seed in range(2):
        sample = cluttered_table(seed, 4).shoot(SMALL)
        for role in ("color", "depth", "labels", "mask"):
            write_png(tmp_path / f"{seed}_{role}.png", getattr(sample, role))
    monkeypatch.setattr(merges, "_STEPS", (5, 5))
    script, arguments = {
        "scene": (scene_model, [tmp_path, "--lessons=2"]),
        "object": (
            object_model,
            [f"--{role}={tmp_path}" for role in ("objects", "tables", "rooms")],
        ),
    }[kind]
    models = [tmp_path / "first.npz", tmp_path / "second.npz"]
    for model in models:
        line = ["", *map(str, arguments), "--steps=2", "--renders=4", f"--output={model}"]
        monkeypatch.setattr(sys, "argv", line)
        script.main()
    first, second = map(np.load, models)
    assert all((first[name] == second[name]).all() for name in first)
    assert rs.Pipeline(**{f"{kind}_model": models[0]}).process(*arrays(room())).labels.all()
