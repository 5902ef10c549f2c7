import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.models.files import load_model, save_networks
from support.frames import SMALL, arrays, room

torch = pytest.importorskip("torch", reason="training needs PyTorch: install the extra [train]")

from training import detector, loop, losses, merges, object_model, scene_model
from training.examples import Example
from training.export import export
from training.kinds import Kind
from training.networks import Perceptron, UNet
from training.scene_dataset import training_groups

HEADS = dict(pixel_heads={"border": 1}, block_heads={"embedding": 12}, coarse_heads={"more": 3})


def trained(steps, checkpoint=None, stop=None):
    """A tiny U-Net that learns the sign of its first channel, and each step's loss."""
    torch.manual_seed(0)
    network, rng, history = (
        UNet(2, (8, 8), finest=8, pixel_heads={}, block_heads={"sign": 1}),
        np.random.default_rng(0),
        [],
    )

    def batch_loss():
        if len(history) == stop:
            raise KeyboardInterrupt
        values = torch.tensor(rng.standard_normal((4, 2, 8, 8), "f4"))
        loss = losses.binary_cross_entropy_with_logits(
            network(values)["sign"], (values[:, :1] > 0).float()
        )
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
        "cues": UNet(40, (8, 16, 16), finest=8, **HEADS),
        "evidence": Perceptron(3 * torch.randn(9, 43) + 1, (8,), "merge"),
        "further": Perceptron(torch.randn(9, 4), (8,), "other"),
    }
    shapes = {"cues": (1, 40, 45, 61), "evidence": (5, 43), "further": (5, 4)}
    graphs = [export(networks[name], name, shape).graph for name, shape in shapes.items()]
    save_networks(tmp_path / "own.onnx", "scene", graphs)
    assert b"networks.py" not in (tmp_path / "own.onnx").read_bytes()
    model = load_model("scene", tmp_path / "own.onnx")
    cases = [("cues", (n, 40, h, w)) for n, h, w in ((1, 120, 160), (3, 9, 14), (1, 8, 301))]
    for name, shape in [*cases, ("evidence", (1, 43)), ("further", (70, 4))]:
        values = torch.randn(shape)
        found = {output: torch.tensor(a) for output, a in model[name](values.numpy()).items()}
        torch.testing.assert_close(found, networks[name](values), rtol=1e-4, atol=1e-4)


def test_the_losses_favour_the_truth():
    labels = np.repeat(np.array([[1] * 8 + [2] * 8], np.uint16), 16, axis=0)
    example = Example(None, None, None, labels, np.where(labels == 2, Kind.OBJECT, Kind.WALL))
    batch = torch.utils.data.default_collate(
        [losses.scene_targets(example, np.random.default_rng(0))]
    )
    right, border = torch.tensor(labels == 2).float()[None], torch.full((1, 1, 16, 16), -9.0)
    border[..., 7:9] = 9
    truth = {
        "border": border,
        "objectness": 18 * right[None] - 9,
        "embedding": 9 * right[None, :, ::2, ::2],
        "kinds": 9 * torch.eye(4)[Kind.WALL].reshape(1, 4, 1, 1).expand(1, 4, 4, 4),
    }
    assert losses.scene_loss(truth, batch) < 0.03
    assert all(losses.scene_loss(truth | {name: 0 * truth[name]}, batch) > 0.1 for name in truth)
    assert losses.mask_loss(truth["objectness"], right) < 0.01 < losses.mask_loss(border, right)


def test_a_wider_network_starts_as_the_format_1_model_that_it_grew_from(tmp_path):
    widths, rng, arrays = (16, 32, 48, 64, 64), np.random.default_rng(0), {}
    for name, layer in UNet(40, widths, finest=16, pixel_heads={"all": 4}).layers.items():
        arrays[name] = layer.weight.detach().permute(2, 3, 1, 0).numpy()
        arrays[f"{name}_bias"] = rng.normal(0, 0.1, len(layer.bias)).astype("f4")
    for name, shape in (("merge0", (37, 4)), ("merge1", (4, 4)), ("merge_head", (4, 1))):
        arrays |= {name: np.zeros(shape, "f4"), f"{name}_bias": np.zeros(shape[1], "f4")}
    np.savez(tmp_path / "old.npz", kind="scene", format_version=1, **arrays)
    network, values = scene_model.scene_unet(), torch.randn(1, 40, 32, 48)
    network.start_from(tmp_path / "old.npz", scene_model.FORMAT_1_ROWS)
    for name, old in load_model("scene", tmp_path / "old.npz")["cues"](values.numpy()).items():
        torch.testing.assert_close(network(values)[name], torch.tensor(old), rtol=1e-3, atol=1e-3)


def test_the_scene_unet_trains_and_gives_every_output():
    options = Namespace(seed=0, start=None, steps=2, checkpoint=None)
    outputs = scene_model.train_unet(training_groups([], 2), options)(np.ones((1, 40, 8, 8), "f4"))
    assert set(outputs) == {"border", "objectness", "embedding", "kinds"}


@pytest.mark.parametrize("kind", ["scene", "object"])
def test_a_script_makes_the_same_usable_model_twice(kind, tmp_path, monkeypatch):
    for seed in range(2):
        sample = scenes.cluttered_table(seed, 4).shoot(SMALL)
        images = {
            "color": sample.color,
            "depth": sample.depth,
            "labels": scenes.object_truth(sample),
        }
        for role, image in images.items():
            write_png(tmp_path / f"{seed}_{role}.png", image)
    monkeypatch.setattr(merges, "_STEPS", (5, 5))
    for plan in ("_LINKS", "_SCORES"):
        monkeypatch.setattr(detector, plan, ((4,), 5))
    # An untrained U-Net would give the small networks no objects to learn from.
    shipped = str(Path(rs.__file__).with_name("models") / "scene.onnx")
    script, arguments = {
        "scene": (scene_model, ["--graphs=6", f"--unet={shipped}"]),
        "object": (object_model, []),
    }[kind]
    models = [tmp_path / "first.onnx", tmp_path / "second.onnx"]
    for model in models:
        line = ["", str(tmp_path), *arguments, "--steps=2", "--plain=4", f"--output={model}"]
        monkeypatch.setattr(sys, "argv", line)
        script.main()
    assert models[0].read_bytes() == models[1].read_bytes()
    assert rs.Pipeline(**{f"{kind}_model": models[0]}).process(*arrays(room())).labels.all()
