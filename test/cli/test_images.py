import json
import subprocess
import sys
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.images import read_array
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.evaluation.panoptic import Matches, object_scores
from rgbd_segmentation.io.pictures import write_png
from support import bags
from support import messages as m
from support.commands import fails, run, succeeds
from support.frames import arrays, f_score, room


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, image):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, image)
    else:
        path.write_bytes(m.encoded(image, path.suffix.lower()))
    return path


def only(pattern):
    (path,) = Path("out").glob(pattern)
    return read_array(path)


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("7_color.png", "7_depth.png"),
        ("Café 1_Color.PNG", unicodedata.normalize("NFD", "café 1_DEPTH.TIFF")),
        ("RGB/my frame.tif", "Depth/my frame.npy"),
        ("rgb/a.npy", "depth/a.png"),
        ("rgb/rgb_001.png", "depth/depth_001.png"),
        ("color001.png", "depth001.png"),
        ("rgb.png", "depth.png"),
    ],
)
def test_folders_as_people_keep_them(color, depth):
    save(f"in/{color}", room().color)
    save(f"in/{depth}", m.metres(room().depth) if depth.endswith("npy") else room().depth)
    assert "1 of 1 frames done" in succeeds("images", "in", "-o", "out")
    assert (only("*_labels.png") == rs.segment(*arrays(room()))).all()
    assert (only("*_mask.png") == 255 * rs.extract_object(*arrays(room()))).all()


def test_tum_depth_is_in_fifths_of_a_millimetre():
    save("in/rgb/1.0.png", room().color)
    save("in/depth/1.01.png", room().depth * 5)
    Path("in/rgb.txt").write_text("# colour\n1.0 rgb/1.0.png\n9.0 rgb/9.0.png\n", newline="\r\n")
    Path("in/depth.txt").write_text("1.01 depth/1.01.png\n")
    outcome = run("images", "in", "-o", "out", "--max-depth", 2)
    assert outcome.status == 0 and "1 colour images unpaired" in outcome.out
    assert f_score(only("*_mask.png"), room().mask) > 0.95


def test_one_pair_with_a_point():
    pair = save("a.jpg", room().color), save("b.png", room().depth)
    ball = room().labels == 16
    succeeds("images", *pair, "-o", "out", "--point", *np.argwhere(ball).mean(axis=0)[::-1])
    assert f_score(only("a_mask.png"), ball) > 0.9


def test_colour_alone_needs_the_users_word():
    color = save("a.png", room().color)
    assert "--estimate-depth" in fails("images", color, "-o", "out")
    succeeds("images", color, "-o", "out", "--estimate-depth")
    np.testing.assert_allclose(
        only("*_estimated.png"), 1000 * rs.estimate_depth(room().color), 0, 1
    )


@pytest.mark.parametrize(("channels", "cause"), [(0, "8-bit"), (slice(3), "colourised")])
def test_pictures_of_depth_are_refused(channels, cause):
    pair = save("a.png", room().color), save("b.png", room().color[..., channels])
    assert cause in fails("images", *pair, "-o", "out")
    assert not Path("out").exists()


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_damaged_frame_does_not_stop_the_rest(suffix):
    for name in "ab":
        color = save(f"in/{name}_color{suffix}", room().color)
        save(f"in/{name}_depth.png", room().depth)
    color.write_bytes(color.read_bytes()[:3000])
    outcome = run("images", "in", "-o", "out")
    assert outcome.status == 3 and "b_color" in outcome.err
    assert f_score(only("*_mask.png"), room().mask) > 0.95


def test_the_users_own_files_are_not_taken_for_an_earlier_output():
    pair = save("a.png", room().color), save("b.png", room().depth)
    kept = save("truth/a_labels.png", room().labels), save("data/bag/a.png", room().color)
    assert "left alone" in fails("images", *pair, "-o", "truth", "--overwrite")
    assert "left alone" in fails("demo", "-o", "data")
    assert all(path.exists() for path in kept)


def test_a_misspelt_setting_suggests_the_right_name():
    Path("own.yaml").write_text("max_dept: 5")
    assert "--max-depth" in fails("images", "in", "-o", "out", "--max-dept", 5)
    assert "'max_depth'" in fails("images", "in", "-o", "out", "--params", "own.yaml")


def test_evaluate_prints_scores_and_saves_the_worst_frames():
    for name, mask in (("good", room().mask), ("wrong", room().labels == 16)):
        images = dict(color=room().color, depth=room().depth, labels=room().labels)
        for role, image in (images | {"mask": mask * np.uint8(255)}).items():
            save(f"in/{name}_{role}.png", image)
    report = json.loads(succeeds("evaluate", "in", "--json", "--sheet", "worst.png"))
    assert report["each"]["good"]["f"] > 0.95 and report["each"]["wrong"]["f"] == 0
    assert f"VoI (bits)  {report['voi']:7.3f}" in succeeds("evaluate", "in")
    assert cv2.imread("worst.png").shape == (480, 960, 3)


def test_train_depth_learns_from_a_bag(tmp_path):
    succeeds("train-depth", bags.write_bag(tmp_path / "in", bags.camera_records(8)), "own.npz")
    errors = rs.estimate_depth(room().color, depth_model="own.npz") - m.metres(room().depth)
    assert np.nanmedian(abs(errors)) < 0.05
    assert "exists" in fails("train-depth", "in", "own.npz")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rgbd_segmentation", "bag", "--help"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--max-pair-gap" in outcome.stdout and "numpy" not in outcome.stderr


def test_images_writes_the_objects_and_evaluate_scores_them(tmp_path):
    sample, frames = scenes.cluttered_table(0, 5).shoot(), tmp_path / "frames"
    frames.mkdir()
    images = {"color": sample.color, "depth": sample.depth, "labels": scenes.object_truth(sample)}
    for role, image in images.items():
        write_png(frames / f"a_{role}.png", image)
    succeeds("images", frames, "-o", tmp_path / "out")
    labels = cv2.imread(str(tmp_path / "out" / "a_objects.png"), cv2.IMREAD_UNCHANGED)
    listed = json.loads((tmp_path / "out" / "a_objects.json").read_text())
    expected = rs.find_objects(sample.color, sample.depth)
    assert (labels == sum(found.id * found.mask for found in expected)).all()
    assert [entry["centre"] for entry in listed["objects"]] == [
        o.box.centre.tolist() for o in expected
    ]
    assert "support" in [surface["kind"] for surface in listed["surfaces"]]
    scores = json.loads(succeeds("evaluate", frames, "--json"))
    assert scores["pq"] == object_scores([Matches.of(labels, images["labels"])])["pq"] > 0.7
    assert "pq" not in json.loads(succeeds("evaluate", frames, "--json", "--no-objects"))
