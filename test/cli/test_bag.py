import resource
import signal
import subprocess
import time

import cv2
import numpy as np
import pytest
import yaml

import rgbd_segmentation as rs
from rgbd_segmentation.io.recording import Recording
from rgbd_segmentation.messages.encodings import decode_depth
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.messages.wire import stamp_of
from support import bags
from support import messages as m
from support.bags import COLOR, DEPTH, INFO, camera_records, changed, read_bag, write_bag
from support.commands import COMMAND, background, fails, run, succeeds
from support.frames import arrays, f_score, room


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def split_bag(path, records):
    first, second = write_bag(path, records[:6]), write_bag(path.with_name("more"), records[6:])
    (second / "more.mcap").rename(first / "more.mcap")
    document = yaml.safe_load((first / "metadata.yaml").read_text())
    entry = document["rosbag2_bagfile_information"]
    entry["relative_file_paths"].append("more.mcap")
    entry["duration"]["nanoseconds"] += 2 * bags.PERIOD
    (first / "metadata.yaml").write_text(yaml.safe_dump(document))
    return first


def without_metadata(path, records):
    (write_bag(path, records) / "metadata.yaml").unlink()
    return path


FORMS = {
    "mcap": write_bag,
    "sqlite": lambda path, records: write_bag(path, records, "SQLITE3"),
    "compressed files": lambda path, records: write_bag(path, records, "SQLITE3", "FILE"),
    "compressed messages": lambda path, records: write_bag(path, records, "MCAP", "MESSAGE"),
    "compressed chunks": lambda path, records: write_bag(path, records, "MCAP", "STORAGE"),
    "bare mcap": lambda path, records: write_bag(path, records) / "in.mcap",
    "bare db3": lambda path, records: write_bag(path, records, "SQLITE3") / "in.db3",
    "split": split_bag,
    "no metadata": without_metadata,
    "ROS 1": lambda path, records: bags.write_ros1_bag(path.with_suffix(".bag"), records),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_bag_gives_the_pipelines_results(form, tmp_path):
    source = FORMS[form](tmp_path / "in", camera_records(depth_lag=4_000_000))
    assert "4 frames done, 0 images unpaired, 0 bad" in succeeds("bag", source, "out")
    found, pipeline = read_bag(tmp_path / "out"), rs.Pipeline()
    for number in range(4):
        result, stamp = pipeline.process(*arrays(room(seed=number))), m.START + number * bags.PERIOD
        for name, expected in (("labels", result.labels), ("object/mask", 255 * result.mask)):
            recorded, message = found[name][number]
            assert (recorded, stamp_of(message)) == (stamp + bags.DELAY, stamp)
            assert (m.pixels_of(message) == expected).all()


def test_transforms_calibration_settings_and_pictures_are_kept(tmp_path):
    transform = m.Draft("tf2_msgs/msg/TFMessage", {"transforms": [{"child_frame_id": "eye"}]})
    records = [(topic, m.START, transform) for topic in ("/tf", "/tf_static")] + camera_records()
    extras = ["--outputs", "all", "--png", "png", "--video", "out.mp4", "--detail", "0.8"]
    succeeds("bag", write_bag(tmp_path / "in", records), "out", *extras)
    found = read_bag(tmp_path / "out")
    assert found.keys() == {"/tf", "/tf_static", INFO, *OUTPUTS}
    assert found["/tf_static"][0][1].transforms[0].child_frame_id == "eye"
    metadata = yaml.safe_load((tmp_path / "out" / "metadata.yaml").read_text())
    notes = metadata["rosbag2_bagfile_information"]["custom_data"]["rgbd_segmentation"]
    assert rs.Settings(**yaml.safe_load(notes)) == rs.Settings(detail=0.8)
    assert (cv2.imread("png/000003_labels.png", -1) == m.pixels_of(found["labels"][3][1])).all()
    assert cv2.VideoCapture("out.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 4


def test_a_single_mcap_file_names_its_settings_too(tmp_path):
    succeeds("bag", write_bag(tmp_path / "in", camera_records()), "out.mcap", "--detail", "0.8")
    assert len(read_bag(tmp_path / "out.mcap")["labels"]) == 4
    assert b"detail: 0.8" in b" ".join((tmp_path / "out.mcap").read_bytes().split())


def test_two_cameras_are_listed_and_one_can_be_chosen(tmp_path):
    records = [
        record
        for side in ("left", "right")
        for record in camera_records(2, [f"/{side}{topic}" for topic in (COLOR, DEPTH, INFO)])
    ]
    source = write_bag(tmp_path / "in", records)
    assert all(word in fails("bag", source, "out") for word in ("--color-topic", f"/left{COLOR}"))
    outcome = run("bag", source, "out", "--color-topic", f"/right{COLOR}")
    assert outcome.status == 0 and f"/right{DEPTH}, /right{INFO}" in outcome.err


def test_zero_stamps_pair_by_record_time(tmp_path):
    records = changed(camera_records(), COLOR, lambda draft: draft.stamped(0))
    succeeds("bag", write_bag(tmp_path / "in", records), "out")
    stamps = [stamp_of(message) for _, message in read_bag(tmp_path / "out")["labels"]]
    assert stamps == [m.START + number * bags.PERIOD for number in range(4)]


def test_unpaired_and_bad_frames_are_counted(tmp_path):
    records = camera_records()
    records[4:5] = changed(records[4:5], COLOR, lambda draft: draft.but(encoding="xyz"))
    del records[8]
    outcome = run("bag", write_bag(tmp_path / "in", records), "out")
    assert "2 frames done, 1 images unpaired, 1 bad" in outcome.out and "'xyz'" in outcome.out


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        (lambda: camera_records(depth_lag=45_000_000), "45 ms apart"),
        (lambda: [r for r in camera_records() if r[0] != INFO], "--calibration"),
        (lambda: [r for r in camera_records() if r[0] != DEPTH], "--estimate-depth"),
        (lambda: changed(camera_records(), DEPTH, lambda d: d.stamped(frame_id="ir")), "aligned"),
    ],
)
def test_an_unusable_bag_names_the_cause_and_leaves_nothing(records, cause, tmp_path):
    assert cause in fails("bag", write_bag(tmp_path / "in", records()), "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_bag_without_depth_runs_when_told_to(tmp_path):
    source = write_bag(tmp_path / "in", [r for r in camera_records() if r[0] == COLOR])
    succeeds("bag", source, "out", "--estimate-depth")
    found = read_bag(tmp_path / "out")
    assert f_score(m.pixels_of(found["object/mask"][0][1]), room().mask) > 0.7
    assert "object/pose" not in found


def test_nothing_is_overwritten_unasked_and_the_input_never(tmp_path):
    source = write_bag(tmp_path / "in", camera_records(1))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").touch()
    succeeds("bag", source, "out")
    assert "--overwrite" in fails("bag", source, "out")
    succeeds("bag", source, "out", "--overwrite")
    assert "input" in fails("bag", source, source, "--overwrite")
    assert "input" in fails("bag", source / "in.mcap", source, "--overwrite")
    assert "left alone" in fails("bag", source, "mine", "--overwrite")
    (tmp_path / "out" / "notes.txt").touch()
    assert "notes.txt" in fails("bag", source, "out", "--overwrite")
    assert len(read_bag(source)[COLOR]) == 1


def test_a_cut_off_mcap_gives_what_it_holds(tmp_path):
    file = write_bag(tmp_path / "in", camera_records(12)) / "in.mcap"
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    for source, target in ((file, "first"), (file.parent, "second")):
        outcome = run("bag", source, target)
        assert outcome.status == 3 and "cut off" in outcome.err
        assert 4 <= len(read_bag(tmp_path / target)["labels"]) < 12


def test_ctrl_c_leaves_a_readable_bag(tmp_path):
    source = write_bag(tmp_path / "in", camera_records(200))
    with background([*COMMAND, "bag", source, "out", "--png", "png"]) as process:
        while process.poll() is None and not list(tmp_path.glob(".png*/png/000002*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert 3 <= len(read_bag(tmp_path / "out")["labels"]) < 200


@pytest.mark.parametrize("extra", [["--outputs", "all"], ["--video", "out.avi"]])
def test_a_full_disk_leaves_nothing_that_looks_complete(tmp_path, extra):
    source = write_bag(tmp_path / "in", camera_records(8))
    succeeds("bag", source, "whole", "--outputs", "all")
    before = set(tmp_path.iterdir())
    limit = 300_000 if "all" in extra else 20_000
    outcome = subprocess.run(
        [*COMMAND, "bag", source, "out", *extra],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert outcome.returncode == 1 and "Traceback" not in outcome.stderr
    assert set(tmp_path.iterdir()) == before


def test_the_three_ctu_bags_decode_to_equal_depth(data):
    images = []
    for path in sorted(data.glob("bags/ctu_*")):
        with Recording(path) as recording:
            topic = next(name for name in recording.topics if "depth/front" in name)
            images.append(decode_depth(recording.first(topic)))
    assert len(images) == 3 and images[0].any()
    assert all(np.array_equal(image, images[0]) for image in images)


def test_real_bags_name_what_they_lack(data):
    causes = dict(raw="--calibration", compressed="--calibration", compressedDepth="no colour")
    for name, cause in causes.items():
        assert cause in fails("bag", data / "bags" / f"ctu_{name}.bag", "out")
    (path,) = data.glob("bags/librealsense*")
    assert "102 ms apart" in fails("bag", path, "out")
    assert "half a frame period" in fails("bag", path, "out", "--max-pair-gap", 0.2)
    line = ["bag", path, "out", "--max-pair-gap", 0.2, "--sync", "arrival"]
    assert "not registered" in fails(*line)
    assert "1 frames done" in succeeds(*line, "--depth-offset", 0.015, 0, 0)
