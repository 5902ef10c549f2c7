"""Checks of the files, the device and the libraries that settings name."""

from .core.camera import Camera
from .models.files import load_model
from .objects.limits import ignore_mask
from .segmenter import Segmenter
from .settings import Settings


def check_files(settings: Settings) -> None:
    """Raises if something that the settings name cannot be used, before any frame depends on it."""
    for kind in ("depth", "scene", "object"):
        if path := getattr(settings, f"{kind}_model"):
            load_model(kind, path)
    if settings.ignore_mask:
        ignore_mask(settings.ignore_mask)
    for path in filter(None, (settings.calibration, settings.depth_calibration)):
        Camera.from_yaml(path)
    Segmenter(settings)
