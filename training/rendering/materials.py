"""Random materials: prints, photographs, wood, tiles, metal and glass."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rgbd_segmentation.synthetic.props import Props

SIDE = 320


@dataclass
class Material:
    """`gloss` and `metal` are 0 to 1. A texture repeats `repeat` times, mirrored."""

    texture: np.ndarray
    gloss: float = 0.0
    metal: float = 0.0
    glass: bool = False
    repeat: float = 1.0


class Materials:
    """`photos` are real pictures, and `labels` the textures of scanned things."""

    def __init__(
        self, rng: np.random.Generator, photos: Sequence[np.ndarray], labels: Sequence[np.ndarray]
    ) -> None:
        self._rng, self._photos, self._labels = rng, photos, labels or photos
        self._props = Props(rng, photos)

    def __call__(self, finish: str) -> Material:
        """`finish` is plain, print, metal, glass, top, floor or wall."""
        rng = self._rng
        gloss = rng.random() ** 2
        match finish:
            case "glass":
                tint = 255 - (255 - self._color()) * (0.6 if rng.random() < 0.15 else 0.04)
                return Material(_filled(tint), 1, glass=True)
            case "metal":
                return Material(_filled(rng.uniform(130, 240) * rng.normal(1, 0.03, 3)), 1, 0.8)
            case "print":
                return Material(self._print(), gloss)
            case "plain":
                return Material(self._grain(self._color(), 0.1 * rng.random() ** 3), gloss)
        return Material(self._covering(finish), 0.6 * gloss, repeat=np.exp(rng.uniform(0, 2)))

    def photo(self, least: float = 0.25, most: float = 1.0) -> np.ndarray:
        return self._crop(self._photos, least, most)

    def _crop(self, pictures: Sequence[np.ndarray], least: float, most: float) -> np.ndarray:
        rng = self._rng
        picture = pictures[int(rng.integers(len(pictures)))]
        span = int(rng.uniform(least, most) * min(picture.shape[:2]))
        top, left = (rng.integers(length - span + 1) for length in picture.shape[:2])
        crop = cv2.resize(picture[top : top + span, left : left + span], (SIDE, SIDE))
        return np.ascontiguousarray(np.rot90(crop, rng.integers(4)))

    def _color(self) -> np.ndarray:
        rng, pick = self._rng, self._rng.random()
        if pick < 0.35:  # many things are black, grey or white
            level = rng.choice([rng.uniform(12, 50), rng.uniform(50, 200), rng.uniform(200, 245)])
            return level * rng.normal(1, 0.025, 3)
        return self._props.color((0.3, 1.0))

    def _print(self) -> np.ndarray:
        rng, pick = self._rng, self._rng.random()
        if pick < 0.3:
            return self._crop(self._labels, 0.2, 0.7)[..., rng.permutation(3)]
        if pick < 0.42:
            return cv2.convertScaleAbs(self.photo(), alpha=rng.uniform(1, 1.8), beta=-20)
        if pick < 0.47:
            return self._tiles(self._color(), self._color(), int(rng.integers(8, 30)))
        texture = cv2.resize(self._props.packaging(), (SIDE, SIDE))
        for _ in range(rng.integers(0, 4)):
            x, y, width, height = rng.integers((0, 0, 30, 30), (200, 200, 120, 120))
            picture = self._crop(self._labels if rng.random() < 0.5 else self._photos, 0.15, 0.6)
            texture[y : y + height, x : x + width] = cv2.resize(picture, (width, height))
        for _ in range(rng.integers(0, 7)):
            word = "".join(map(chr, rng.integers(97, 123, rng.integers(3, 12)))).title()
            corner, size = rng.integers(0, SIDE - 40, 2).tolist(), rng.uniform(0.4, 1.6)
            font, ink = int(rng.integers(8)), self._color().tolist()
            cv2.putText(texture, word, corner, font, size, ink, int(1 + 2 * size), cv2.LINE_AA)
        return cv2.GaussianBlur(texture, (0, 0), 1.0)

    def _covering(self, finish: str) -> np.ndarray:
        rng, pick = self._rng, self._rng.random()
        muted = rng.uniform(40, 240) * rng.normal(1, 0.05, 3)
        color = self._color() if rng.random() < 0.3 else muted
        if pick < (0.65 if finish == "wall" else 0.36):
            return self._grain(color, 0.12 * rng.random() ** 2)
        if pick < 0.68:
            wood = rng.uniform(90, 240) * np.array([1, 0.9, 0.75]) ** rng.uniform(0.5, 3.5)
            streaks = cv2.resize(rng.normal(size=(rng.integers(2, 9), 120)), (SIDE, SIDE))
            planks = rng.normal(size=SIDE)[np.arange(SIDE) // rng.integers(20, 400)]
            shade = 1 + rng.uniform(0.01, 0.12) * (streaks + planks)
            return np.clip(wood * shade[..., None], 0, 255).astype(np.uint8)
        if pick < 0.8:
            other = self._color() if rng.random() < 0.4 else color * rng.uniform(0.4, 1)
            return self._tiles(color, other, int(rng.integers(3, 24)))
        share = rng.uniform(0.15, 1)
        return cv2.addWeighted(self.photo(0.06, 0.3), share, _filled(color), 1 - share, 0)

    def _grain(self, color: np.ndarray, strength: float) -> np.ndarray:
        cells = self._rng.choice([4, 16, 64, 160])
        grain = cv2.resize(self._rng.standard_normal((cells, cells), np.float32), (SIDE, SIDE))
        shade = 1 + np.float32(strength) * grain
        return cv2.convertScaleAbs(cv2.merge([shade * np.float32(value) for value in color]))

    def _tiles(self, first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
        """A chequer, a grid of joints, or rows of dots."""
        y, x = np.ogrid[:SIDE, :SIDE]
        y, x = y * count / SIDE, x * count / SIDE
        match self._rng.integers(3):
            case 0:
                pattern = (y.astype(int) + x.astype(int)) % 2 == 0
            case 1:
                pattern = (y % 1 < 0.08) | (x % 1 < 0.08)
            case _:
                pattern = np.hypot(y % 1 - 0.5, x % 1 - 0.5) < self._rng.uniform(0.08, 0.3)
        inks = np.clip([first, second], 0, 255).astype(np.uint8)
        return cv2.blur(inks.take(pattern, axis=0), (2, 2))


def _filled(color: np.ndarray) -> np.ndarray:
    return cv2.merge([np.full((SIDE, SIDE), value, np.uint8) for value in np.clip(color, 0, 255)])
