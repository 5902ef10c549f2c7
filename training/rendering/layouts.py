"""Whole scenes: a table, a floor, a bin or a shelf with things, in a room, perhaps with an arm."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from rgbd_segmentation.synthetic.props import turn
from rgbd_segmentation.synthetic.raycast import View
from rgbd_segmentation.training.kinds import Kind

from .furniture import furniture, legs
from .meshes import Mesh, box, lathe, sheet, skin, superquadric
from .placing import STYLES, placed, settled
from .things import Part, Thing, Things, moved, points_of

PLACES = ("table", "floor", "bin", "shelf")


@dataclass
class Layout:
    """Each of `regions` is one region of the truth. Things rest on z = 0, within `reach`."""

    regions: list[tuple[Kind, Thing]]
    place: str
    reach: np.ndarray

    def view(self, focal: float, rng: np.random.Generator) -> View:
        """A view of the things. `focal` is in units of the image's width."""
        least, most = {"bin": (0.85, 1.55), "shelf": (0.0, 0.6)}.get(self.place, (0.3, 1.55))
        pitch = least + (most - least) * rng.beta(1.3, 1.8)
        heading = rng.normal(0, 0.3 if self.place == "shelf" else 0.6)
        span = (2 * self.reach.max() + 0.08) * np.exp(rng.uniform(-0.35, 0.45))
        if self.place != "shelf" and rng.random() < 0.14:  # from across the room
            span, pitch = span + rng.uniform(0.6, 2.2), rng.uniform(0.15, 0.8)
        distance = max(span * focal, 0.38)
        target = np.append(rng.normal(0, 0.06 * span, 2), 0.05)
        eye = target + distance * turn("z", heading) @ (0, -np.cos(pitch), np.sin(pitch))
        roll = rng.uniform(-np.pi, np.pi) if rng.random() < 0.05 else rng.normal(0, 0.05)
        return View.towards(eye, target, roll)


def random_layout(things: Things, rng: np.random.Generator) -> Layout:
    place = str(rng.choice(PLACES, p=(0.62, 0.09, 0.22, 0.07)))
    odds = {"bin": (0.15, 0.1, 0.2, 0.55), "shelf": (0.2, 0.3, 0.5, 0)}
    style = str(rng.choice(STYLES, p=odds.get(place, (0.36, 0.29, 0.13, 0.22))))
    count = int(rng.integers(0, 4) if rng.random() < 0.08 else rng.integers(5, 26))
    return layout_of(things.mix(count), place, style, rng)


def layout_of(things: list[Thing], place: str, style: str, rng: np.random.Generator) -> Layout:
    spacing = {"apart": 0.09, "heap": 0.05}.get(style, 0.075) * rng.uniform(0.8, 1.15)
    reach = max(spacing * np.sqrt(len(things)), 0.15) * np.array([1.1, rng.uniform(0.6, 0.9)])
    floor = 0.0 if place == "floor" else -rng.uniform(0.4, 0.95)
    regions = _room(floor, reach, rng)
    walls: list[np.ndarray] = []
    if place == "shelf":
        reach *= (1.3, 0.6)
        regions.append((Kind.SUPPORT, _shelf(reach, rng)))
    elif place != "floor":
        regions.append((Kind.SUPPORT, _table(reach, floor, rng)))
    if place == "bin":
        height = np.exp(rng.uniform(-3.9, -1.3))
        lengths = (np.linalg.norm(np.ptp(points_of(thing), axis=0)) for thing in things)
        scales = [min(1.8 * reach.min() / length, 1) for length in lengths]  # or it would jam
        things = [moved(thing, scale=scale) for thing, scale in zip(things, scales, strict=True)]
        regions.append((Kind.SUPPORT, _bin(reach, height, rng)))
        for axis, sign in ((0, 1), (0, -1), (1, 1), (1, -1)):
            centre = sign * (reach[axis] + 0.5) * np.eye(3)[axis]
            walls.append(box((1, 1, 6), centre).corners.reshape(-1, 3))
    things = placed(things, style, reach, rng)
    if things and style != "rows" and place != "shelf":
        things = settled(things, walls)
    regions += [(Kind.OBJECT, moved(thing, (0, 0, 0.002))) for thing in things]
    if place != "shelf" and rng.random() < 0.12:
        top = max((points_of(thing)[:, 2].max() for thing in things), default=0)
        regions.append((Kind.OTHER, _arm(reach, min(top, 0.2), rng)))
    return Layout(regions, place, reach)


def _room(floor: float, reach: np.ndarray, rng: np.random.Generator) -> list[tuple[Kind, Thing]]:
    back, side = reach[::-1] + 0.1 + rng.exponential((0.9, 1.6))
    side = max(side, 1.3) * rng.choice([-1, 1])
    regions = [
        (Kind.FLOOR, [Part(box((9, 9, 0.1), (0, 0, floor - 0.05)), "floor")]),
        (Kind.WALL, [Part(box((9, 0.1, 6), (0, back + 0.05, 2)), "wall")]),
        (Kind.WALL, [Part(box((0.1, 9, 6), (side * 1.5, 0, 2)), "wall")]),
    ]
    taken = [(np.zeros(2), reach.max() + 0.25)]
    for _ in range(rng.integers(0, 11)):
        piece = furniture(rng)
        radius = np.linalg.norm(points_of(piece)[:, :2], axis=1).max()
        angle, heading = rng.uniform(-0.3, np.pi + 0.3), rng.uniform(0, 6.3)
        spot = (taken[0][1] + radius + rng.exponential(0.6)) * turn("z", angle)[:2, 0]
        if rng.random() < 0.5:  # with its back to the wall
            heading, spot[1] = 0, back - points_of(piece)[:, 1].max()
        if all(np.linalg.norm(spot - other) > 0.75 * (radius + size) for other, size in taken):
            taken.append((spot, radius))
            regions.append((Kind.SUPPORT, moved(piece, (*spot, floor), turn("z", heading))))
    for _ in range(rng.integers(0, 4)):  # doors, boards and windows
        size = rng.uniform((0.5, 0.01, 0.4), (1.4, 0.08, 2))
        place = rng.uniform(-2, 2), back, floor + size[2] / 2 + rng.uniform(0, 2 - size[2])
        regions.append((Kind.OTHER, [Part(box(size, place), "top")]))
    return regions


def _table(reach: np.ndarray, floor: float, rng: np.random.Generator) -> Thing:
    half, thickness = reach + 0.06 + rng.exponential(0.25, 2), rng.uniform(0.02, 0.06)
    top = box((*(2 * half), thickness), (0, 0, -thickness / 2))
    if rng.random() < 0.1:
        radius = float(np.hypot(*half))
        top = lathe([(0, -thickness), (radius, -thickness), (radius, 0), (0, 0)])
        top = Mesh(top.corners, top.normals, top.corners[..., :2] / (3 * radius))
    meshes = [top, *legs(half - 0.05, -thickness, floor, rng)]
    if rng.random() < 0.08:  # a cushion or a rumpled cloth
        folds = cv2.resize(rng.random((12, 12)), (40, 40), interpolation=cv2.INTER_CUBIC)
        meshes[0] = sheet(2 * half, 0.05 + 0.008 * folds).moved((0, 0, -0.056))
    if rng.random() < 0.12:  # a mat or a board with markers is part of the table
        return [
            *(Part(mesh, "top") for mesh in meshes),
            Part(box((*(2.1 * reach), 0.001)), "floor"),
        ]
    return [Part(mesh, "top") for mesh in meshes]


def _shelf(reach: np.ndarray, rng: np.random.Generator) -> Thing:
    (width, depth), gap = 2 * reach + 0.06, rng.uniform(0.34, 0.5)
    boards = [box((width, depth, 0.02), (0, 0, level * gap - 0.01)) for level in (-1, 0, 1)]
    boards += [box((0.02, depth, 3 * gap), (side * width / 2, 0, 0)) for side in (-1, 1)]
    boards += [box((width, 0.01, 3 * gap), (0, depth / 2, 0))] * int(rng.random() < 0.7)
    return [Part(board, "top") for board in boards]


def _bin(reach: np.ndarray, height: float, rng: np.random.Generator) -> Thing:
    flare, rim = rng.uniform(0, 0.25) * height, rng.uniform(0.004, 0.025)
    square = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    profile = ((rim, 0), (flare + rim, height), (flare, height), (0, 0.002), (-reach, 0.002))
    rings = [np.column_stack([square * (reach + out), np.full(4, z)]) for out, z in profile]
    bottomless = height < 0.06 and rng.random() < 0.4
    meshes = [skin(np.stack(rings[: 5 - bottomless]))]
    for at in np.linspace(-0.8, 0.8, rng.integers(2, 8) * (rng.random() < 0.3)):  # ribs
        for x, y in ((at, 1), (at, -1), (1, at), (-1, at)):
            place = *((reach + flare / 2) * (x, y)), height / 2
            meshes.append(box((0.02, 0.02, 0.95 * height), place))
    finish = "plain" if rng.random() < 0.7 else "top"
    return [Part(mesh, finish) for mesh in meshes]


def _arm(reach: np.ndarray, clearance: float, rng: np.random.Generator) -> Thing:
    """Two links from a base beside the things, and a gripper that hangs over them."""
    angle, radius = rng.uniform(-0.4, np.pi + 0.4), rng.uniform(0.03, 0.055)
    base = (reach.max() + 0.15) * np.array([np.cos(angle), np.sin(angle), 0])
    wrist = np.append(rng.uniform(-reach, reach), clearance + rng.uniform(0.17, 0.3))
    joints = [
        base,
        base + (0, 0, 0.18),
        (base + wrist) / 2 + (0, 0, 0.35),
        wrist,
        wrist - (0, 0, 0.08),
    ]
    parts = []
    for start, stop in pairwise(joints):
        length = np.linalg.norm(stop - start)
        axes = View.towards(start, stop + (1e-6, 0, 0)).axes
        link = lathe([(0, 0), (radius, 0), (0.85 * radius, length), (0, length)])
        knuckle = superquadric(np.full(3, 2.4 * radius), (0.4, 1)).moved(start, turn("x", 1.57))
        parts += [Part(link.moved(start, axes), "plain"), Part(knuckle, "metal")]
    opening = rng.uniform(0.015, 0.05)
    fingers = [box((0.012, 0.02, 0.08), (side * opening, 0, -0.05)) for side in (-1, 1)]
    hand = [Part(mesh, "plain") for mesh in (box((0.13, 0.05, 0.04)), *fingers)]
    return parts + moved(hand, joints[-1], turn("z", rng.uniform(0, np.pi)))
