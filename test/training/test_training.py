import sys
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.models.cues import frame_cues
from rgbd_segmentation.models.files import load_model, save_networks
from rgbd_segmentation.scene.learned import graph
from support.frames import SMALL, arrays, room

torch = pytest.importorskip("torch", reason="training needs PyTorch: install the extra [train]")

from rgbd_segmentation.training import loop, losses, scene_unet
from rgbd_segmentation.training.examples import Example
from rgbd_segmentation.training.export import export
from rgbd_segmentation.training.kinds import Kind
from rgbd_segmentation.training.networks import Perceptron, UNet, as_bytes
from rgbd_segmentation.training.scene_dataset import training_groups
from training import detector, merges, object_model, scene_model

HEADS = dict(pixel_heads={"border": 1}, block_heads={"embedding": 12}, coarse_heads={"more": 3})


def draw(rng):
    return {"values": rng.standard_normal((2, 8, 8), "f4")}


def trained(steps, stop=None, **plan):
    """A tiny U-Net that learns the sign of its first channel, and each step's loss."""
    torch.manual_seed(0)
    network, history = UNet(2, (8, 8), pixel_heads={}, block_heads={"sign": 1}), []

    def loss_of(batch):
        if len(history) == stop:
            raise KeyboardInterrupt
        loss = losses.binary_cross_entropy_with_logits(
            network(batch["values"])["sign"], (batch["values"][:, :1] > 0).float()
        )
        history.append(loss.item())
        return loss

    plan = loop.Plan(steps, rate=0.03, batch=4, **plan)
    loop.fit(network, loss_of, partial(loop.batches, draw, plan), plan)
    return network.state_dict(), history


def test_the_optimizers_move_every_weight_and_lower_the_loss():
    (before, _), (after, history) = trained(0), trained(80)
    assert history[-1] < 0.3 * history[0]
    assert not [name for name in before if torch.equal(before[name], after[name])]


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        trained(8, stop=3, checkpoint=tmp_path / "run.pt")
    resumed, history = trained(8, checkpoint=tmp_path / "run.pt")
    assert len(history) == 5
    torch.testing.assert_close(resumed, trained(8)[0], rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_workers_change_nothing_and_echoes_repeat_earlier_batches():
    def stream(**plan):
        batches = loop.batches(draw, loop.Plan(6, batch=1, **plan), 0)
        return [batch["values"].sum().item() for batch in batches]

    alone, echoed = stream(), stream(echoes=2)
    assert stream(workers=2) == alone == echoed[::3] and len(set(alone)) == 6
    assert all(value in alone[: step // 3 + 1] for step, value in enumerate(echoed))


def test_a_run_ends_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=count(0, 10).__next__))
    assert len(trained(1000, minutes=1)[1]) == 6


def test_an_exported_model_equals_pytorch_at_any_size(tmp_path):
    torch.manual_seed(0)
    networks = {
        "cues": UNet(40, (8, 16, 16), **HEADS),
        "evidence": Perceptron(3 * torch.randn(9, 51) + 1, (8,), "merge"),
        "further": Perceptron(torch.randn(9, 4), (8,), "other"),
    }
    shapes = {"cues": (1, 40, 45, 61), "evidence": (5, 51), "further": (5, 4)}
    graphs = [export(networks[name], name, shape).graph for name, shape in shapes.items()]
    save_networks(tmp_path / "own.onnx", "scene", graphs)
    assert b"networks.py" not in (tmp_path / "own.onnx").read_bytes()
    model = load_model("scene", tmp_path / "own.onnx")
    cases = [("cues", (n, 40, h, w)) for n, h, w in ((1, 120, 160), (3, 9, 14), (1, 8, 301))]
    for name, shape in [*cases, ("evidence", (1, 51)), ("further", (70, 4))]:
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
        "votes": batch["votes"],
        "kinds": 9 * torch.eye(4)[Kind.WALL].reshape(1, 4, 1, 1).expand(1, 4, 4, 4),
    }
    assert losses.scene_loss(truth, batch) < 0.03
    assert all(losses.scene_loss(truth | {name: 0 * truth[name]}, batch) > 0.1 for name in truth)
    assert losses.mask_loss(truth["objectness"], right) < 0.01 < losses.mask_loss(border, right)


def test_each_cell_votes_for_the_centre_of_its_region():
    labels = np.ones((32, 48), np.uint16)
    labels[8:16, 4:36], labels[24:26, 8:40] = 2, 3
    example = Example(None, None, None, labels, np.where(labels > 1, Kind.OBJECT, Kind.WALL))
    votes = losses.scene_targets(example, np.random.default_rng(0))["votes"]
    x, y, _, logs = graph._centres(votes)
    for cells, centre in ((np.s_[2:4, 1:9], (19.5, 11.5)), (np.s_[6, 2:10], (23.5, 24.5))):
        assert x[cells] == pytest.approx(centre[0]) and y[cells] == pytest.approx(centre[1])
    assert np.exp(logs[2, 1]) == pytest.approx(np.sqrt((32**2 + 8**2) / 12 + 4), rel=0.01)


def test_the_shipped_unet_comes_back_from_its_bytes_and_goes_into_them_again():
    shipped, network = load_model("scene")["cues"], scene_unet.scene_unet()
    network.start_from(shipped.graph)
    groups, cues = training_groups([], 4), frame_cues(Frame.of(*arrays(room())))
    again = scene_unet.exported_unet(network, groups, np.random.default_rng(0))(cues[None])
    restored = network.on_bytes(torch.tensor(as_bytes(cues)[None]))
    for name, values in shipped(cues[None]).items():
        for other in (again[name], restored[name].detach().numpy()):
            assert abs(other - values).mean() < 0.1 * values.std(), name


def test_the_scene_unet_trains_and_gives_every_output():
    network = scene_unet.scene_unet()
    scene_unet.train_unet(network, training_groups([], 2), loop.Plan(2, batch=2))
    outputs = network(torch.ones(1, 40, 8, 8))
    assert set(outputs) == {"border", "objectness", "embedding", "kinds", "votes"}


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
        "scene": (scene_model, ["--graphs=6", f"--start={shipped}"]),
        "object": (object_model, []),
    }[kind]
    models = [tmp_path / "first.onnx", tmp_path / "second.onnx"]
    for model in models:
        line = ["", str(tmp_path), *arguments, "--steps=2", "--plain=4", f"--output={model}"]
        monkeypatch.setattr(sys, "argv", line)
        script.main()
    assert models[0].read_bytes() == models[1].read_bytes()
    assert rs.Pipeline(**{f"{kind}_model": models[0]}).process(*arrays(room())).labels.all()
