"""Camera intrinsics, from numbers, a calibration file or a CameraInfo message."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import FrameError
from .calibration import Calibration, read_calibration
from .paths import input_file

Shape = tuple[int, int]
_KINECT_FOCAL_LENGTH = 525 / 640  # in units of the image's longer side
_USUAL_SHAPES = (
    *((120, 160), (240, 320), (480, 640), (960, 1280), (1536, 2048), (3072, 4096), (424, 512)),
    *((240, 424), (360, 640), (480, 848), (540, 960), (720, 1280), (1080, 1920), (2160, 3840)),
)
_FISHEYE_MODELS = ("equi", "fisheye", "kannala")
_SHORTEST_FOCAL_LENGTH = 0.05  # of the longer side, which makes a view of 169 degrees


@dataclass(frozen=True)
class Camera:
    """A pinhole camera, in pixels.

    `shape` is the (height, width) that it was calibrated at. With it, the camera also fits scaled
    images. `distortion` holds OpenCV's coefficients, and is empty for rectified images.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    shape: Shape | None = None
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):  # a NumPy float64 would widen every float32 image
            object.__setattr__(self, name, float(getattr(self, name)))
        object.__setattr__(self, "distortion", tuple(map(float, np.ravel(self.distortion))))
        if self.shape is not None:
            object.__setattr__(self, "shape", (int(self.shape[0]), int(self.shape[1])))
        values = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not all(map(math.isfinite, values)) or self.fx <= 0 or self.fy <= 0:
            raise FrameError(
                f"the camera is not calibrated (fx={self.fx}, fy={self.fy}, cx={self.cx}, "
                f"cy={self.cy}): intrinsics must be finite, and focal lengths above zero"
            )
        if len(self.distortion) not in ((0, 4) if self.fisheye else (0, 4, 5, 8, 12, 14)):
            raise FrameError(f"no lens model has {len(self.distortion)} distortion coefficients")

    @classmethod
    def nominal(cls, shape: Shape) -> Camera:
        """A camera with a Kinect's field of view, for images that come without intrinsics."""
        focal = _KINECT_FOCAL_LENGTH * max(shape)
        return cls(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2, shape)

    @classmethod
    def from_yaml(cls, path: str | Path, *, rectified: bool = True) -> Camera:
        """Read a YAML or JSON file from ROS, OpenCV, Kalibr, ORB-SLAM, Open3D or BOP."""
        calibration = current_calibration(path)
        try:
            camera = cls.from_info(calibration, rectified=rectified)
        except (FrameError, OverflowError) as cause:
            raise FrameError(f"{path} is not a usable calibration: {cause}") from cause
        return camera if camera.shape else replace(camera, shape=camera._implied_shape())

    @classmethod
    def from_info(cls, info: Any, *, rectified: bool = True) -> Camera:
        """Read a CameraInfo message (REP 104), with binning and region of interest."""
        shape = (info.height, info.width)
        full = cls._from_matrices(info.k, info.p, info.d, info.distortion_model, shape, rectified)
        roi = info.roi
        if roi.width and roi.height:
            shape = (roi.height, roi.width)
        across, down = max(info.binning_x, 1), max(info.binning_y, 1)
        return replace(
            full.moved(roi.x_offset, roi.y_offset, 1 / across, 1 / down),
            shape=(shape[0] // down, shape[1] // across) if all(shape) else None,
        )

    @classmethod
    def _from_matrices(
        cls, k: Any, p: Any, d: Any, model: str, shape: Shape, rectified: bool
    ) -> Camera:
        has_k, has_p = len(k) == 9 and k[0] > 0, len(p) >= 12 and p[0] > 0
        if has_k and k[2] == k[5] == 0 and (k[6] or k[7]):
            raise FrameError(
                "the camera matrix K is transposed: write it row by row, as fx 0 cx 0 fy cy 0 0 1"
            )
        if has_p and (rectified or not has_k):
            camera = cls(p[0], p[5], p[2], p[6])
        elif len(k) != 9:
            raise FrameError(f"camera_matrix must hold 9 numbers, not {len(k)}")
        else:
            distortion = tuple(d) if any(d) and not rectified else ()
            fisheye = bool(distortion) and any(name in model.lower() for name in _FISHEYE_MODELS)
            distortion = distortion[:4] if fisheye else distortion
            camera = cls(k[0], k[4], k[2], k[5], None, distortion, fisheye)
        return camera.fitted(shape) if all(shape) else camera

    def _implied_shape(self) -> Shape | None:
        """The usual image size, if any, whose centre is near the principal point."""
        for height, width in _USUAL_SHAPES:
            if max(abs(2 * self.cy / height - 1), abs(2 * self.cx / width - 1)) <= 0.04:
                return height, width
        return None

    def _check_plausible(self, shape: Shape) -> None:
        """Cropping and stereo rectification move the principal point, but not as scaling does."""
        across, down = 2 * self.cx / shape[1], 2 * self.cy / shape[0]
        if not (0.8 < across < 1.25 and 0.8 < down < 1.25):
            usual = (shape in _USUAL_SHAPES) + (self._implied_shape() is not None)
            if usual + math.isclose(across, down, rel_tol=0.15) >= 2:
                raise FrameError(
                    f"the principal point ({self.cx:.0f}, {self.cy:.0f}) is far from the centre "
                    f"of {size_text(shape)} images, so the intrinsics are for another size: "
                    "correct them, or set calibration to a file with their true image size"
                )
        if self.fx < _SHORTEST_FOCAL_LENGTH * max(shape) or not 0.2 < self.fx / self.fy < 5:
            raise FrameError(
                f"the focal lengths {self.fx:g} and {self.fy:g} cannot be those of "
                f"{size_text(shape)} images: give them in pixels, or set calibration to a file "
                "that does"
            )

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def moved(self, left: float, top: float, scale_x: float, scale_y: float) -> Camera:
        """The camera of an image that is cropped at (left, top) and then scaled."""
        return replace(
            self,
            fx=self.fx * scale_x,
            fy=self.fy * scale_y,
            cx=(self.cx - left + 0.5) * scale_x - 0.5,
            cy=(self.cy - top + 0.5) * scale_y - 0.5,
            shape=None,
        )

    def fitted(self, shape: Shape) -> Camera:
        """The camera for an image of `shape`, which must show the calibrated view."""
        if self.shape is None:
            self._check_plausible(shape)
        if self.shape is None or self.shape == shape:
            return replace(self, shape=shape)
        if not same_proportions(self.shape, shape):
            raise FrameError(
                f"the calibration is for {size_text(self.shape)} images, "
                f"and cannot be scaled to {size_text(shape)}"
            )
        scaled = self.moved(0, 0, shape[1] / self.shape[1], shape[0] / self.shape[0])
        return replace(scaled, shape=shape)

    def rays(self, shape: Shape) -> np.ndarray:
        """(H, W, 3) float32: for each pixel, the point that it sees at a depth of 1."""
        return _rays(self, shape)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixel positions (N, 2) of points (N, 3) in the optical frame."""
        if not self.distortion:
            return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        model: Any = cv2.fisheye if self.fisheye else cv2
        still = np.zeros(3)
        pixels, _ = model.projectPoints(
            points[None].astype(float), still, still, self.matrix, np.array(self.distortion)
        )
        return pixels.reshape(-1, 2)


def current_calibration(path: str | Path) -> Calibration:
    """What a calibration file holds. It is read again only when it has changed."""
    file = input_file(path, FrameError)
    status = file.stat()
    return _calibration(file, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _calibration(file: Path, _version: tuple[int, ...]) -> Calibration:
    return read_calibration(file)


@lru_cache(maxsize=8)
def _rays(camera: Camera, shape: Shape) -> np.ndarray:
    rays = np.ones((*shape, 3), np.float32)
    rays[..., 0], rays[..., 1] = np.arange(shape[1]), np.arange(shape[0])[:, None]
    if camera.distortion:
        model: Any = cv2.fisheye if camera.fisheye else cv2
        pixels = rays[..., :2].reshape(-1, 1, 2).copy()
        flat = model.undistortPoints(pixels, camera.matrix, np.array(camera.distortion))
        rays[..., :2] = flat.reshape(*shape, 2)
    else:
        rays[..., 0] = (np.arange(shape[1]) - camera.cx) / camera.fx
        rays[..., 1] = (np.arange(shape[0])[:, None] - camera.cy) / camera.fy
    rays.flags.writeable = False
    return rays


def same_proportions(first: Shape, second: Shape) -> bool:
    return math.isclose(first[0] * second[1], first[1] * second[0], rel_tol=0.01)


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"
