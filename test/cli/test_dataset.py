import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import rgbd_segmentation as rs
from rgbd_segmentation.io.coco import read_coco
from rgbd_segmentation.io.pictures import write_png
from support import messages as m
from support.bags import camera_records, write_bag
from support.commands import fails, run, succeeds
from support.frames import arrays, room
from support.robot import link, pose

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # in pycocotools


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder_of(name, *progresses):
    Path(name).mkdir(parents=True)
    for number, progress in enumerate(progresses):
        sample = room(progress=progress, seed=number)
        write_png(Path(name, f"{number}_color.png"), sample.color)
        write_png(Path(name, f"{number}_depth.png"), sample.depth)
    Path(name, "camera.yaml").write_text(yaml.safe_dump({"k": sample.camera.matrix.tolist()}))
    return name


def index(folder="set"):
    return json.loads(Path(folder, "annotations.json").read_text())


def test_a_bag_gives_the_pipelines_objects_with_depth_and_intrinsics():
    write_bag(Path("bag"), camera_records())
    assert "1 pictures" in succeeds("dataset", "bag", "-o", "set")
    data, truth = COCO("set/annotations.json"), room()
    objects, (image,) = rs.find_objects(*arrays(truth)), data.imgs.values()
    assert objects and "model-labelled" in data.dataset["info"]["description"]
    for found, entry in zip(objects, data.imgToAnns[image["id"]], strict=True):
        assert np.array_equal(data.annToMask(entry), found.mask)
        assert tuple(entry["bbox"]) == cv2.boundingRect(found.mask.view(np.uint8))
        assert entry["area"] == found.mask.sum()
        assert entry["score"] == pytest.approx(found.score, abs=1e-4)
    scoring = COCOeval(data, data.loadRes(data.dataset["annotations"]))
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)

    assert image["stamp"] == pytest.approx(m.START / 1e9, abs=1e-3)
    assert image["intrinsics"]["fx"] == truth.camera.fx
    assert rs.Camera.from_yaml(f"set/{image['camera_file_name']}").cy == truth.camera.cy
    assert np.array_equal(cv2.imread(f"set/{image['depth_file_name']}", -1), truth.depth)
    picture = cv2.imread(f"set/{image['file_name']}")[..., ::-1]
    assert abs(picture - truth.color.astype(int)).mean() < 3
    (sample,) = read_coco(Path("set"))
    assert np.array_equal(sample.labels == 2, objects[0].mask)
    tinted = abs(cv2.imread("set/sheet.jpg")[..., ::-1] - picture.astype(int)).max(axis=2) > 20
    assert tinted[sample.labels > 1].mean() > 0.7 > 0.1 > tinted[sample.labels == 1].mean()


def test_repeats_are_skipped_and_tracks_last_within_one_input():
    succeeds("dataset", folder_of("a/run", 0, 0, 0.15, 0.15), folder_of("b/run", 0), "-o", "set")
    document = index()
    assert [(i["video_id"], i["frame"]) for i in document["images"]] == [
        (1, "0"),
        (1, "2"),
        (2, "0"),
    ]
    first, second, other = (
        {e["track_id"] for e in document["annotations"] if e["image_id"] == n} for n in (1, 2, 3)
    )
    assert first & second and other and not other & (first | second)
    assert len({Path(image["file_name"]).name for image in document["images"]}) == 3

    succeeds("dataset", "a/run", "-o", "all", "--min-change", 0, "--no-sequence")
    tracks = [entry["track_id"] for entry in index("all")["annotations"]]
    assert len(index("all")["images"]) == 4 and len(set(tracks)) == len(tracks)


def test_the_tracker_sees_no_pause_in_a_long_run_of_repeats(monkeypatch):
    records = camera_records(6)
    stamps = {time: m.START + n * 6 * m.SECOND // 10 for n, (_, time, _) in enumerate(records[::3])}
    write_bag(Path("bag"), [(t, stamps[at], d.stamped(stamps[at])) for t, at, d in records])
    process, seen = rs.Pipeline.process, []

    def noting(self, *arrays, stamp=None, **options):
        seen.append(stamp)
        return process(self, *arrays, stamp=stamp, **options)

    monkeypatch.setattr(rs.Pipeline, "process", noting)
    assert "1 pictures" in succeeds("dataset", "bag", "-o", "set")
    assert np.diff([*filter(None, seen)]) == pytest.approx([1.2, 1.2], abs=1e-3)


def test_the_robot_is_never_labelled():
    hand = link(m.FRAME, "hand", pose(rs.find_objects(*arrays(room()))[0].box.centre))
    write_bag(Path("bag"), [("/tf_static", m.START, hand), *camera_records(1)])
    succeeds("dataset", "bag", "-o", "set", "--robot-frames", "hand", "--robot-radius", 0.3)
    assert (next(read_coco(Path("set"))).labels[room().mask] > 1).mean() < 0.05
    assert "no frame 'arm'" in fails("dataset", "bag", "-o", "other", "--robot-frames", "arm")


def test_yolo_labels_lie_where_its_loader_looks():
    succeeds("dataset", folder_of("run", 0, 0.5), "-o", "set", "--yolo")
    assert "1 up to date" in succeeds("dataset", "run", "-o", "set")
    description = yaml.safe_load(Path("set/data.yaml").read_text())
    for split, sample in zip(("train", "val"), read_coco(Path("set")), strict=True):
        picture = Path("set", Path("set", description[split]).read_text().strip())
        lines = Path(str(picture).replace("/images/", "/labels/")).with_suffix(".txt").read_text()
        assert picture.exists() and picture.stem == sample.name
        assert len(lines.splitlines()) == sample.labels.max() - 1 > 0


def test_later_runs_add_to_the_data_set_and_never_replace_corrections():
    succeeds("dataset", folder_of("monday", 0), "-o", "set")
    Path("set/corrected.json").write_text("mine")
    Path("broken.mcap").write_text("no bag")
    outcome = run("dataset", folder_of("tuesday", 0.5), "broken.mcap", "-o", "set")
    assert outcome.status == 3 and "broken.mcap failed" in outcome.err
    assert [Path(video["source"]).name for video in index()["videos"]] == ["monday", "tuesday"]
    assert "0 inputs done, 2 up to date" in succeeds("dataset", "monday", "tuesday", "-o", "set")

    write_png(Path("monday/0_color.png"), room(seed=1).color)
    next(Path("set").glob("*tuesday*/depth/*.png")).unlink()
    assert "2 inputs done" in succeeds("dataset", "monday", "tuesday", "-o", "set")
    assert all(sample.depth is not None for sample in read_coco(Path("set")))
    assert len(list(Path("set").glob("*/images/*"))) == 2

    Path("set/annotations.json").write_text("corrected in place")
    assert "has changed" in fails("dataset", "monday", "-o", "set", "--overwrite")
    assert Path("set/annotations.json").read_text() == "corrected in place"
    assert Path("set/corrected.json").read_text() == "mine"


def test_estimated_depth_is_not_stored_as_measured():
    succeeds("dataset", folder_of("run", 0), "-o", "set", "--estimate-depth")
    assert "depth_file_name" not in index()["images"][0]
    assert next(read_coco(Path("set"))).depth is None


def test_nothing_is_written_if_no_input_can_be_used():
    assert "there is no bag at" in fails("dataset", "nothing", "-o", "set")
    write_bag(Path("late"), camera_records(2, depth_lag=40_000_000))
    assert "40 ms apart" in fails("dataset", "late", "-o", "set")
    assert "mode" in fails("dataset", folder_of("run", 0), "-o", "set", "--mode", "scene")
    assert sorted(path.name for path in Path().iterdir()) == ["late", "run"]
