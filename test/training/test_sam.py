import json

import cv2
import numpy as np
import pytest

transformers = pytest.importorskip("transformers", reason="needs the extra [refine]")

from rgbd_segmentation.cli.parser import SAM
from rgbd_segmentation.io.coco import read_coco
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.refinement.choice import refined
from rgbd_segmentation.refinement.sam import load_sam
from support.commands import fails, succeeds
from support.frames import f_score, room


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sam")
    try:
        for part in (transformers.Sam2Processor, transformers.Sam2Model):
            part.from_pretrained(SAM).save_pretrained(folder)
    except OSError:
        pytest.skip(f"{SAM} cannot be downloaded")
    return folder


def test_a_rough_mask_becomes_the_objects(saved):
    sample = room()
    rough = cv2.dilate(np.roll(sample.mask, 3, axis=1).view(np.uint8), np.ones((7, 7), np.uint8))
    sharp = refined(rough, {1: 0.9}, load_sam(SAM, 1).propose(sample.color, rough))
    assert f_score(rough, sample.mask) < 0.9 and f_score(sharp, sample.mask) > 0.95


def test_a_data_set_is_refined_by_a_model_in_a_folder(saved, tmp_path):
    sample, frames, output = room(), tmp_path / "frames", tmp_path / "set"
    frames.mkdir()
    write_png(frames / "color.png", sample.color), write_png(frames / "depth.png", sample.depth)
    succeeds("dataset", frames, "-o", output)
    (plain,) = read_coco(output)
    assert "1 inputs done" in succeeds("dataset", frames, "-o", output, "--refine-model", saved)
    (sharp,) = read_coco(output)
    assert 0.9 < f_score(sharp.labels > 1, plain.labels > 1) < 1
    (video,) = json.loads((output / "annotations.json").read_text())["videos"]
    assert video["refined_by"] == str(saved)


def test_a_folder_without_the_model_is_refused_before_any_work(saved, tmp_path):
    arguments = "dataset", "frames", "-o", tmp_path / "set", "--refine-model", tmp_path
    assert "cannot load SAM 2.1" in fails(*arguments)
    transformers.Sam2Processor.from_pretrained(saved).save_pretrained(tmp_path)
    model = transformers.Sam2Model.from_pretrained(saved)
    model.save_pretrained(tmp_path, state_dict=dict(list(model.state_dict().items())[:5]))
    assert "does not hold the weights" in fails(*arguments)
