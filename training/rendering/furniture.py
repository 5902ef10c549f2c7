"""Random furniture, which is no object. It stands on z = 0 with its back towards +y."""

import numpy as np

from .meshes import Mesh, box, lathe, superquadric, tube
from .things import Part, Thing


def furniture(rng: np.random.Generator) -> Thing:
    make = (_cupboard, _chair, _sofa, _desk, _bookcase)[
        rng.choice(5, p=(0.2, 0.35, 0.15, 0.2, 0.1))
    ]
    finish = "plain" if rng.random() < 0.4 else "top"
    return [Part(mesh, finish) for mesh in make(rng)]


def legs(reach: np.ndarray, top: float, floor: float, rng: np.random.Generator) -> list[Mesh]:
    radius, splay = rng.uniform((0.006, 1.001), (0.03, 1.15))
    corners = reach * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    return [tube(np.array([[*at, top], [*(splay * at), floor]]), radius) for at in corners]


def _cupboard(rng: np.random.Generator) -> list[Mesh]:
    size = rng.uniform((0.4, 0.35, 0.5), (1.6, 0.65, 1.9))
    fronts = int(rng.integers(1, 5))
    front = 0.96 * size[0], 0.03, size[2] / fronts - 0.02
    heights = (np.arange(fronts) + 0.5) * size[2] / fronts
    return [box(size, (0, 0, size[2] / 2)), *(box(front, (0, -size[1] / 2, z)) for z in heights)]


def _chair(rng: np.random.Generator) -> list[Mesh]:
    width, height, padding, back = rng.uniform((0.32, 0.4, 0.03, 0.15), (0.55, 0.65, 0.12, 0.5))
    roundness = 0.4, rng.uniform(0.2, 1)
    meshes = [superquadric((width, width, padding), roundness).moved((0, 0, height))]
    if rng.random() < 0.75:  # or it is a stool
        rest = superquadric((width, padding, back), (roundness[1], 0.4))
        meshes.append(rest.moved((0, width / 2, height + back / 2 + rng.uniform(0, 0.2))))
        meshes.append(box((0.05, 0.02, 0.3), (0, width / 2, height + 0.15)))
    if rng.random() < 0.3:
        return [*meshes, lathe([(0.25, 0), (0.025, 0.05), (0.025, height)])]
    return meshes + legs(np.full(2, 0.35 * width), height, 0, rng)


def _sofa(rng: np.random.Generator) -> list[Mesh]:
    width, depth, soft = rng.uniform((0.7, 0.7, 0.15), (2, 1.3, 0.5))
    parts = [((width, depth, 0.45), (0, 0, 0.22)), ((width, 0.22, 0.9), (0, depth / 2, 0.45))]
    parts += [((0.2, depth, 0.62), (x * width / 2, 0, 0.31)) for x in (-1, 1)] * rng.integers(2)
    return [superquadric(size, (soft, soft)).moved(centre) for size, centre in parts]


def _desk(rng: np.random.Generator) -> list[Mesh]:
    width, depth, height = rng.uniform((0.5, 0.45, 0.4), (1.8, 0.9, 0.9))
    top = superquadric((width, depth, 0.04), (0.1, 0.05 if rng.random() < 0.5 else 1)).moved(
        (0, 0, height)
    )
    return [top, *legs(0.34 * np.array([width, depth]), height, 0, rng)]


def _bookcase(rng: np.random.Generator) -> list[Mesh]:
    width, height = rng.uniform((0.6, 0.8), (1.4, 2))
    boards = [box((width, 0.3, 0.02), (0, 0, z)) for z in np.linspace(0.05, height, 5)]
    return boards + [box((0.02, 0.3, height), (x * width / 2, 0, height / 2)) for x in (-1, 1)]
