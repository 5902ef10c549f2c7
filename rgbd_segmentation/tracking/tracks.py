"""What is remembered of an object, and what a frame shows of its place."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ..core.compiled import kernel
from ..core.frame import Frame
from ..core.transforms import transformed
from .motion import pose_of

POINTS = 48
_BINS = 8
_LOG = np.rint(64 * np.log(np.arange(256) / 12 + 1)).astype(np.int16)  # from 0 to 198
_RATIO_BIN = np.interp(
    np.arange(-199, 200), [-110, -55, -25, -7, 7, 25, 55, 110], np.linspace(0, 6.99, _BINS)
)
_LEAK = (np.eye(_BINS) + 0.15 * (np.eye(_BINS, k=1) + np.eye(_BINS, k=-1))).astype(np.float32)
_LIGHT_LEAK = np.exp(-(np.subtract.outer(range(_BINS), range(_BINS)) ** 2) / 4, dtype=np.float32)
_SPREAD = np.arange(POINTS) * 0.6180339887 % 1  # no image width lines up with these steps
_MARGIN = 0.04  # of the image; an object that was last seen there may have moved out of it

# One row for each object. Places are in the motion meter's world, and times count frames.
TRACK = np.dtype(
    [
        ("id", int),
        ("points", float, (POINTS, 3)),  # of its fullest recent view, as are the next six
        ("centre", float, 3),
        ("radius", float),
        ("area", float),  # in square metres
        ("colors", np.float32, _BINS**3),  # a histogram that sums to 1
        ("measured", bool),
        ("cut", bool),  # by the image's edge
        ("whole", bool),  # whether its last sighting gave that view
        ("odd", int),  # sightings in a row that seemed to be a piece of it, or to hold more
        ("box", float, (3, 4)),  # its axes and its centre, or zeros
        ("size", float, 3),
        ("support", int),
        ("region", int),  # the id of its largest region
        ("score", float),
        ("velocity", float, 3),
        ("slack", float),  # how far its place may be off, by drift or by its own motion
        ("born", int),
        ("seen", int),
        ("sightings", int),
        ("doubt", int),  # grows while its place is in view without it
    ],
    align=True,
)
VIEW = ["points", "centre", "radius", "area", "colors", "measured", "cut"]


def tracks_of(now: Frame, labels: np.ndarray, count: int) -> np.ndarray:
    """A new track for each of the `labels` (uint16) from 1 to `count`."""
    # Pixels on an outline mix colours and depths, but a thin object has no others.
    inner = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    pixels = np.flatnonzero(labels)
    own, inner = labels.take(pixels), inner.take(pixels)
    sizes = np.bincount(own, minlength=count + 1)
    kept = inner | (4 * np.bincount(own, inner, count + 1) < sizes).take(own)
    pixels, own = pixels[kept], own[kept]
    counts = np.bincount(own, minlength=count + 1)
    ranks = np.cumsum(counts)[:-1, None] + (_SPREAD * counts[1:, None]).astype(int)
    sample = np.append(pixels[np.argsort(own, kind="stable")], 0)[ranks]

    tracks, depths = np.zeros(count, TRACK), now.filled.take(sample)
    valid = now.valid.take(sample)
    tracks["measured"] = valid.mean(axis=1) > 0.15
    # The hole beside an arm is filled from the arm, so only measurements count, if it has any.
    valid |= ~tracks["measured"][:, None]
    middles = np.sort(np.where(valid, depths, np.inf), axis=1)[range(count), valid.sum(axis=1) // 2]
    depths = np.where(valid, depths, middles[:, None])
    tracks["area"] = sizes[1:] * middles**2 / (now.camera.fx * now.camera.fy)
    reach = 2 * np.sqrt(tracks["area"])  # what lies further off is the background
    depths = depths.clip((middles - reach)[:, None], (middles + reach)[:, None])
    points = now.camera.rays(now.shape).reshape(-1, 3)[sample] * depths[..., None]
    tracks["points"] = transformed(points.astype(float), pose_of(now))
    tracks["centre"] = tracks["points"].mean(axis=1)
    tracks["radius"] = np.sqrt(points.var(axis=1).sum(axis=1))
    edges = np.concatenate([labels[1], labels[-2], labels[:, 1], labels[:, -2]])
    tracks["cut"] = np.bincount(edges, minlength=count + 1)[1:] > 0
    tracks["colors"] = _histograms(now.color.reshape(-1, 3).take(pixels, axis=0), own - 1, count)
    return tracks


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of tracks, the share of the smaller one's colours that the larger one has.

    So a part is like the whole. This is Swain and Ballard's histogram intersection.
    """
    ratios = ((first["area"] + 1e-9) / (second["area"] + 1e-9))[:, None].astype(np.float32)
    own, other = first["colors"] * ratios.clip(1, 4), second["colors"] * (1 / ratios).clip(1, 4)
    return np.minimum(own, other).sum(axis=1)


def moved(tracks: np.ndarray, transform: np.ndarray) -> np.ndarray:
    tracks = tracks.copy()
    for name in ("points", "centre"):
        tracks[name] = transformed(tracks[name], transform)
    boxes = transform[:3, :3] @ tracks["box"]
    boxes[..., 3] += transform[:3, 3] * boxes.any(axis=(1, 2))[:, None]
    tracks["box"] = boxes
    return tracks


@dataclass(frozen=True)
class Projection:
    """The tracks' points in a frame. Each array is (tracks, POINTS).

    A point is `present` where the camera sees something at its depth, and `empty` where it sees
    something behind it. One that is neither is hidden or out of view.
    """

    pixels: np.ndarray  # flat indices, or -1 outside the image
    depths: np.ndarray
    present: np.ndarray
    empty: np.ndarray
    within: np.ndarray  # present, or perhaps behind the object's own front

    @classmethod
    def of(cls, tracks: np.ndarray, now: Frame) -> Self:
        pose = pose_of(now)
        (height, width), rays = now.shape, now.camera.rays(now.shape)
        points = (tracks["points"] - pose[:3, 3]) @ pose[:3, :3]
        depths, limit = points[..., 2], 1.2 * abs(rays[[0, -1], [0, -1], :2]).max()
        # A lens model folds what is far outside the image back into it.
        ahead = np.maximum(abs(points[..., 0]), abs(points[..., 1])) < limit * depths
        places = np.full((*depths.shape, 2), -1)
        if ahead.any():
            places[ahead] = np.rint(now.camera.project(points[ahead]))
        x, y = places[..., 0], places[..., 1]
        rim = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
        pixels = np.where(rim >= 0, y * width + x, -1)
        visible = (rim >= 0) & (now.ignored is None or ~now.ignored.take(pixels))
        gaps, tolerance = now.filled.take(pixels) - depths, depth_tolerance(depths)
        present = visible & (abs(gaps) <= tolerance)
        empty = visible & (gaps > tolerance) & now.valid.take(pixels) & (rim > _MARGIN * width)
        within = visible & (gaps <= tolerance) & (gaps > -tolerance - 2 * tracks["radius"][:, None])
        return cls(pixels, depths, present, empty, within)

    def shares_on(self, labels: np.ndarray, count: int) -> np.ndarray:
        """(tracks, count): the share of each track that lies on each of the labels from 1."""
        slots = (
            labels.take(self.pixels) * self.within
            + (count + 1) * np.arange(len(self.pixels))[:, None]
        )
        votes = np.bincount(slots.ravel(), minlength=len(slots) * (count + 1))
        return votes.reshape(-1, count + 1)[:, 1:] / POINTS

    @property
    def in_view(self) -> np.ndarray:
        """The share of each track whose place the camera sees."""
        return (self.present | self.empty).mean(axis=1)


def depth_tolerance(depths: np.ndarray) -> np.ndarray:
    return 0.012 + 0.01 * depths**2


def _histograms(colors: np.ndarray, own: np.ndarray, count: int) -> np.ndarray:
    spread = _LEAK @ (_binned(colors, own, count).reshape(-1, _BINS) @ _LEAK).reshape(
        -1, _BINS, _BINS
    )
    spread = (_LIGHT_LEAK @ spread.reshape(-1, _BINS, _BINS**2)).reshape(-1, _BINS**3)
    return spread / np.maximum(spread.sum(axis=1, keepdims=True), 1)


@kernel
def _binned(colors: np.ndarray, own: np.ndarray, count: int) -> np.ndarray:
    """By lightness and by two ratios of the channels, which a shadow leaves as they are.

    Each ratio is shared between two bins, or a plain object would jump from one to the next.
    """
    counts = np.zeros((count, _BINS, _BINS, _BINS), np.float32)
    for pixel in range(len(own)):
        red, green, blue = _LOG[colors[pixel, 0]], _LOG[colors[pixel, 1]], _LOG[colors[pixel, 2]]
        a, b = _RATIO_BIN[red - green + 199], _RATIO_BIN[blue - green + 199]
        for i in range(int(a), int(a) + 2):
            for j in range(int(b), int(b) + 2):
                share = (1 - abs(a - i)) * (1 - abs(b - j))
                counts[own[pixel], (red + green + blue) // 75, i, j] += share
    return counts
