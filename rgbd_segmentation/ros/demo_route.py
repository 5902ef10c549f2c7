"""The demo's route through a real node."""

import os
from collections.abc import Collection

from ..io.pairs import PairReader
from ..io.recording import Recording
from ..io.topics import CameraTopics
from ..jobs.demo import OnMessage
from ..messages.intake import Intake
from ..settings import Settings
from .runtime import ros_node


def through_node(
    recording: Recording,
    topics: CameraTopics,
    settings: Settings,
    outputs: Collection[str],
    on_message: OnMessage,
) -> str:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(60 + os.getpid() % 40)  # apart from any robot on this machine
    if PairReader(recording, topics, settings, Intake((topics.color, topics.depth))).by_record_time:
        settings = settings.changed(sync="arrival")
    with ros_node("demo") as listener:
        from .round_trip import play_through_node

        play_through_node(listener, recording, topics, settings, outputs, on_message)
    return "the node, over DDS"
