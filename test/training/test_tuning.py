import json
from pathlib import Path

import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.cli.main import main
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.scores import scene_scores
from rgbd_segmentation.io import coco
from rgbd_segmentation.models.files import load_model

pytest.importorskip("torch", reason="training needs PyTorch: install the extra [train]")

from benchmarks.tuning import write_dataset
from rgbd_segmentation.jobs import tuning
from rgbd_segmentation.training import loop, scene_unet
from rgbd_segmentation.training import tuning as unet_tuning
from rgbd_segmentation.training.kinds import Kind


def table(seed):
    sample = scenes.cluttered_table(seed, 4).shoot((240, 320))
    sample.labels = scenes.object_truth(sample)
    return sample


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_dataset(folder, [table(seed) for seed in range(5)])
    return folder


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(unet_tuning, "_MOST_STEPS", 4)
    monkeypatch.setattr(scene_unet, "_CALIBRATION", 4)


def test_a_stopped_run_resumes_and_gives_a_model_that_loads(dataset, tmp_path, monkeypatch, capsys):
    model, losses, loss = tmp_path / "new" / "cell.onnx", [], scene_unet.scene_loss

    def counted(outputs, batch):
        losses.append(loss(outputs, batch))
        if len(losses) == 3:
            raise KeyboardInterrupt
        return losses[-1]

    monkeypatch.setattr(scene_unet, "scene_loss", counted)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    line = ["train", str(dataset), "-o", str(model)]
    assert main(line) == 130 and not model.exists()
    assert main(line) == 0 and len(losses) == 5 and not list(model.parent.glob(".*.pt"))
    said = capsys.readouterr()
    assert "Resuming" in said.err and "Trained on 4 frames. Panoptic quality on 1 " in said.out
    tuned, shipped, sample = load_model("scene", model), load_model("scene"), table(9)
    rows, cues = np.ones((2, 51), "f4"), np.ones((1, 40, 8, 8), "f4")
    assert (tuned["evidence"](rows)["merge"] == shipped["evidence"](rows)["merge"]).all()
    assert (tuned["cues"](cues)["border"] != shipped["cues"](cues)["border"]).any()
    regions = (rs.segment(sample.color, sample.depth, scene_model=own) for own in (model, ""))
    assert scene_scores(*regions)["covering"] > 0.9
    assert main(line) == 1 and "exists already" in capsys.readouterr().err


def test_the_report_warns_only_of_a_worse_model():
    assert "worse" in str(tuning.TuningReport(4, 1, 0.8, 0.7))
    assert "worse" not in str(tuning.TuningReport(4, 1, 0.7, 0.8))


def test_a_false_object_joins_its_surroundings_and_a_true_one_keeps_its_outline():
    sample = table(1)
    wanted = ("labels", "objects", "surfaces")
    seen = rs.Pipeline().process(sample.color, sample.depth, sample.camera, wanted=wanted)
    false = sample.labels == sample.labels.max()
    assert (seen.object_labels[false] > 0).mean() > 0.8
    truth = np.where(false, 1, sample.labels)
    example = unet_tuning.example_of(truth, seen)
    assert ((example.kinds == Kind.OBJECT) == (truth > 1)).all()
    assert (example.labels[truth > 1] == truth[truth > 1]).all()
    around = np.unique(example.labels[(truth == 1) & (seen.object_labels == 0)])
    assert np.isin(example.labels[false], around).all() and len(around) > 1


def test_bad_input_is_refused_before_any_training(dataset, tmp_path):
    document = json.loads((dataset / coco.ANNOTATIONS).read_text())
    cases = {
        "5 frames or more": {"images": document["images"][:4]},
        "no object": {"annotations": []},
    }
    for cause, change in cases.items():
        (file := dataset / "corrected.json").write_text(json.dumps(document | change))
        with pytest.raises(rs.FrameError, match=cause):
            tuning.tune_scene_model([file], tmp_path / "model.onnx", rs.Settings())
    other = rs.Settings(scene_model=str(Path(rs.__file__).with_name("models") / "object.onnx"))
    with pytest.raises(rs.ModelError, match="of the kind 'object'"):
        tuning.tune_scene_model([dataset], tmp_path / "model.onnx", other)
    assert not list(tmp_path.iterdir())
