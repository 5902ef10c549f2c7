"""What the shared options mean."""

import sys
from argparse import Namespace
from pathlib import Path

from ..checks import check_files
from ..core.camera import Camera
from ..io.folders import find_camera
from ..io.resources import camera_preset, read_parameters
from ..messages.warm_up import COMPILING, warm_up
from ..pipeline import Pipeline
from ..settings import RULES, Settings


def settings_of(options: Namespace) -> Settings:
    """Options win over the parameter file, and that over the camera's settings."""
    values = camera_preset(options.camera)["settings"] if vars(options).get("camera") else {}
    values |= read_parameters(options.params) if options.params else {}
    values |= {name: value for name, value in vars(options).items() if name in RULES}
    values.pop("use_sim_time", None)
    settings = Settings().changed(**values)
    check_files(settings)
    return settings


def load_kernels(settings: Settings) -> None:
    """Says why, if a command is about to wait."""
    warm_up(settings, lambda: print(COMPILING, file=sys.stderr))


def choose(pipeline: Pipeline, options: Namespace) -> None:
    if options.box or options.point:
        pipeline.choose(box=options.box, point=options.point)


def camera_of(folder: Path, settings: Settings) -> Camera | None:
    if settings.calibration:
        return Camera.from_yaml(settings.calibration, rectified=settings.is_rectified())
    return find_camera(folder, rectified=settings.is_rectified())


def named_topics(options: Namespace) -> tuple[str, str, str, str]:
    return options.color_topic, options.depth_topic, options.info_topic, options.depth_info_topic
