"""Random textures and objects for rendered scenes."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from .raycast import TEXTURE_SIDE, Body, Solid

# Half sizes in metres of table-top objects: the least and the most, along x, y and z.
_HALF_SIZES = {
    Solid.BOX: ((0.03, 0.015, 0.04), (0.09, 0.05, 0.12)),
    Solid.CUSHION: ((0.04, 0.03, 0.02), (0.09, 0.07, 0.045)),
    Solid.BALL: ((0.03, 0.03, 0.03), (0.055, 0.055, 0.055)),
    Solid.CAN: ((0, 0.025, 0.03), (0, 0.05, 0.11)),
    Solid.BOTTLE: ((0, 0.028, 0.08), (0, 0.045, 0.14)),
    Solid.BOWL: ((0, 0.06, 0.025), (0, 0.09, 0.04)),
    Solid.MUG: ((0, 0.035, 0.04), (0, 0.048, 0.06)),
}
_SHARES = (0.42, 0.08, 0.08, 0.16, 0.1, 0.08, 0.08)


def turn(axis: str, angle: float) -> np.ndarray:
    return Rotation.from_euler(axis, angle).as_matrix()


def plain(color: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.full((TEXTURE_SIDE, TEXTURE_SIDE, 3), color, np.uint8)


class Props:
    """A seeded source of textures and objects. Packaging may show crops of `photos`."""

    def __init__(self, rng: np.random.Generator, photos: Sequence[np.ndarray] = ()) -> None:
        self.rng, self._photos = rng, photos

    def color(self, saturation: tuple[float, float] = (0.0, 0.95)) -> np.ndarray:
        hsv = self.rng.uniform((0, saturation[0], 0.3), (360, saturation[1], 0.95))
        return cv2.cvtColor(hsv.astype(np.float32)[None, None], cv2.COLOR_HSV2RGB)[0, 0] * 255

    def surface(self) -> np.ndarray:
        """Paint, wood or carpet: a muted colour with some grain."""
        cells = self.rng.choice([2, 6, 24, 96], 2)
        grain = cv2.resize(self.rng.normal(size=cells), (TEXTURE_SIDE, TEXTURE_SIDE))
        base = 0.6 * self.color((0.0, 0.5)) + 70
        return np.clip(base * (1 + self.rng.uniform(0, 0.06) * grain[..., None]), 0, 255).astype(
            "u1"
        )

    def packaging(self) -> np.ndarray:
        """Bands, patches and lettering, or one plain colour."""
        rng, side = self.rng, TEXTURE_SIDE
        texture = plain(self.color())
        if rng.random() < 0.25:
            return texture
        if self._photos and rng.random() < 0.5:
            photo = self._photos[int(rng.integers(len(self._photos)))]
            span = rng.integers(min(photo.shape[:2]) // 4, min(photo.shape[:2]))
            top, left = (rng.integers(length - span) for length in photo.shape[:2])
            texture = cv2.resize(photo[top : top + span, left : left + span], (side, side))
        for _ in range(rng.integers(1, 7)):
            ink = self.color().tolist() if rng.random() < 0.7 else (235, 235, 235)
            x, y, width, height = rng.integers((0, 0, 10, 8), (side, side, 70, 50)).tolist()
            match rng.integers(4):
                case 0:
                    texture[y : y + height] = ink
                case 1:
                    texture[y : y + height, x : x + width] = ink
                case 2:
                    cv2.ellipse(texture, (x, y), (width, height), 0, 0, 360, ink, -1)
                case _:
                    word = "".join(map(chr, rng.integers(65, 91, 6)))
                    cv2.putText(texture, word, (x // 3, y), 0, height / 30, ink, 1 + height // 12)
        return texture

    def thing(self, label: int, scale: float = 1.0, solid: Solid | None = None) -> Body:
        """An upright object that stands at the origin."""
        solid = Solid(self.rng.choice(len(Solid), p=_SHARES)) if solid is None else solid
        half = self.rng.uniform(*_HALF_SIZES[solid]) * scale
        half[0] = half[0] or half[1] * (1.8 if solid == Solid.MUG else 1)
        axes = turn("z", self.rng.uniform(0, 2 * np.pi))
        return Body(solid, np.array([0, 0, half[2]]), half, self.packaging(), label, axes)

    def slab(self, centre: Sequence[float], half_size: Sequence[float], label: int) -> Body:
        """A floor, a wall or a table top."""
        tile = self.rng.uniform(0.4, 1.5)
        return Body(
            Solid.BOX, np.array(centre), np.array(half_size), self.surface(), label, tile=tile
        )
