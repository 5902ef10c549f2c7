"""Real, tiny bags."""

from collections import defaultdict

from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from rgbd_segmentation.messages.wire import TYPES

from . import messages as m
from .frames import room

COLOR, DEPTH, INFO = "/rgb/image_rect_color", "/depth_registered/image_rect", "/rgb/camera_info"
PERIOD = m.SECOND // 10
DELAY = 3_000_000  # from a stamp to its record time


def camera_records(count=4, topics=(COLOR, DEPTH, INFO), depth_lag=0):
    """(topic, record time, draft) for a still camera in the room."""
    records = []
    for number in range(count):
        sample, stamp = room(seed=number % 4), m.START + number * PERIOD
        records += [
            (topics[2], stamp + DELAY, m.info(sample.camera).stamped(stamp)),
            (topics[0], stamp + DELAY, m.image(sample.color, "rgb8").stamped(stamp)),
            (topics[1], stamp + DELAY, m.image(sample.depth, "16UC1").stamped(stamp + depth_lag)),
        ]
    return records


def changed(records, topic, change):
    return [(t, time, change(draft) if t == topic else draft) for t, time, draft in records]


def write_bag(path, records, storage="MCAP", compression=None):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    return _written(writer, path, records, TYPES, lambda draft: draft.serialized())


def write_ros1_bag(path, records, writer=None):
    def convert(draft):
        return TYPES.cdr_to_ros1(draft.serialized(), draft.typename)

    writer = writer or rosbag1.Writer(path)
    return _written(writer, path, records, get_typestore(Stores.ROS1_NOETIC), convert)


def _written(writer, path, records, types, convert):
    with writer:
        kinds = {topic: draft.typename for topic, _, draft in records}
        connections = {t: writer.add_connection(t, k, typestore=types) for t, k in kinds.items()}
        for topic, time, draft in records:
            writer.write(connections[topic], time, convert(draft))
    return path


def read_bag(path):
    """Each topic's (record time, message), with the node's own name left off."""
    topics = defaultdict(list)
    with AnyReader([path], default_typestore=TYPES) as reader:
        for connection, time, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            topics[connection.topic.removeprefix("/rgbd_segmentation/")].append((time, message))
    return dict(topics)
