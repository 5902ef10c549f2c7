"""Random things that a robot could pick up. Each is a list of parts, in a pose that it rests in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from rgbd_segmentation.core.images import read_color
from rgbd_segmentation.synthetic.props import turn

from .materials import SIDE, Material
from .meshes import UNTURNED, Mesh, box, lathe, loft, prism, read_scan, sheet, superquadric, tube

_HELD_OUT = 5  # every fifth scan is kept for benchmarks


@dataclass(frozen=True)
class Part:
    """`finish` names a material to draw for each picture, or is a scan's own."""

    mesh: Mesh
    finish: str | Material


type Thing = list[Part]


def moved(
    thing: Thing, shift: ArrayLike = 0, axes: ArrayLike = UNTURNED, scale: float = 1
) -> Thing:
    return [replace(part, mesh=part.mesh.moved(shift, axes, scale)) for part in thing]


def points_of(thing: Thing) -> np.ndarray:
    """Enough of the surface's points to give its hull."""
    meshes = (part.mesh.corners for part in thing)
    return np.concatenate([c[:: len(c) // 700 + 1].reshape(-1, 3) for c in meshes])


def read_scans(folder: Path, *, held_out: bool) -> list[Part]:
    """The scans in `folder`: subfolders with a `textured.obj` and a `texture_map.png`."""
    scans = []
    for number, path in enumerate(sorted(folder.glob("*/textured.obj"))):
        if (number % _HELD_OUT == 0) == held_out:
            texture = read_color(path.with_name("texture_map.png"))
            texture = cv2.resize(texture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            scans.append(Part(read_scan(path), Material(texture, 0.2)))
    return scans


class Things:
    """A seeded source of things. Each method makes one family."""

    def __init__(self, rng: np.random.Generator, scans: Sequence[Part]) -> None:
        self._rng, self._scans = rng, scans
        self._shares = {
            self.carton: 21,
            self.can: 9,
            self.bottle: 9,
            self.vessel: 11,
            self.lump: 8,
            self.slab: 8,
            self.pen: 9,
            self.tool: 6,
            self.cord: 1.5,
            self.toy: 4,
            self.creature: 6,
            self.moulding: 7,
            self.cloth: 3,
            self.device: 3,
            self.scan: 18 * bool(scans),
        }

    def mix(self, count: int) -> list[Thing]:
        """The things of one scene, which favours some families and may repeat a thing."""
        rng, makers = self._rng, list(self._shares)
        shares = np.array(list(self._shares.values()))
        shares = shares * rng.gamma(rng.choice([0.4, 3]), size=len(shares))
        things: list[Thing] = []
        for index in rng.choice(len(makers), count, p=shares / shares.sum()):
            things.append(things[-1] if things and rng.random() < 0.07 else makers[index]())
        return things

    def scan(self) -> Thing:
        thing = [self._scans[int(self._rng.integers(len(self._scans)))]]
        size = np.ptp(points_of(thing), axis=0).max()
        return moved(thing, scale=max(size * self._rng.uniform(0.8, 1.2), 0.06) / size)

    def carton(self) -> Thing:
        rng = self._rng
        size = rng.permutation(rng.uniform((0.05, 0.02, 0.06), (0.17, 0.08, 0.26)))
        mesh = (
            box(size) if rng.random() < 0.65 else superquadric(size, (0.1, rng.uniform(0.1, 0.3)))
        )
        thing = [Part(mesh, self._finish(print=8, plain=2))]
        if rng.random() < 0.15:  # a lid, a band or a book's cover
            band = np.where(np.arange(3) == rng.integers(3), rng.uniform(0.1, 0.5), 1.03)
            shift = np.where(band < 1, rng.choice([0, 0.51 - band.min() / 2]), 0) * size
            thing.append(Part(box(size * band, shift), self._finish(print=1, plain=1)))
        return thing

    def can(self) -> Thing:
        radius, height = self._rng.uniform((0.02, 0.03), (0.055, 0.22))
        rim = [(radius, height), (radius, height + 0.003), (0.92 * radius, height + 0.003)]
        lid = lathe([*rim, (0.9 * radius, height), (0, height)])
        body = lathe([(0, 0), (radius, 0), (radius, height)])
        return [
            Part(body, self._finish(print=8, plain=1, metal=1)),
            Part(lid, self._finish(metal=1, plain=1)),
        ]

    def bottle(self) -> Thing:
        rng = self._rng
        radius, height, shoulder, neck = rng.uniform(
            (0.02, 0.08, 0.45, 0.25), (0.05, 0.27, 0.85, 0.8)
        )
        z = np.linspace(0, 1, 14)
        taper = np.clip((z - shoulder) / (0.95 - shoulder), 0, 1)
        radii = radius * (1 - (1 - neck) * taper**2 * (3 - 2 * taper)) * self._wave(14, 0.04)
        section = (rng.random(), rng.uniform(0.5, 1)) if rng.random() < 0.35 else (0, 1)
        profile = np.column_stack([radii, z * height])
        finish = self._finish(print=4, plain=3, glass=3)
        wide, top = 1.1 * radii[-1], height + rng.uniform(0.01, 0.035)
        cap = lathe([(0, height), (wide, height), (wide, top), (0, top)])
        thing = [Part(lathe([(0, 0), *profile, (0, height)], *section), finish)]
        thing.append(Part(cap, "glass" if finish == "glass" and rng.random() < 0.4 else "plain"))
        if finish != "print" and rng.random() < 0.6:
            band = profile[rng.integers(1, 4) : rng.integers(6, 9)] * (1.02, 1)
            thing.append(Part(lathe(band, *section), "print"))
        return thing

    def vessel(self) -> Thing:
        """A mug, a cup, a glass, a bowl, a pot or a plate."""
        rng, tall = self._rng, self._rng.random() < 0.62
        least, most = (
            ((0.03, 0.06, 0.6), (0.05, 0.14, 1))
            if tall
            else ((0.05, 0.015, 0.4), (0.11, 0.07, 0.6))
        )
        pot = not tall and rng.random() < 0.3
        radius, height, foot = rng.uniform(least, most) * ((1, 1.8, 1.65) if pot else 1)
        z = np.linspace(0, 1, 7)
        outer = np.column_stack(
            [radius * (foot + (1 - foot) * z ** rng.uniform(0.4, 1)), z * height]
        )
        inner = np.maximum(outer[::-1] - (rng.uniform(0.002, 0.005), 0), (0, 0.005))
        finish = self._finish(plain=5, print=3, glass=2.2 if tall else 0.8, metal=0.6)
        section = (rng.random() * (not tall and rng.random() < 0.25), 1)
        if finish == "glass" or rng.random() < 0.4:
            thing = [Part(lathe([(0, 0), *outer, *inner, (0, 0.005)], *section), finish)]
        else:
            thing = [
                Part(lathe([(0, 0), *outer], *section), finish),
                Part(lathe([outer[-1], *inner, (0, 0.005)], *section), "plain"),
            ]
        if tall and rng.random() < 0.55:
            arc = np.linspace(-1.9, 1.9, 10)
            path = np.column_stack([0.026 * np.cos(arc), 0.3 * height * np.sin(arc), 0 * arc])
            handle = tube(path, rng.uniform(0.004, 0.007))
            handle = handle.moved((outer[3, 0] + 0.006, 0, 0.55 * height), turn("x", np.pi / 2))
            thing.append(Part(handle, "glass" if finish == "glass" else "plain"))
        for side in (-1, 1) * pot:
            arc = np.linspace(-1.7, 1.7, 8)
            path = np.column_stack([side * (radius + 0.025 * np.cos(arc)), 0.025 * np.sin(arc)])
            thing.append(Part(tube(np.insert(path, 2, 0.85 * height, axis=1), 0.006), finish))
        return moved(thing, axes=turn("x", np.pi * (rng.random() < 0.12)))

    def lump(self) -> Thing:
        """Fruit, a ball, a sponge or a crumpled bag."""
        rng = self._rng
        if rng.random() < 0.55:
            size = rng.uniform(0.04, 0.1) * rng.uniform(0.85, 1.25, 3)
            return [Part(superquadric(size, (1, 1)), self._finish(plain=5, print=1))]
        size = rng.uniform((0.06, 0.05, 0.02), (0.24, 0.16, 0.07))
        bumps = cv2.resize(rng.normal(0, rng.uniform(0.02, 0.13), (7, 12)), (24, 13))
        mesh = superquadric(size, (rng.uniform(0.5, 1.3), rng.uniform(0.2, 0.9)), bumps)
        return [Part(mesh, self._finish(print=3, plain=2))]

    def slab(self) -> Thing:
        """A book, a phone, a card, a ruler or a keyboard."""
        rng = self._rng
        length = np.exp(rng.uniform(np.log(0.05), np.log(0.36)))
        size = (length, length * rng.uniform(0.2, 0.8), np.exp(rng.uniform(-5.8, -3.4)))
        thing = [
            Part(superquadric(size, (0.1, rng.uniform(0.05, 0.3))), self._finish(plain=1, print=1))
        ]
        if rng.random() < 0.5:
            face = box((*(np.array(size[:2]) * rng.uniform(0.8, 0.98)), 0.001), (0, 0, size[2] / 2))
            thing.append(Part(face, self._finish(print=3, plain=1)))
        return thing

    def pen(self) -> Thing:
        """A pen, a marker, a brush or a tube."""
        rng = self._rng
        length, radius = rng.uniform(0.09, 0.2), np.exp(rng.uniform(np.log(0.0035), np.log(0.014)))
        ends = np.sort([-0.5, 0.5, *rng.uniform(-0.4, 0.4, rng.integers(0, 3))]) * length
        thing = []
        for start, stop in pairwise(ends):
            radii = radius * rng.uniform(0.85, 1.2) * np.array([1, 1, 1, 1.0])
            radii[-1] *= rng.uniform(0.2, 1) if stop == ends[-1] else 1
            path = np.outer(np.linspace(start, stop + 1e-4, 4), (1, 0, 0))
            thing.append(Part(tube(path, radii), self._finish(plain=7, print=2, metal=1)))
        return thing

    def tool(self) -> Thing:
        """Cutlery, a spatula, a hammer, pliers or scissors."""
        rng = self._rng
        length, radius = rng.uniform((0.07, 0.004), (0.16, 0.012))
        path = np.outer(np.linspace(-length, 0.005, 6), (1, 0, 0))
        handle = tube(path, radius * self._wave(6, 0.2), rng.uniform(0.3, 1))
        size = rng.uniform((0.04, 0.01, 0.003), (0.13, 0.04, 0.008))
        head = superquadric(size, (1, rng.uniform(0.3, 1.4))).moved((0.45 * size[0], 0, 0))
        if rng.random() < 0.2:
            head = box(rng.uniform((0.015, 0.04, 0.01), (0.04, 0.11, 0.03)))
        thing = [
            Part(handle, self._finish(plain=1, metal=1)),
            Part(head, self._finish(metal=3, plain=1)),
        ]
        if rng.random() < 0.3:
            if rng.random() < 0.6:
                arc = np.linspace(0, 2 * np.pi, 12)
                loop = np.column_stack(
                    [0.03 * np.cos(arc) - 0.04, 0.015 * np.sin(arc) + 0.01, 0 * arc]
                )
                thing[0] = Part(tube(loop, 0.0045), "plain")
                thing[1] = Part(
                    superquadric((0.13, 0.012, 0.003), (1, 1)).moved((0.04, 0, 0)), "metal"
                )
            thing += moved(thing, axes=turn("z", rng.uniform(0.1, 0.5)) @ turn("x", np.pi))
        return thing

    def cord(self) -> Thing:
        """A cable, a banana or a roll of tape."""
        rng, pick = self._rng, self._rng.random()
        if pick < 0.3:
            outer, inner, height = rng.uniform((0.03, 0.6, 0.012), (0.06, 0.85, 0.05))
            ring = [(outer, 0), (outer, height), (outer * inner, height), (outer * inner, 0)]
            return [Part(lathe([*ring, ring[0]]), "plain")]
        if pick < 0.65:
            arc = np.linspace(-0.8, 0.8, 10)
            path = rng.uniform(0.08, 0.13) * np.column_stack([np.sin(arc), np.cos(arc), 0 * arc])
            return [Part(tube(path, 0.019 * (1.05 - (arc / 0.85) ** 4)), "plain")]
        knots = rng.normal(0, 0.05, (6, 3)) * (1, 1, 0.04)
        path = CubicSpline(np.arange(6), knots)(np.linspace(0, 5, 50))
        return [Part(tube(path, rng.uniform(0.0025, 0.006)), "plain")]

    def toy(self) -> Thing:
        """A body with limbs, or a cut-out shape."""
        rng = self._rng
        size = rng.uniform((0.05, 0.03, 0.025), (0.15, 0.08, 0.08))
        if rng.random() < 0.2:
            angles = np.linspace(0, 2 * np.pi, rng.integers(3, 12), endpoint=False)
            outline = np.column_stack([np.cos(angles), np.sin(angles)]) * size[:2]
            return [
                Part(prism(outline * rng.uniform(0.3, 0.8, (len(angles), 1)), size[2] / 2), "plain")
            ]
        finish = self._finish(plain=3, print=1)
        thing = [Part(superquadric(size, tuple(rng.uniform(0.2, 1, 2))), finish)]
        for _ in range(rng.integers(1, 6)):
            limb = rng.uniform((0.03, 0.012, 0.012), (0.1, 0.035, 0.035))
            mesh = superquadric(limb, tuple(rng.uniform(0.2, 1, 2))).moved((0.35 * limb[0], 0, 0))
            axes = Rotation.random(random_state=rng).as_matrix()
            thing.append(Part(mesh.moved(0.42 * size * axes[:, 0], axes), finish))
        return thing

    def creature(self) -> Thing:
        """A figure, a soft toy or a printed part: bent limbs that grow from a bent trunk."""
        rng, finish = self._rng, self._finish(plain=3, print=1)
        length, girth = rng.uniform((0.07, 0.1), (0.22, 0.28))
        trunk, path = self._limb(length, girth * length)
        thing = [Part(trunk, finish)]
        for _ in range(rng.integers(0, 7)):
            reach = length * rng.uniform(0.25, 0.6)
            limb, _ = self._limb(reach, reach * rng.uniform(0.1, 0.35))
            axes = turn("z", rng.uniform(0, 6.3)) @ turn("y", rng.normal(0, 0.6))
            thing.append(Part(limb.moved(rng.choice(path[1:-1]), axes), finish))
        return thing

    def _limb(self, length: float, radius: float) -> tuple[Mesh, np.ndarray]:
        rng, along = self._rng, np.linspace(0, 1, 12)
        bend = rng.normal(0, (0, 0.25, 0.08)) * along[:, None] ** 2
        path = length * (np.outer(along, (1, 0, 0)) + bend)
        radii = np.sin(np.pi * (0.03 + 0.94 * along)) ** rng.uniform(0.3, 0.9)
        return tube(path, radius * radii * abs(self._wave(12, 0.25)), rng.uniform(0.5, 1)), path

    def moulding(self) -> Thing:
        """A tube of paste, a shoe, a spray bottle or a vase: a section that changes as it goes."""
        rng, z = self._rng, np.linspace(0, 1, 16)
        height, radius = rng.uniform((0.05, 0.015), (0.24, 0.05))
        widths = radius * abs(self._wave(16, rng.uniform(0.05, 0.3)))
        depths = widths * rng.uniform(0.5, 1) * (1 - 0.95 * z**2 * (rng.random() < 0.35))
        lean = (self._wave(16, 0.3) - 1) * radius * (rng.random() < 0.5)
        centres, reach = np.column_stack([lean, 0 * z, z * height]), np.array([widths, depths]).T
        mesh = loft(centres, reach, rng.uniform(0.3, 1))
        thing = [Part(mesh, self._finish(print=5, plain=4, metal=0.5))]
        if rng.random() < 0.6:
            cap = superquadric(radius * rng.uniform((0.8, 0.8, 0.8), (2, 1.6, 2)), (0.3, 1))
            thing.append(Part(cap.moved(centres[rng.choice([0, -1])]), "plain"))
        return moved(thing, axes=turn("x", np.pi / 2 * (rng.random() < 0.55)))

    def cloth(self) -> Thing:
        """A towel, a sheet of paper or a pouch."""
        rng = self._rng
        folds = cv2.resize(rng.random(rng.integers(3, 9, 2)), (20, 20), None, 0, 0, cv2.INTER_CUBIC)
        swell = np.sin(np.linspace(0.1, 3.04, 20)) ** 0.5
        heights = 0.002 + abs(folds) * np.outer(swell, swell) * rng.uniform(0.002, 0.05)
        return [Part(sheet(rng.uniform(0.07, 0.24, 2), heights), self._finish(print=3, plain=2))]

    def device(self) -> Thing:
        """An open laptop, a monitor on its stand, or a stapler."""
        rng, pick = self._rng, self._rng.random()
        width, depth = rng.uniform((0.25, 0.18), (0.38, 0.26))
        screen = [
            Part(box((width, 0.012, depth), (0, 0, depth / 2)), "plain"),
            Part(
                box((0.92 * width, 0.002, 0.86 * depth), (0, -0.006, depth / 2)),
                self._finish(plain=2, print=1),
            ),
        ]
        if pick < 0.45:
            keys = box((0.85 * width, 0.45 * depth, 0.002), (0, 0.12 * depth, 0.008))
            base = [
                Part(box((width, depth, 0.016)), "plain"),
                Part(keys, self._finish(plain=1, print=1)),
            ]
            return base + moved(screen, (0, depth / 2, 0), turn("x", -rng.uniform(0, 0.4)))
        if pick < 0.7:
            foot = superquadric((0.2, 0.16, 0.02), (0.3, rng.uniform(0.2, 1)))
            stand = [Part(foot, "plain"), Part(box((0.05, 0.02, 0.2), (0, 0.02, 0.1)), "plain")]
            return stand + moved(screen, (0, 0, 0.09), scale=1.2)
        size = rng.uniform((0.06, 0.02, 0.012), (0.15, 0.04, 0.025))
        jaw = superquadric(size, (0.4, 0.4)).moved((size[0] / 2, 0, 0))
        return [
            Part(jaw, "plain"),
            Part(jaw.moved((0, 0, 0.8 * size[2]), turn("y", -0.15)), "plain"),
        ]

    def _finish(self, **shares: float) -> str:
        odds = np.array(list(shares.values()))
        return str(self._rng.choice(list(shares), p=odds / odds.sum()))

    def _wave(self, count: int, strength: float) -> np.ndarray:
        knots = self._rng.normal(1, strength, 5)
        return CubicSpline(np.arange(5), knots)(np.linspace(0, 4, count))
