"""Compiles every kernel that some settings can need, before a camera's frames do."""

import numpy as np

from ..frame.camera import Camera
from ..frame.registration import register_depth
from ..frame.rvl import decode_rvl
from ..pipeline import PARTS, Pipeline
from ..settings import Settings

_SHAPE = (480, 640)


def warm_up(settings: Settings) -> None:
    """Runs a made-up frame: a red block before a grey wall."""
    color, depth = np.full((*_SHAPE, 3), 160, np.uint8), np.full(_SHAPE, 2, np.float32)
    color[160:320, 240:400], depth[160:320, 240:400], depth[:20, :20] = (200, 30, 30), 1, 0
    plain = settings.changed(mode="both", min_depth=0, max_depth=0, ignore_mask="")
    pipeline, camera = Pipeline(plain), Camera.nominal(_SHAPE)
    pipeline.choose(box=(230, 150, 180, 180))
    for _ in range(2):
        result = pipeline.process(color, depth, camera, wanted=PARTS)
    result.overlay()
    result.cloud()
    if settings.registers_depth:
        register_depth(depth, camera, camera, _SHAPE, settings.depth_offset)
    if settings.depth_image_transport == "compressedDepth":
        decode_rvl(b"\0\0\0\x10", (1, 1))
