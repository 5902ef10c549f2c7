"""The camera's own motion, for streams that have no pose: direct alignment of light and depth."""

import cv2
import numpy as np

from ..core.compiled import kernel
from ..core.frame import Frame

_LIGHT_NOISE, _DEPTH_NOISE = 4.0, 0.004  # grey levels; inverse metres
_OCCLUSION = 0.15  # of the distance
_OUTLIER = 0.7  # the cost of a sample that has no partner; one that fits costs 0, and none 1
_STRIDES, _ROUNDS = (4, 3, 2), (4, 4, 8)  # for each level of the pyramid, the finest first
# The cost of a square metre of travel. Without it, a turn before a bare wall looks like a slide.
_TRAVEL = 5e3
_SLIGHT = 1.0  # pixels of shift, for which the finest level is enough
_KEY_REACH, _KEY_AGE = 0.06, 60  # radians, or a share of the distance; frames


class Odometer:
    """Aligns each frame with a key frame, as errors would add up from one frame to the next."""

    def __init__(self, first: Frame) -> None:
        self._key, self._age = first, 0
        self._to_key, self._step = np.eye(4), np.eye(4)

    def step(self, now: Frame, shift: np.ndarray) -> np.ndarray:
        """4x4, from the optical frame of `now` to that of the last frame.

        The search starts from the image's `shift` in pixels. Something large that moves can drag
        it off, and so going on as before and standing still are its rivals.
        """
        camera, depths = now.camera, np.sort(now.filled[::8, ::8], axis=None)
        usual, last = 1 / float(depths[len(depths) // 2]), self._to_key

        def refined(start: np.ndarray, level: int, rounds: int) -> tuple[np.ndarray, float]:
            lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy]) / 2**level
            key, own = self._key.derived(_LEVELS[level]), now.derived(_LEVELS[level])
            rest = np.array([*last[:3, 3], _TRAVEL / 2**level])
            return _refined(start.copy(), key, own, lens, rest, usual, _STRIDES[level], rounds)

        turn, angles = np.eye(4), np.arctan([-shift[1] / camera.fy, shift[0] / camera.fx, 0])
        turn[:3, :3] = cv2.Rodrigues(angles)[0]
        found = last @ turn
        if abs(shift).max() > _SLIGHT:
            fits = (refined(start, 2, _ROUNDS[2]) for start in (found, last @ self._step))
            found = refined(min(fits, key=lambda fit: fit[1])[0], 1, _ROUNDS[1])[0]
        fits = (refined(start, 0, 1) for start in (found, last @ self._step, last))
        found = refined(min(fits, key=lambda fit: fit[1])[0], 0, _ROUNDS[0])[0]
        self._to_key, self._step, self._age = found, np.linalg.solve(last, found), self._age + 1
        reach = max(abs(found[:3, :3] - np.eye(3)).max(), usual * abs(found[:3, 3]).max())
        if reach > _KEY_REACH or self._age >= _KEY_AGE:
            self._key, self._to_key, self._age = now, np.eye(4), 0
        return self._step


def _finest(frame: Frame) -> np.ndarray:
    """(H, W, 2) float32: lightness, and inverse depth with 0 for what is unknown."""
    grey = cv2.GaussianBlur(cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY).astype("f4"), (3, 3), 0)
    known = frame.valid if frame.ignored is None else frame.valid & ~frame.ignored
    return cv2.merge([grey, known / np.maximum(frame.depth, 1e-3)])


def _halved(finer: np.ndarray) -> np.ndarray:
    return cv2.merge([cv2.pyrDown(finer)[..., 0], finer[::2, ::2, 1]])


def _middle(frame: Frame) -> np.ndarray:
    return _halved(frame.derived(_finest))


def _coarsest(frame: Frame) -> np.ndarray:
    return _halved(frame.derived(_middle))


_LEVELS = (_finest, _middle, _coarsest)


@kernel
def _refined(
    step: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    lens: np.ndarray,
    rest: np.ndarray,
    usual: float,
    stride: int,
    rounds: int,
) -> tuple[np.ndarray, float]:
    """Robust Gauss-Newton steps. Also gives the cost before the last of them.

    `rest` is the camera's last place, and the cost of leaving it.
    """
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    height, width = now.shape[:2]
    row, cost = np.empty(7), 0.0
    for _ in range(rounds):
        system, cost = np.zeros((6, 7)), 0.0
        for top in range(1, height - 1, stride):
            for left in range(1 + top // stride % stride, width - 1, stride):
                if now[top, left, 1] <= 0:
                    continue
                x, y, z = _moved(step, (left - cx) / fx, (top - cy) / fy, 1 / now[top, left, 1])
                u, v = fx * x / z + cx, fy * y / z + cy
                # What is nearer than most of the scene may be an arm, and has less say.
                say = min(usual / now[top, left, 1], 1.0) ** 4
                cost += 2 * _OUTLIER * say
                if not (z > 0 and 0 <= u < width - 1 and 0 <= v < height - 1):
                    continue
                if abs(before[int(v + 0.5), int(u + 0.5), 1] * z - 1) > _OCCLUSION:
                    continue
                for channel in range(2):
                    value, du, dv = _sampled(before, u, v, channel)
                    if channel and (abs(du) + abs(dv)) * z > _OCCLUSION / 2:
                        continue
                    # Where the image is steep, a fraction of a pixel makes a large error.
                    noise = (_DEPTH_NOISE if channel else _LIGHT_NOISE) + 0.3 * (abs(du) + abs(dv))
                    error = ((1 / z if channel else now[top, left, 0]) - value) / noise
                    a, b = du * fx / z / noise, dv * fy / z / noise
                    c = -(a * x + b * y) / z + channel / (z * z * noise)
                    row[0], row[1], row[2] = y * c - z * b, z * a - x * c, x * b - y * a
                    row[3], row[4], row[5], row[6] = a, b, c, error
                    weight = 1 / (1 + error * error)
                    cost += (1 - weight - _OUTLIER) * say
                    for i in range(6):
                        for j in range(7):
                            system[i, j] += say * weight * row[i] * row[j]
        for i in range(3):
            system[3 + i, 3 + i] += rest[3]
            system[3 + i, 6] += rest[3] * (rest[i] - step[i, 3])
            cost += rest[3] * (rest[i] - step[i, 3]) ** 2
        _advance(step, system)
    return step, cost


@kernel
def _moved(step: np.ndarray, x: float, y: float, depth: float) -> tuple[float, float, float]:
    return (
        (step[0, 0] * x + step[0, 1] * y + step[0, 2]) * depth + step[0, 3],
        (step[1, 0] * x + step[1, 1] * y + step[1, 2]) * depth + step[1, 3],
        (step[2, 0] * x + step[2, 1] * y + step[2, 2]) * depth + step[2, 3],
    )


@kernel
def _sampled(image: np.ndarray, u: float, v: float, channel: int) -> tuple[float, float, float]:
    """The bilinear value, and its slopes across and down."""
    x, y = int(u), int(v)
    corner = image[y, x, channel]
    across, down = image[y, x + 1, channel] - corner, image[y + 1, x, channel] - corner
    twist = image[y + 1, x + 1, channel] - corner - across - down
    du, dv = across + (v - y) * twist, down + (u - x) * twist
    return corner + (u - x) * du + (v - y) * down, du, dv


@kernel
def _advance(step: np.ndarray, system: np.ndarray) -> None:
    """Solves the normal equations, and applies their small turn and shift to `step`."""
    for i in range(6):
        system[i, i] += 1e3  # what the scene leaves open stays as it is
    for i, k in np.ndindex(6, 6):
        factor = system[k, i] / system[i, i] * (k != i)
        for j in range(7):
            system[k, j] -= factor * system[i, j]
    for axis in range(3):
        angle, i, k = system[axis, 6] / system[axis, axis], (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(angle), np.sin(angle)
        for j in range(4):
            step[i, j], step[k, j] = (
                cos * step[i, j] - sin * step[k, j],
                sin * step[i, j] + cos * step[k, j],
            )
    for axis in range(3):
        step[axis, 3] += system[3 + axis, 6] / system[3 + axis, 3 + axis]
