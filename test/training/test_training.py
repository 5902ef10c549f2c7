import sys

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.evaluation.scenes import cluttered_table
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.models.files import load_model, save_networks
from support.frames import SMALL, arrays, room

torch = pytest.importorskip("torch", reason="training needs PyTorch: install the extra [train]")

from training import loop, losses, merges, object_model, scene_model  # noqa: E402
from training.export import export  # noqa: E402
from training.networks import Head, Perceptron, UNet  # noqa: E402

HEADS = {"border": Head(1, full=True), "embedding": Head(12), "more": Head(3, full=True)}


def trained(steps, checkpoint=None, stop=None):
    """A tiny U-Net that learns the sign of its first channel, and each step's loss."""
    torch.manual_seed(0)
    network, rng, history = UNet(2, (8, 8), {"sign": Head(1)}, 8), np.random.default_rng(0), []

    def batch_loss():
        if len(history) == stop:
            raise KeyboardInterrupt
        values = torch.tensor(rng.standard_normal((4, 2, 8, 8), "f4"))
        loss = losses.cross_entropy(network(values)["sign"], (values[:, :1] > 0).float())
        history.append(loss.item())
        return loss

    loop.fit(network, batch_loss, steps, rng, checkpoint, rate=0.03)
    return network.state_dict(), history


def test_the_optimizers_move_every_weight_and_lower_the_loss():
    (before, _), (after, history) = trained(0), trained(80)
    assert history[-1] < 0.3 * history[0]
    assert not [name for name in before if torch.equal(before[name], after[name])]


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_STEPS", 3)
    with pytest.raises(KeyboardInterrupt):
        trained(8, tmp_path / "run.pt", stop=4)
    resumed, history = trained(8, tmp_path / "run.pt")
    assert len(history) == 5
    torch.testing.assert_close(resumed, trained(8)[0], rtol=0, atol=0)


def test_an_exported_model_equals_pytorch_at_any_size(tmp_path):
    torch.manual_seed(0)
    networks = {
        "cues": UNet(40, (8, 16, 16), HEADS),
        "evidence": Perceptron(3 * torch.randn(9, 37) + 1, (8,), "merge"),
        "further": Perceptron(torch.randn(9, 4), (8,), "score"),
    }
    shapes = {"cues": (1, 40, 45, 61), "evidence": (5, 37), "further": (5, 4)}
    graphs = [export(networks[name], name, shape).graph for name, shape in shapes.items()]
    save_networks(tmp_path / "own.onnx", "scene", graphs)
    assert b"networks.py" not in (tmp_path / "own.onnx").read_bytes()
    model = load_model("scene", tmp_path / "own.onnx")
    cases = [("cues", (n, 40, h, w)) for n, h, w in ((1, 120, 160), (3, 9, 14), (1, 8, 301))]
    for name, shape in [*cases, ("evidence", (1, 37)), ("further", (70, 4))]:
        values = torch.randn(shape)
        found = {output: torch.tensor(a) for output, a in model[name](values.numpy()).items()}
        torch.testing.assert_close(found, networks[name](values), rtol=1e-4, atol=1e-4)


def test_the_losses_favour_the_truth():
    labels = np.repeat(np.array([[[1] * 8 + [2] * 8]], np.uint16), 16, axis=1)
    right, border = torch.tensor(labels == 2).float(), torch.full((1, 1, 16, 16), -9.0)
    border[..., 7:9] = 9
    assert losses.border_loss(border, labels) < 0.01 < 1 < losses.border_loss(-border, labels)
    assert losses.mask_loss(18 * right[None] - 9, right) < 0.01 < losses.mask_loss(border, right)
    apart, rng = 9 * right[None, :, ::2, ::2], np.random.default_rng(0)
    assert losses.embedding_loss(apart, labels, rng) < 0.03
    assert losses.embedding_loss(0 * apart, labels, rng) > 0.5


@pytest.mark.parametrize("kind", ["scene", "object"])
def test_a_script_makes_the_same_usable_model_twice(kind, tmp_path, monkeypatch):
    for seed in range(2):
        sample = cluttered_table(seed, 4).shoot(SMALL)
        for role in ("color", "depth", "labels", "mask"):
            write_png(tmp_path / f"{seed}_{role}.png", getattr(sample, role))
    monkeypatch.setattr(merges, "_STEPS", (5, 5))
    folders = [f"--{role}={tmp_path}" for role in ("objects", "tables", "rooms")]
    script, arguments = {
        "scene": (scene_model, [tmp_path, "--graphs=2"]),
        "object": (object_model, folders),
    }[kind]
    models = [tmp_path / "first.onnx", tmp_path / "second.onnx"]
    for model in models:
        line = ["", *map(str, arguments), "--steps=2", "--renders=4", f"--output={model}"]
        monkeypatch.setattr(sys, "argv", line)
        script.main()
    assert models[0].read_bytes() == models[1].read_bytes()
    assert rs.Pipeline(**{f"{kind}_model": models[0]}).process(*arrays(room())).labels.all()
