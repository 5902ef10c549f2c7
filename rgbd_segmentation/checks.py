"""Checks of the files that settings name."""

from .core.camera import Camera
from .models.files import load_model
from .objects.limits import ignore_mask
from .settings import Settings


def check_files(settings: Settings) -> None:
    """Raises if a file that the settings name cannot be used, before any frame depends on it."""
    for kind in ("depth", "scene", "object"):
        if path := getattr(settings, f"{kind}_model"):
            load_model(kind, path)
    if settings.ignore_mask:
        ignore_mask(settings.ignore_mask)
    for path in filter(None, (settings.calibration, settings.depth_calibration)):
        Camera.from_yaml(path)
