"""Reading image files."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from ..errors import FrameError


def read_array(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> np.ndarray:
    """An image file's values, with OpenCV's channel order."""
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path)
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except (OSError, ValueError, EOFError, cv2.error) as cause:
        raise FrameError(f"cannot read {path}: {cause}") from cause
    if image is None:
        raise FrameError(f"{path} is damaged, or is not an image")
    return image


def read_color(path: Path) -> np.ndarray:
    """RGB. A rotation tag is ignored, as it would turn the image away from its depth."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        try:  # OpenCV would fill a truncated JPEG with grey
            with PIL.Image.open(path) as picture:
                return np.array(picture.convert("RGB"))
        except (OSError, PIL.Image.DecompressionBombError) as cause:
            raise FrameError(f"cannot read {path}: {cause}") from cause
    image = read_array(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return image if path.suffix.lower() == ".npy" else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
