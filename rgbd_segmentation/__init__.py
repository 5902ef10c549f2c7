"""Scene segmentation and object extraction for RGB-D cameras. This interface imports no ROS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import BagError, Error, FrameError, ModelError, NoDepthWarning, SettingError
from .settings import Settings

if TYPE_CHECKING:
    from .api import estimate_depth, extract_object, find_objects, segment
    from .core.camera import Camera
    from .geometry.inventory import Object, Surface
    from .pipeline import Pipeline
    from .result import Result

__version__ = "0.1.0"
__all__ = [
    "BagError",
    "Camera",
    "Error",
    "FrameError",
    "ModelError",
    "NoDepthWarning",
    "Object",
    "Pipeline",
    "Result",
    "SettingError",
    "Settings",
    "Surface",
    "estimate_depth",
    "extract_object",
    "find_objects",
    "segment",
]
_HOMES = {"Camera": ".core.camera", "Pipeline": ".pipeline", "Result": ".result"}
_HOMES |= dict.fromkeys(("Object", "Surface"), ".geometry.inventory")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the commands start without Numba and OpenCV."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".api"), __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
