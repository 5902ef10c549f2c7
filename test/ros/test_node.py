import os
import re
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.evaluation.scenes import demo_room
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.messages.wire import stamp_of
from rgbd_segmentation.ros.runtime import is_installed
from rgbd_segmentation.settings import RULES
from support import bags
from support import messages as m
from support.commands import COMMAND, background
from support.frames import arrays, covering, f_score, room, wall
from support.rig import ACTIVATE, CLEANUP, CONFIGURE, DEACTIVATE, TOPICS, drafts

BALL = 16


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_played_bag_gives_the_pipelines_results(start, tmp_path, preset):
    rig = start(preset=preset, carry_forward=False).ready()
    outputs = [name for name, output in OUTPUTS.items() if is_installed(output.typename)]
    rig.listen(*outputs)
    rig.until(lambda: all(s.get_publisher_count() for s in rig.subscriptions.values()))
    topics = [f"{rig.namespace}/{topic}" for topic in TOPICS]
    bag = bags.write_bag(tmp_path / "bag", bags.camera_records(6, topics, depth_lag=7_000_000))
    with background([*COMMAND, "play", bag, "--wait"]) as player:
        last = m.START + 5 * bags.PERIOD
        rig.until(
            lambda: last in map(stamp_of, rig.heard["labels"]) and all(map(rig.heard.get, outputs))
        )
        assert player.wait(30) == 0
    pipeline = rs.Pipeline(preset=preset)
    for labels, mask in zip(rig.heard["labels"], rig.heard["object/mask"], strict=False):
        sample = room(seed=(stamp_of(labels) - m.START) // bags.PERIOD % 4)
        result = pipeline.process(*arrays(sample))
        assert (labels.encoding, mask.encoding, labels.header) == ("mono16", "mono8", mask.header)
        assert (m.pixels_of(labels) == result.labels).all()
        assert (m.pixels_of(mask) == 255 * result.mask).all()
        assert covering(result.labels, sample.labels) > 0.6
    cloud = rig.heard["cloud"][0]
    assert [field.name for field in cloud.fields] == ["x", "y", "z", "rgb", "label"]
    assert len(cloud.data) == 240 * cloud.row_step == 240 * 320 * cloud.point_step


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("compiling", [False, True])
def test_a_signal_ends_it_quietly(start, number, compiling, tmp_path, monkeypatch):
    if compiling:
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    rig = start()
    rig.until(lambda: "compiling kernels" in rig.log if compiling else rig.ask())
    rig.send()
    files = " ".join(map(os.path.realpath, Path(f"/proc/{rig.process.pid}/fd").iterdir()))
    segments = re.findall(r"(/dev/shm/\w+_[0-9a-f]{16})_el", files)  # Fast DDS locks its own
    rig.process.send_signal(number)
    assert rig.process.wait(30) == 0 and "ERROR" not in rig.log
    assert not any(map(os.path.exists, segments))


def test_a_normal_start_warns_of_nothing(start):
    rig = start(workspace=[], robot_frames=[])  # as `ros2 param dump` writes them
    rig.ask()
    rig.reports("running", rig.send)
    # Fast DDS writes "Warning", and ROS "WARN".
    assert not re.search("warn|error|deprecat", rig.log, re.IGNORECASE)


def test_a_burst_is_answered_with_its_newest_frame(rig):
    rig.ask()
    before, parts = len(rig.heard["labels"]), drafts()
    for _ in range(40):
        rig.send(parts)
    rig.until(lambda: stamp_of(rig.heard["labels"][-1]) == rig.stamp)
    assert len(rig.heard["labels"]) - before < 40


def test_a_node_that_is_behind_carries_frames_unless_told_not_to(rig):
    def flood():
        for _ in range(12):
            rig.send()
            rig.spin(0.003)

    def carried():
        rig.ask()
        seen = len(rig.heard["diagnostics"])
        rig.until(lambda: len(rig.heard["diagnostics"]) > seen + 1)
        return rig.figures()["frames carried forward"]

    assert rig.set("carry_forward", False).successful
    before = carried()
    flood()
    assert carried() == before and rig.set("carry_forward", True).successful
    rig.until(lambda: rig.figures()["frames carried forward"] > before, flood)
    assert f_score(m.pixels_of(rig.heard["object/mask"][-1]), room().mask) > 0.9


def test_diagnostics_give_rates_times_and_holes(rig):
    rig.ask()
    rig.until(lambda: rig.figures().get("scene time (ms)"), rig.send)
    figures = rig.figures()
    assert {"frames dropped", "unpaired images", "object time (ms)"} < figures.keys()
    assert figures["latency (ms)"] > figures["scene time (ms)"]
    assert figures["depth holes (%)"] == pytest.approx(100 * np.mean(room().depth == 0), abs=0.5)
    rig.until(lambda: rig.figures()["output rate (Hz)"] > 1, rig.send)


def test_parameters_are_described_checked_and_live(rig, tmp_path):
    dated = tmp_path / "camera.yaml"
    dated.write_text("calibrated: 2024-02-30")
    service = "describe_parameters", "rcl_interfaces/srv/DescribeParameters"
    described = {d.name: d for d in rig.call(*service, names=list(RULES)).descriptors}
    assert all(described[name].description for name in RULES)
    assert described["detail"].floating_point_range[0].to_value == 1
    for name, value, reason in (
        ("detail", 3.0, "1"),
        ("mode", "all", "one of both"),
        ("ignore_mask", "absent.png", "no file"),
        ("calibration", "~calib/camera.yaml", "~calib/camera.yaml"),
        ("calibration", str(dated), str(dated)),
        ("sync", "arrival", "deactivate"),
    ):
        result = rig.set(name, value)
        assert not result.successful and reason in result.reason
    assert rig.set("max_depth", 1).successful
    assert not m.pixels_of(rig.ask()[1])[room().mask].any()
    assert rig.set("max_depth", 0.0).successful
    rig.tell("clear", "std_msgs/msg/Empty")
    rig.until(lambda: f_score(m.pixels_of(rig.ask()[1]), room().mask) > 0.9)


@pytest.mark.parametrize(
    ("parameters", "cause"), [({"detial": 1}, "did you mean 'detail'"), ({"threads": 9}, "1 to 2")]
)
def test_a_bad_start_names_the_cause(start, parameters, cause):
    rig = start(**parameters)
    assert rig.process.wait(60) == 1 and cause in rig.log


def test_nothing_is_computed_without_subscribers_or_beyond_max_rate(start):
    rig = start(max_rate=0.001, mode="object")
    rig.listen("labels")  # which this mode never gives
    rig.until(rig.subscriptions["labels"].get_publisher_count)
    rig.until(lambda: rig.figures().get("frames dropped"), rig.send)
    assert rig.set("max_rate", 0).successful
    rig.reports("no subscribers", rig.send)
    rig.reports("no subscribers", rig.send)
    assert rig.figures()["frames answered"] == 0
    rig.ask(names=["object/mask"])
    assert not rig.heard["labels"]


def test_lifecycle(start):
    rig = start(autostart=False)
    assert rig.state() == "unconfigured"
    assert rig.transition(ACTIVATE) == "unconfigured"
    for _ in range(2):
        assert (rig.transition(CONFIGURE), rig.transition(ACTIVATE)) == ("inactive", "active")
        assert f_score(m.pixels_of(rig.ask()[1]), room().mask) > 0.9
        assert rig.transition(DEACTIVATE) == "inactive"
        rig.until(lambda: not rig.node.count_subscribers(f"{rig.namespace}/{TOPICS[0]}"))
        assert rig.set("sync", "arrival").successful
        assert rig.transition(CLEANUP) == "unconfigured"


def test_two_cameras_run_side_by_side(start):
    left, right = start(), start()
    color, depth = wall()
    bare = [m.image(color, "rgb8"), m.image(depth, "32FC1"), m.info(room().camera)]
    assert m.pixels_of(left.ask()[1]).any() and not m.pixels_of(right.ask(bare)[1]).any()


def test_without_a_depth_stream_there_are_no_points(start):
    names = ("object/mask", "object/cloud", "depth_valid")
    mask, cloud, valid = start(estimate_depth=True).ask(drafts()[:1], names)
    assert f_score(m.pixels_of(mask), room().mask) > 0.7
    assert cloud.width == 0 and not m.pixels_of(valid).any()


def test_a_robot_chooses_and_clears(start):
    rig, scene, ball = start(), demo_room(), room().labels == BALL
    rig.listen("object/state")

    def shows(truth, state):
        rig.until(lambda: f_score(m.pixels_of(rig.ask()[1]), truth) > 0.9)
        rig.until(lambda: state in [message.data for message in rig.heard["object/state"][-1:]])

    shows(room().mask, "found")
    region = dict(zip(("x_offset", "y_offset", "width", "height"), bounds(ball), strict=True))
    rig.tell("select_region", "sensor_msgs/msg/RegionOfInterest", **region)
    shows(ball, "chosen")
    rig.tell("clear", "std_msgs/msg/Empty")
    shows(room().mask, "found")
    centre = scene.centre_of(BALL)
    point = dict(zip("xyz", centre, strict=True))
    for frame in ("base_link", m.FRAME):
        rig.tell(
            "select_point",
            "geometry_msgs/msg/PointStamped",
            point=point,
            header={"frame_id": frame},
        )
    shows(ball, "chosen")
    assert "in the frame 'base_link', but must be" in rig.log
    rig.stamp -= 1000 * m.SECOND
    shows(np.zeros_like(ball), "lost")


def test_the_demo_plays_a_bag_through_the_node(tmp_path):
    bag = bags.write_bag(tmp_path / "bag", bags.camera_records(4))
    command = [*COMMAND, "demo", "--bag", bag, "-o", tmp_path / "out"]
    assert "the node, over DDS" in subprocess.check_output(command, text=True, timeout=180)
    assert f_score(cv2.imread(str(tmp_path / "out" / "mask.png"), 0), room().mask) > 0.9
