"""Plays a recording through a node in a process of its own, and hands back what that publishes."""

import subprocess
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import asdict
from functools import partial
from typing import Any

import rclpy
from rclpy.node import Node

from ..core.process import Stop
from ..errors import Error
from ..io.recording import Recording
from ..io.resources import IMAGE_TOPICS, INFO_TOPICS
from ..io.topics import CameraTopics
from ..messages.outputs import OUTPUTS
from ..messages.wire import IMAGE
from ..settings import DEFAULTS, Settings
from .player import Player
from .runtime import message_class, node_command

_LAST_WORDS = 1.0  # seconds to wait for the last answers


def play_through_node(
    listener: Node,
    recording: Recording,
    topics: CameraTopics,
    settings: Settings,
    outputs: Collection[str],
    on_message: Callable[[str, Any], None],
) -> None:
    for name in outputs:
        kind = message_class(OUTPUTS[name].typename)
        listener.create_subscription(
            kind, f"/rgbd_segmentation/{name}", partial(on_message, name), 30
        )
    stop = Stop()
    player = Player(listener, recording, stop)

    def play() -> None:
        player.wait_for_subscribers()
        player.play()
        time.sleep(_LAST_WORDS)

    playing = threading.Thread(target=play)
    with subprocess.Popen(_command_for(recording, topics, settings)) as node:
        playing.start()
        try:
            while playing.is_alive() and node.poll() is None:
                rclpy.spin_once(listener, timeout_sec=0.05)
        finally:
            stop.set()
            playing.join()
            node.terminate()
    if node.returncode:
        raise Error(f"the node ended with status {node.returncode}")


def _command_for(recording: Recording, topics: CameraTopics, settings: Settings) -> list[str]:
    values = {name: value for name, value in asdict(settings).items() if value != DEFAULTS[name]}
    sources = list(asdict(topics).values())
    for side, setting in enumerate(("image_transport", "depth_image_transport")):
        if sources[side] and recording.topics[sources[side]].typename != IMAGE:
            sources[side], values[setting] = sources[side].rsplit("/", 1)
    remappings = zip(IMAGE_TOPICS + INFO_TOPICS, sources, strict=True)
    return node_command({own: source for own, source in remappings if source}, values)
