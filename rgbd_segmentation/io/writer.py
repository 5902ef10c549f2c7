"""Writing ROS 2 MCAP bags."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import interfaces as qos
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from ..core.camera import Camera
from ..messages.wire import CAMERA_INFO, IMAGE, TYPES, Fields, header, image_fields, serialize

_NEVER = qos.QosTime(0, 0)
_LATCHED = qos.Qos(
    qos.QosHistory.KEEP_LAST,
    1,
    qos.QosReliability.RELIABLE,
    qos.QosDurability.TRANSIENT_LOCAL,
    _NEVER,
    _NEVER,
    qos.QosLiveliness.AUTOMATIC,
    _NEVER,
    False,
)


class BagWriter:
    """A context manager. `notes` go into the bag's metadata.

    `path` becomes a folder, or with `single_file` a bare MCAP file.
    """

    def __init__(
        self, path: Path, notes: dict[str, str] | None = None, *, single_file: bool = False
    ) -> None:
        self._path, self._folder = path, path.with_suffix(".parts") if single_file else path
        self._writer = Writer(self._folder, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        for key, value in (notes or {}).items():
            self._writer.set_custom_data(key, value)
        self._connections: dict[str, Any] = {}

    def __enter__(self) -> "BagWriter":
        self._writer.open()
        return self

    def __exit__(self, *error: Any) -> None:
        self._writer.__exit__(*error)
        if self._folder != self._path:
            next(self._folder.glob("*.mcap")).rename(self._path)
            shutil.rmtree(self._folder)

    def write(self, topic: str, typename: str, time: int, data: bytes) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                typename,
                typestore=TYPES,
                offered_qos_profiles=[_LATCHED] if topic.endswith("tf_static") else [],
            )
        self._writer.write(self._connections[topic], time, data)

    def write_frame(
        self, color: np.ndarray, depth: np.ndarray, camera: Camera, stamps: tuple[int, int]
    ) -> None:
        """RGB and uint16 depth on the node's default topics, each recorded at its stamp."""
        for topic, typename, stamp, fields in (
            ("/rgb/camera_info", CAMERA_INFO, stamps[0], info_fields(camera)),
            ("/rgb/image_rect_color", IMAGE, stamps[0], image_fields(color, "rgb8")),
            ("/depth_registered/image_rect", IMAGE, stamps[1], image_fields(depth, "16UC1")),
        ):
            fields["header"] = header(stamp, "camera_rgb_optical_frame")
            self.write(topic, typename, stamp, serialize(typename, fields))


def info_fields(camera: Camera) -> Fields:
    """A CameraInfo's fields, less its header."""
    height, width = camera.shape or (0, 0)
    lens = {"distortion_model": "plumb_bob", "d": np.array(camera.distortion or (0,) * 5, float)}
    matrices = {"k": camera.matrix, "r": np.eye(3), "p": np.pad(camera.matrix, ((0, 0), (0, 1)))}
    return {"height": height, "width": width, **lens} | {k: m.ravel() for k, m in matrices.items()}
