"""Triangle meshes and the primitives that things are built from. Lengths are metres, z is up."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import trimesh
from numpy.typing import ArrayLike

UNTURNED = np.eye(3)
_SMOOTH = np.cos(np.radians(28))  # a corner keeps its face's normal across a sharper bend


@dataclass(frozen=True)
class Mesh:
    """For each corner of each triangle: `corners` and `normals` (F, 3, 3), and `uv` (F, 3, 2)."""

    corners: np.ndarray
    normals: np.ndarray
    uv: np.ndarray

    @classmethod
    def of(cls, vertices: np.ndarray, faces: np.ndarray, uv: np.ndarray | None = None) -> Self:
        """Without `uv`, each of the six sides gets its own part of the texture."""
        corners = vertices[faces]
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        sums = np.zeros_like(vertices)
        np.add.at(sums, faces, areas[:, None])
        flat, smooth = _unit(areas)[:, None], _unit(sums)[faces]
        normals = np.where((flat * smooth).sum(axis=2, keepdims=True) > _SMOOTH, smooth, flat)
        if uv is None:
            side = abs(areas).argmax(axis=1)
            within = (corners - vertices.min(axis=0)) / (np.ptp(vertices, axis=0) + 1e-9)
            axes = np.array([[1, 2], [0, 2], [0, 1]])[side]
            uv = 0.6 * np.take_along_axis(within, axes[:, None], axis=2) + 0.2 * side[:, None, None]
        return cls(*(array.astype(np.float32) for array in (corners, normals, uv)))

    def moved(self, shift: ArrayLike = 0, turn: ArrayLike = UNTURNED, scale: float = 1) -> Self:
        matrix = np.asarray(turn, np.float32).T
        corners = self.corners.reshape(-1, 3) @ (matrix * np.float32(scale)) + np.asarray(
            shift, np.float32
        )
        normals = self.normals.reshape(-1, 3) @ matrix
        return replace(self, corners=corners.reshape(-1, 3, 3), normals=normals.reshape(-1, 3, 3))


def read_scan(path: Path) -> Mesh:
    """A textured OBJ file."""
    scan: Any = trimesh.load_mesh(path, process=False)
    uv = scan.visual.uv[scan.faces] * (1, -1) + (0, 1)
    scan.merge_vertices(merge_tex=True, merge_norm=True)
    return Mesh.of(np.asarray(scan.vertices), np.asarray(scan.faces), uv)


def box(size: ArrayLike, centre: ArrayLike = 0) -> Mesh:
    square = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2
    width, depth, height = np.asarray(size, float)
    return prism(square * (width, depth), height).moved(centre)


def prism(outline: np.ndarray, height: float) -> Mesh:
    """An outline (N, 2) that the origin sees all of, extruded about z = 0."""
    rings = [
        np.column_stack([outline * reach, np.full(len(outline), z * height)])
        for reach, z in ((0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5))
    ]
    return skin(np.stack(rings))


def lathe(profile: ArrayLike, squareness: float = 0, flatness: float = 1) -> Mesh:
    """Turns (radius, z) pairs about z. The section may be squarer, and flatter, than a circle."""
    radius, z = np.asarray(profile, float).T
    across = _section(1 - 0.7 * squareness) * (1, flatness)
    heights = np.broadcast_to(z[:, None, None], (len(z), len(across), 1))
    return skin(np.concatenate([radius[:, None, None] * across, heights], axis=2), wrapped=True)


def loft(centres: np.ndarray, reach: np.ndarray, roundness: float) -> Mesh:
    """A closed solid through level sections at `centres` (N, 3), which `reach` (N, 2) from them."""
    rings = centres[:, None] + np.pad(
        reach[:, None] * _section(roundness), ((0, 0), (0, 0), (0, 1))
    )
    caps = np.broadcast_to(centres[[0, -1], None], (2, *rings.shape[1:]))
    return skin(np.concatenate([caps[:1], rings, caps[1:]]), wrapped=True)


def superquadric(
    size: ArrayLike, roundness: tuple[float, float], bumps: np.ndarray | float = 0
) -> Mesh:
    """From a box (roundness near 0) to an ellipsoid (1). `bumps` (13, 24) moves it in and out."""
    radius, z = np.roll(_section(roundness[0]), 6, axis=0)[:13].T
    across = _section(roundness[1])
    grid = np.dstack([radius[:, None, None] * across, np.tile(z[:, None], 24)])
    swell = 1 + np.asarray(bumps) * radius[:, None]
    return skin(grid * swell[..., None] * np.asarray(size) / 2)


def tube(path: np.ndarray, radii: ArrayLike, flatness: float = 1) -> Mesh:
    """A closed tube along `path` (N, 3), which runs nowhere straight up."""
    ahead = _unit(np.gradient(path, axis=0))
    side = _unit(np.cross((0, 0, 1), ahead))
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)[:, None]
    ring = (
        side[:, None] * np.cos(angles) + np.cross(ahead, side)[:, None] * np.sin(angles) * flatness
    )
    grid = path[:, None] + ring * np.broadcast_to(radii, len(path))[:, None, None]
    caps = np.broadcast_to(path[[0, -1], None], (2, 10, 3))
    return skin(np.concatenate([caps[:1], grid, caps[1:]]), wrapped=True)


def sheet(size: ArrayLike, heights: np.ndarray) -> Mesh:
    """A rectangle of `size` (x, y), with a grid of `heights` above z = 0 and a flat underside."""
    x, y = (np.indices(heights.shape).T / (np.array(heights.shape) - 1) - 0.5).T
    top = np.dstack([x, y, heights]) * (*np.asarray(size), 1)
    return skin(np.concatenate([top, top[:, [-1, 0]] * (1, 1, 0)], axis=1))


def skin(grid: np.ndarray, *, wrapped: bool = False) -> Mesh:
    """The surface through rings of points (rings, N, 3). A `wrapped` texture runs around them."""
    rings, count = grid.shape[:2]
    ring, step = np.indices((rings - 1, count)).reshape(2, -1, 1)
    ring = np.concatenate([ring + (0, 0, 1), ring + (0, 1, 1)])
    step = np.concatenate([step + (0, 1, 1), step + (0, 1, 0)])
    uv = None
    if wrapped:
        along = np.cumsum(np.linalg.norm(np.diff(grid[:, 0], axis=0, prepend=grid[:1, 0]), axis=1))
        uv = np.stack([step / count, along[ring] / along[-1]], axis=2)
    return Mesh.of(grid.reshape(-1, 3), ring * count + step % count, uv)


def _section(roundness: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1).round(9)
    return np.sign(circle) * abs(circle) ** roundness


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-15)
