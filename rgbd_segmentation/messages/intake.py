"""From a pair of image messages to registered arrays, with their camera and header."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.camera import Camera, Shape
from ..core.depth import standard_scale
from ..errors import FrameError
from ..preprocess.alignment import HOW_TO_REGISTER, SetupError, aligned_metres, stated_scale
from ..settings import Settings
from .encodings import decode_color, decode_depth, encoding_of
from .pairing import COLOR, DEPTH
from .placing import frame_id_of, pair_stamp
from .wire import stamp_of


@dataclass
class Input:
    """What the pipeline takes, and what its outputs carry.

    `depth` is in metres, and came in `depth_encoding` with `depth_scale` metres to a unit.
    """

    color: np.ndarray
    depth: np.ndarray | None
    camera: Camera | None
    stamp: int
    frame_id: str
    depth_encoding: str
    depth_scale: float


class Intake:
    """Holds the latest camera_info of both cameras. `topics` are those of their images."""

    def __init__(self, topics: tuple[str, str]) -> None:
        self._topics = topics
        # Late depth is paired long after its camera_info came.
        self._infos = [deque[Any](maxlen=128) for _ in (COLOR, DEPTH)]

    def add_info(self, side: int, info: Any) -> None:
        self._infos[side].append(info)

    def lacks_info(self, settings: Settings) -> int | None:
        """The side whose calibration is needed and has not come."""
        if settings.estimate_depth:
            return None
        if not (settings.calibration or self._infos[COLOR]):
            return COLOR
        if settings.registers_depth and not (settings.depth_calibration or self._infos[DEPTH]):
            return DEPTH
        return None

    def read(self, color: Any, depth: Any | None, settings: Settings) -> Input:
        frame_id, stamp = self.frame_id(color, depth, settings), pair_stamp(color, depth)
        pixels = decode_color(color)
        shape = (pixels.shape[0], pixels.shape[1])
        camera = self._camera(COLOR, color, shape, settings)
        if depth is None:
            return Input(pixels, None, camera, stamp, frame_id, "32FC1", 1.0)
        values = decode_depth(depth)
        encoding = "mono16" if encoding_of(depth) == "mono16" else "16UC1"
        encoding = "32FC1" if values.dtype == np.float32 else encoding
        scale = stated_scale(values, settings) or standard_scale(values)
        try:
            source = self._camera(DEPTH, depth, (values.shape[0], values.shape[1]), settings)
        except FrameError:
            if settings.registers_depth:
                raise
            source = None  # registered depth needs no calibration of its own
        assert camera is not None
        metres = aligned_metres(values, camera.fitted(shape), source, settings)
        return Input(pixels, metres, camera, stamp, frame_id, encoding, scale)

    @staticmethod
    def frame_id(color: Any, depth: Any | None, settings: Settings) -> str:
        """The images' frame id. Raises if it shows that depth is not registered."""
        frame_id = frame_id_of(color, settings)
        if depth is not None and not (settings.aligned or settings.registers_depth):
            depth_id = depth.header.frame_id
            if depth_id.lstrip("/") not in (
                frame_id.lstrip("/"),
                color.header.frame_id.lstrip("/"),
            ):
                raise SetupError(
                    f"depth is not registered to colour: their frame ids are '{depth_id}' "
                    f"and '{color.header.frame_id}'. {HOW_TO_REGISTER}"
                )
        return frame_id

    def _camera(self, side: int, image: Any, shape: Shape, settings: Settings) -> Camera | None:
        rectified = settings.is_rectified(self._topics[side])
        if path := (settings.calibration, settings.depth_calibration)[side]:
            return Camera.from_yaml(path, rectified=rectified)
        infos, stamp = list(self._infos[side]), stamp_of(image)
        if not infos:
            return None
        # Around a change of resolution, the newest one may not be this image's.
        info = max(
            reversed(infos),
            key=lambda info: ((info.height, info.width) == shape, stamp_of(info) == stamp),
        )
        return Camera.from_info(info, rectified=rectified)
