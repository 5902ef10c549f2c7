"""The node outlives each fault, says what it was, and answers the next good frame."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from support import messages as m
from support.commands import background
from support.frames import f_score, room
from support.rig import PATIENCE, TOPICS, drafts, qos

BEST_EFFORT = qos.qos_profile_sensor_data
SLEEPER = """
import sys, rclpy, sensor_msgs.msg
from rgbd_segmentation.core.process import stop_on_signals
from rgbd_segmentation.ros.runtime import ros_node
stop = stop_on_signals()  # rclpy.spin can miss a signal, and then waits for ever
with ros_node("sleeper") as node:
    node.create_subscription(sensor_msgs.msg.Image, sys.argv[1], lambda _: print(flush=True), 1)
    while not stop.is_set():
        rclpy.spin_once(node, timeout_sec=0.1)
"""


def assert_answers(rig, parts=None):
    assert f_score(m.pixels_of(rig.ask(parts)[1]), room().mask) > 0.9


@pytest.mark.parametrize(
    ("part", "fields", "cause"),
    [
        (0, dict(data=np.zeros(100, np.uint8)), "colour image is truncated"),
        (0, dict(encoding="hsv8"), "encoding 'hsv8'"),
        (0, dict(width=5000, height=5000), "16 megapixels"),
        (1, dict(encoding="8UC1"), "encoding '8UC1'"),
        (1, dict(data=np.zeros(320 * 240 * 2, np.uint8)), "no valid pixel"),
        (1, dict(height=100), "320x240 but depth is 320x100"),
        (2, dict(k=np.zeros(9), p=np.zeros(12)), "not calibrated"),
        (2, dict(k=np.full(9, np.nan), p=np.full(12, np.nan)), "fx=nan"),
    ],
)
def test_a_bad_frame(rig, part, fields, cause):
    assert_answers(rig)
    parts = drafts()
    parts[part] = parts[part].but(**fields)
    rig.says(cause, lambda: rig.send(parts))
    assert_answers(rig)


def test_bad_compressed_depth(start):
    rig = start(depth_image_transport="compressed")
    rig.topics[1] += "/compressed"
    (color, _, info), good = drafts(), m.encoded(room().depth, ".png")
    for payload, cause in (
        (m.encoded(room().color[..., 0], ".jpg"), "is a JPEG"),
        (good[:2000], "corrupt"),
        (m.png_claiming(20000, 20000), "16 megapixels"),
    ):
        assert_answers(rig, [color, m.compressed(good, "16UC1; png"), info])
        rig.says(cause, lambda data=payload: rig.send([color, m.compressed(data, "16UC1"), info]))
    assert_answers(rig, [color, m.compressed(good, "16UC1; png"), info])


def test_a_camera_stops_and_returns_with_another_qos(rig):
    for offered in (BEST_EFFORT, 10):
        assert_answers(rig)
        rig.unplug()
        rig.qos = offered
        rig.until(
            lambda: any("nothing publishes" in s.message for s in rig.heard["diagnostics"][-1:])
        )
        assert_answers(rig)
        rig.until(lambda: rig.heard["diagnostics"][-1].message == "running", rig.send)
        (offer,) = rig.node.get_subscriptions_info_by_topic(f"{rig.namespace}/{TOPICS[0]}")
        assert offer.qos_profile.reliability.name == (
            "RELIABLE" if offered == 10 else "BEST_EFFORT"
        )


def test_an_overridden_qos_that_cannot_match_is_explained(start):
    rig = start(reliability="reliable")
    rig.qos = BEST_EFFORT
    rig.says("its publisher is best effort", rig.send)


def test_a_stalled_subscriber(rig):
    command = [sys.executable, "-c", SLEEPER, f"{rig.namespace}/rgbd_segmentation/labels"]
    with background(command, stdout=subprocess.PIPE) as sleeper:
        os.set_blocking(sleeper.stdout.fileno(), False)
        rig.until(lambda: sleeper.stdout.peek(), rig.send)
        sleeper.send_signal(signal.SIGSTOP)
        for _ in range(20):
            assert_answers(rig)


@pytest.mark.parametrize("sync", ["approximate", "exact", "arrival"])
def test_a_loop_with_a_full_queue_at_the_wrap(start, sync):
    rig = start(sync=sync)
    assert_answers(rig)
    for side in (0, 1):
        for _ in range(15):
            rig.send([draft if index == side else None for index, draft in enumerate(drafts())])
            rig.spin(0.03)
    rig.stamp = m.START - 100 * m.SECOND
    for _ in range(5):
        assert_answers(rig)
    assert rig.stamp < m.START - 90 * m.SECOND
    assert "time jumped back" in rig.log


def test_the_log_says_why_nothing_comes_out(start):
    rig, (color, depth, info) = start(), drafts()
    rig.says(f"nothing publishes {rig.namespace}/{TOPICS[0]}")
    rig.says("stamps are 45 ms apart. Raise max_pair_gap", lambda: rig.send(depth_lag=45_000_000))
    unstamped = color.but(header={"stamp": {"sec": 0, "nanosec": 0}})
    rig.says("are zero, so images cannot pair", lambda: rig.send([unstamped, depth, info]))
    rig.says("most images are being lost", lambda: rig.send([None, depth, info]))
    assert_answers(rig)


def test_late_depth_is_answered_or_its_delay_is_named(start):
    rig, (color, depth, info) = start(), drafts()
    rig.period = m.SECOND // 30
    rig.listen("labels")

    def send(frames_late):
        rig.send([color, depth, info], depth_lag=-frames_late * rig.period)

    rig.until(lambda: rig.heard["labels"], lambda: send(30))
    status = rig.reports(f"later than {rig.namespace}/{TOPICS[0]}", lambda: send(120))
    assert "arrival" not in status.message


def test_old_images_are_answered_and_warned_of(start):
    rig = start()

    def send():
        rig.stamp = max(rig.stamp, time.time_ns() - 5 * m.SECOND - rig.period)
        rig.send()

    rig.listen("labels")
    rig.stamp = 0
    rig.until(lambda: rig.heard["labels"], send)
    status = rig.reports("s old when they arrive", send)
    assert status.level == status.WARN and rig.figures()["image age (ms)"] > 4000


def test_a_failed_warm_up_ends_the_node_before_it_says_ready():
    script = (
        "import sys; from rgbd_segmentation.messages import warm_up;"
        "warm_up.warm_up = lambda *_: 1 / 0;"
        "from rgbd_segmentation.ros.main import main; sys.exit(main())"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE
    )
    assert ended.returncode == 1 and "ready" not in ended.stderr
    assert "cannot run with these settings: division by zero" in ended.stderr
