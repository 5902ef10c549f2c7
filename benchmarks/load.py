"""A camera and a consumer in one process, around a real node in another."""

import os
import struct
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor

from rgbd_segmentation.io.resources import IMAGE_TOPICS, INFO_TOPICS
from rgbd_segmentation.io.writer import info_fields
from rgbd_segmentation.messages import wire
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.ros.runtime import is_installed, message_class, node_command, ros_node

_STAMP = slice(4, 12)  # of any CDR message that starts with a header
_WARM_UP = 15  # frames
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(60 + os.getpid() % 40)  # apart from any robot on this machine

# One frame: each message's topic, type and bytes.
Messages = list[tuple[str, str, bytearray]]


@dataclass
class Run:
    """`latencies` are milliseconds from publishing to the last output; `megabytes` every second.

    `outputs` are those that the node has, and `cpu` is its milliseconds for each frame sent.
    `carried` is the share of its answers that it made by optical flow.
    """

    sent: int
    outputs: list[str]
    cpu: float
    carried: float
    latencies: np.ndarray
    megabytes: list[float]


@contextmanager
def running_node(
    environment: Mapping[str, str] = {}, checkout: Path | None = None, **settings: Any
) -> Iterator[psutil.Popen]:
    """Yields once the node is ready. It is that of `checkout`, if one is given."""
    command, variables = node_command({}, settings), {**os.environ, **environment}
    with psutil.Popen(command, stderr=subprocess.PIPE, env=variables, cwd=checkout) as node:
        try:
            next(line for line in node.stderr if b"ready" in line)
            threading.Thread(target=node.stderr.read, daemon=True).start()
            yield node
        finally:
            node.terminate()
            node.wait()


def frame_messages(sample: Any, *, compressed: bool = False) -> Messages:
    color: Any = IMAGE_TOPICS[0], wire.IMAGE, wire.image_fields(sample.color, "rgb8")
    depth: Any = IMAGE_TOPICS[1], wire.IMAGE, wire.image_fields(sample.depth, "16UC1")
    if compressed:
        jpeg, png = (
            cv2.imencode(".jpg", sample.color[..., ::-1]),
            cv2.imencode(".png", sample.depth),
        )
        fields = dict(format="rgb8; jpeg compressed bgr8", data=jpeg[1].ravel())
        color = f"{color[0]}/compressed", wire.COMPRESSED_IMAGE, fields
        fields = dict(format="16UC1; compressedDepth png", data=np.pad(png[1].ravel(), (12, 0)))
        depth = f"{depth[0]}/compressedDepth", wire.COMPRESSED_IMAGE, fields
    info = INFO_TOPICS[0], wire.CAMERA_INFO, info_fields(sample.camera)
    return [(t, kind, bytearray(wire.serialize(kind, f))) for t, kind, f in (info, color, depth)]


def measure(
    frames: Sequence[Messages],
    count: int,
    rate: float,
    outputs: Sequence[str] = ("labels", "object/mask"),
    **settings: Any,
) -> Run:
    """Plays `count` frames, forwards and backwards so that the camera never jumps."""
    frames = [*frames, *frames[-2:0:-1]]
    sent: dict[bytes, float] = {}
    heard: dict[bytes, list[float]] = {}
    megabytes: list[float] = []
    cpu: list[float] = []
    reports: list[DiagnosticArray] = []

    def note(name: str, data: bytes) -> None:
        stamp = data[8:16] if OUTPUTS[name].typename.endswith("MarkerArray") else data[_STAMP]
        heard.setdefault(stamp, []).append(time.perf_counter())

    with ros_node("load") as peer, running_node(**settings) as node:
        publishers = {t: peer.create_publisher(message_class(k), t, 5) for t, k, _ in frames[0]}
        time.sleep(1)  # for discovery
        outputs = [
            name
            for name in outputs
            if is_installed(OUTPUTS[name].typename)
            and peer.count_publishers(f"rgbd_segmentation/{name}")
        ]
        for name in outputs:
            kind, topic = message_class(OUTPUTS[name].typename), f"rgbd_segmentation/{name}"
            peer.create_subscription(kind, topic, partial(note, name), 5, raw=True)
        peer.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 1)
        executor = SingleThreadedExecutor()
        executor.add_node(peer)
        start = time.perf_counter() + 1
        for number in range(_WARM_UP + count + round(rate)):
            while (left := start + number / rate - time.perf_counter()) > 0:
                executor.spin_once(timeout_sec=left)
            if number in (_WARM_UP, _WARM_UP + count):
                cpu.append(sum(node.cpu_times()[:2]))
            if number >= _WARM_UP + count:
                continue
            stamp = struct.pack("<iI", *divmod(10**9 + round(number * 1e9 / rate), 10**9))
            if number >= _WARM_UP:
                sent[stamp] = time.perf_counter()
            for topic, _, data in frames[number % len(frames)]:
                data[_STAMP] = stamp
                publishers[topic].publish(bytes(data))
            if number % round(rate) == 0:
                megabytes.append(node.memory_info().rss / 1e6)
    answered = (stamp for stamp in sent if len(heard.get(stamp, ())) == len(outputs))
    latencies = 1000 * np.array([heard[s][-1] - sent[s] for s in answered])
    totals = {pair.key: float(pair.value) for pair in reports[-1].status[0].values}
    carried = totals.get("frames carried forward", 0) / max(totals["frames answered"], 1)
    return Run(count, outputs, 1000 * (cpu[1] - cpu[0]) / count, carried, latencies, megabytes)
