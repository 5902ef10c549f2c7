"""Compiles every kernel that some settings can need, before a camera's frames do."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
from numba.core import event

from ..core.camera import Camera
from ..geometry.obstacles import obstacle_pixels
from ..geometry.robot import robot_pixels
from ..pipeline import PARTS, Pipeline
from ..preprocess.registration import register_depth
from ..settings import Settings
from .rvl import decode_rvl

COMPILING = "compiling kernels, which takes up to 40 s; later starts will find them cached"
_SHAPE = (480, 640)
_ONE_AT_A_TIME = threading.Lock()
_warm: list[Settings] = []  # the last ones, which a batch repeats for every bag


class _NotCachedError(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def on_start(self, _: object) -> None:
        raise _NotCachedError

    def on_end(self, _: object) -> None:
        pass


def warm_up(settings: Settings, on_compile: Callable[[], object]) -> None:
    """Loads the kernels. A child compiles any that are missing, as that holds 130 MB for good."""
    with _ONE_AT_A_TIME:  # Numba's listeners hear every thread
        if settings not in _warm:
            _load(settings, on_compile)
            _warm[:] = [settings]


def _load(settings: Settings, on_compile: Callable[[], object]) -> None:
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            return _rehearse(settings)
    except _NotCachedError:
        on_compile()
    command = [sys.executable, "-m", __name__, json.dumps(asdict(settings))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        child.wait()
    return _rehearse(settings)  # if the child failed, this says why


def _rehearse(settings: Settings) -> None:
    """Runs a made-up frame: a red block before a grey wall."""
    color, depth = np.full((*_SHAPE, 3), 160, np.uint8), np.full(_SHAPE, 2, np.float32)
    color[160:320, 240:400], depth[160:320, 240:400], depth[:20, :20] = (200, 30, 30), 1, 0
    plain = settings.changed(mode="both", min_depth=0, max_depth=0, ignore_mask="", workspace=())
    # The user's cameras are not the made-up one.
    plain = plain.changed(calibration="", depth_calibration="", depth_scale=0, aligned=True)
    pipeline, camera = Pipeline(plain), Camera.nominal(_SHAPE)
    pipeline.choose(box=(230, 150, 180, 180))
    for _ in range(2):
        result = pipeline.process(color, depth, camera, wanted=PARTS)
    result.overlay()
    result.cloud()
    result.cloud(object_only=True)
    assert result.object_labels is not None
    obstacle_pixels(result.frame, None, result.object_labels, np.eye(4))
    robot_pixels(depth, camera, _SHAPE, np.zeros((1, 3)), 0.1)
    if settings.registers_depth:
        register_depth(depth, camera, camera, _SHAPE, settings.depth_offset)
    if settings.depth_image_transport == "compressedDepth":
        decode_rvl(b"\0\0\0\x10", (1, 1))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _rehearse(Settings(**json.loads(sys.argv[1])))
