"""Pictures of a layout: Embree casts the rays, and a kernel shades what they hit."""

from dataclasses import dataclass

import cv2
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from scipy.stats import qmc

from rgbd_segmentation.core.camera import Camera, Shape
from rgbd_segmentation.core.compiled import kernel
from rgbd_segmentation.synthetic.raycast import View
from rgbd_segmentation.training.kinds import Kind

from .layouts import Layout
from .materials import Material, Materials
from .things import Part

_TILE = 4  # each pixel of such a square samples another direction, and a blur averages them
_AMBIENT_REACH = 0.25  # metres
_F = np.float32


@dataclass
class Picture:
    """`color` is linear light. `labels` count regions from 1. `behind` is the depth past glass,
    `facing` the cosine between ray and surface, and `shiny` marks metal."""

    color: np.ndarray
    depth: np.ndarray
    labels: np.ndarray
    kinds: np.ndarray
    behind: np.ndarray
    facing: np.ndarray
    shiny: np.ndarray


@dataclass
class _Hits:
    depth: np.ndarray
    part: np.ndarray
    normals: np.ndarray
    albedo: np.ndarray


class _Solids:
    """Some parts, as one mesh that rays can be cast at."""

    def __init__(self, parts: list[Part], numbers: list[int]) -> None:
        meshes = [parts[number].mesh for number in numbers]
        corners = np.concatenate([mesh.corners for mesh in meshes])
        self._normals = np.concatenate([mesh.normals for mesh in meshes])
        self._uv = np.concatenate([mesh.uv for mesh in meshes]).astype(_F)
        self._part = np.repeat(numbers, [len(mesh.uv) for mesh in meshes])
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, corners)

    def hits(self, rays: np.ndarray, textures: np.ndarray, repeats: np.ndarray) -> _Hits:
        cast = self._scene.run(*_split(rays), output=True)
        depth, faces, u, v = (cast[k].reshape(rays.shape[:2]) for k in ("tfar", "primID", "u", "v"))
        tables = self._part, self._normals, self._uv, textures, repeats
        return _Hits(depth * (faces >= 0), *_surfaces(rays, faces, np.dstack([u, v]), *tables))

    def open_to(self, rays: np.ndarray, reach: float) -> np.ndarray:
        reaches = np.full(rays.size // 6, reach, _F)
        return self._scene.run(*_split(rays), reaches, "OCCLUDED").reshape(rays.shape[:2]) < 0


def _split(rays: np.ndarray) -> list[np.ndarray]:
    """Origins and directions."""
    return [np.ascontiguousarray(half) for half in np.hsplit(rays.reshape(-1, 6), 2)]


class Studio:
    """Takes pictures of one layout, each with new materials and light."""

    def __init__(self, layout: Layout, materials: Materials, rng: np.random.Generator) -> None:
        self._materials, self._rng = materials, rng
        self._parts = [part for _, thing in layout.regions for part in thing]
        sizes = [len(thing) for _, thing in layout.regions]
        self._labels = np.append(np.repeat(np.arange(1, len(sizes) + 1), sizes), 0).astype(np.uint8)
        self._kinds = np.array([Kind.UNKNOWN, *(kind for kind, _ in layout.regions)], np.uint8)
        self._shapes = [thing[0].mesh.uv for _, thing in layout.regions]
        glass = [n for n, part in enumerate(self._parts) if part.finish == "glass"]
        self._opaque = _Solids(self._parts, [n for n in range(len(self._parts)) if n not in glass])
        self._glass = _Solids(self._parts, glass) if glass else None

    def shoot(self, view: View, camera: Camera, shape: Shape) -> Picture:
        rng, materials = self._rng, self._dressed()
        textures = np.stack([material.texture for material in materials])
        repeats, gloss, metal = np.array(
            [*((m.repeat, m.gloss, m.metal) for m in materials), (1, 0, 0)], _F
        ).T.copy()
        rays = np.empty((*shape, 6), _F)
        rays[..., :3], rays[..., 3:] = view.position, camera.rays(shape) @ view.axes.T.astype(_F)
        hits = self._opaque.hits(rays, textures, repeats)
        lamp = rng.normal((0, -0.2, 1), 0.55) + (0, 0, 0.3)
        lamp = (lamp / np.linalg.norm(lamp)).astype(_F)
        surroundings = (cv2.resize(self._materials.photo(), (64, 64)) / _F(255)) ** 2 * _F(2.5)
        lit, ambient = self._light(rays, hits, lamp)

        def shaded(at: _Hits, lit: np.ndarray, ambient: np.ndarray) -> tuple[np.ndarray, ...]:
            finish = gloss[at.part], metal[at.part]
            return _shade(
                rays, at.normals, at.albedo, *finish, lit, ambient, lamp, direct, surroundings
            )

        direct = rng.uniform(0.05, 0.75)
        color, facing = shaded(hits, lit, ambient)
        depth, part, normals = hits.depth.copy(), hits.part, hits.normals
        if self._glass:
            panes = self._glass.hits(rays, textures, repeats)
            seen = (panes.depth > 0) & ((panes.depth < depth) | (depth == 0))
            tint, panes.albedo, bright = panes.albedo, 0 * panes.albedo, np.ones(shape, _F)
            glare, grazing = shaded(panes, bright, bright)
            bend = (panes.normals @ view.axes[:, :2] * rng.uniform(2, 14)).astype(_F)
            sources = bend + np.indices(shape, _F)[::-1].transpose(1, 2, 0)
            through = cv2.remap(color, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            clear = rng.uniform(0.7, 0.97) * (1 - rng.uniform(0.3, 0.9) * (1 - grazing[seen]) ** 2)
            haze = rng.uniform(0, 0.35) ** 2
            color[seen] = through[seen] * tint[seen] * clear[:, None] + glare[seen] + haze
            depth[seen], part[seen] = panes.depth[seen], panes.part[seen]
        labels = self._labels[part]
        kinds = self._kinds[labels]
        kinds[(kinds == Kind.SUPPORT) & (normals[..., 2] < 0.9)] = Kind.OTHER
        return Picture(color, depth, labels, kinds, hits.depth, facing, metal[part] > 0)

    def _dressed(self) -> list[Material]:
        """A region's parts often share a material, and copies of a thing always do."""
        rng, drawn, materials = self._rng, dict[tuple[int, str], Material](), []
        alike = rng.random() < 0.06  # a heap of one colour
        for part, label in zip(self._parts, self._labels, strict=False):
            if isinstance(part.finish, Material):
                order = rng.permutation(3) if rng.random() < 0.4 else slice(None)
                materials.append(Material(part.finish.texture[..., order], rng.random() ** 2))
                continue
            thing = self._kinds[label] == Kind.OBJECT
            own = (id(part.mesh.uv), part.finish)
            shared = (0 if alike and thing else id(self._shapes[label - 1]), part.finish)
            if shared not in drawn:
                drawn[own] = drawn[shared] = self._materials(part.finish)
            elif own not in drawn:
                apart = thing and not alike and rng.random() < 0.45
                drawn[own] = self._materials(part.finish) if apart else drawn[shared]
            materials.append(drawn[own])
        return materials

    def _light(self, rays: np.ndarray, hits: _Hits, lamp: np.ndarray) -> list[np.ndarray]:
        """How much of the lamp, and how much of its surroundings, each pixel sees."""
        rng, shape = self._rng, hits.depth.shape
        around, up = qmc.Halton(2, seed=rng).random(_TILE**2).T * [[2 * np.pi], [2]] - [[0], [1]]
        ring = np.sqrt(1 - up**2)
        sphere = np.stack([ring * np.cos(around), ring * np.sin(around), up], axis=1).astype(_F)
        tiles = (-(-shape[0] // _TILE), -(-shape[1] // _TILE), 1)
        spread = np.tile(sphere.reshape(_TILE, _TILE, 3), tiles)[: shape[0], : shape[1]]
        shares = []
        for direction, reach in (
            (np.tile(lamp, (*shape, 1)) + spread * _F(rng.uniform(0.02, 0.35)), 1.0),
            (hits.normals + spread * _F(0.98), _AMBIENT_REACH),
        ):
            probes = _probes(rays, hits.depth, hits.normals, direction)
            shares.append(_averaged(self._opaque.open_to(probes, reach), hits.part))
        return shares


@kernel
def _surfaces(
    rays: np.ndarray,
    faces: np.ndarray,
    within: np.ndarray,
    part_of: np.ndarray,
    corner_normals: np.ndarray,
    uv: np.ndarray,
    textures: np.ndarray,
    repeats: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's part (or -1), its normal towards the camera, and its linear albedo."""
    parts, last = np.full(faces.shape, -1), textures.shape[1] - 1.001
    normals, albedo = np.zeros((*faces.shape, 3), _F), np.full((*faces.shape, 3), 0.5, _F)
    for y, x in np.ndindex(*faces.shape):
        face = faces[y, x]
        if face < 0:
            continue
        part = parts[y, x] = part_of[face]
        b, c = within[y, x, 0], within[y, x, 1]
        a, n, t, square, towards = 1 - b - c, corner_normals[face], uv[face], 1e-12, 0.0
        for k in range(3):
            value = normals[y, x, k] = a * n[0, k] + b * n[1, k] + c * n[2, k]
            square, towards = square + value * value, towards + value * rays[y, x, 3 + k]
        u = abs(((a * t[0, 0] + b * t[1, 0] + c * t[2, 0]) * repeats[part] + 1) % 2 - 1) * last
        v = abs(((a * t[0, 1] + b * t[1, 1] + c * t[2, 1]) * repeats[part] + 1) % 2 - 1) * last
        row, column, texture = int(v), int(u), textures[part]
        down, across = v - row, u - column
        for k in range(3):
            normals[y, x, k] *= (-1 if towards > 0 else 1) / np.sqrt(square)
            upper = texture[row, column, k] * (1 - across) + texture[row, column + 1, k] * across
            lower = (
                texture[row + 1, column, k] * (1 - across)
                + texture[row + 1, column + 1, k] * across
            )
            albedo[y, x, k] = ((upper * (1 - down) + lower * down) / 255) ** 2
    return parts, normals, albedo


@kernel
def _probes(
    rays: np.ndarray, depth: np.ndarray, normals: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """Rays that start just clear of what `rays` hit."""
    probes = np.empty_like(rays)
    for y, x, k in np.ndindex(*normals.shape):
        probes[y, x, k] = rays[y, x, k] + rays[y, x, 3 + k] * depth[y, x] + 5e-4 * normals[y, x, k]
        probes[y, x, 3 + k] = directions[y, x, k]
    return probes


@kernel
def _averaged(samples: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The mean over a tile's worth of neighbours on the same part."""
    height, width = parts.shape
    means = np.empty(parts.shape, _F)
    for y, x in np.ndindex(height, width):
        total = count = 0
        for row in range(max(y - _TILE // 2, 0), min(y + _TILE // 2, height)):
            for column in range(max(x - _TILE // 2, 0), min(x + _TILE // 2, width)):
                same = parts[row, column] == parts[y, x]
                total, count = total + (same & samples[row, column]), count + same
        means[y, x] = total / count
    return means


@kernel
def _shade(
    rays: np.ndarray,
    normals: np.ndarray,
    albedo: np.ndarray,
    gloss: np.ndarray,
    metal: np.ndarray,
    lit: np.ndarray,
    ambient: np.ndarray,
    lamp: np.ndarray,
    direct: float,
    surroundings: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Diffuse light, the lamp's highlight, and the surroundings in a Fresnel mirror."""
    color, cosines = np.empty_like(albedo), np.empty_like(lit)
    for y, x in np.ndindex(*lit.shape):
        n, r = normals[y, x], rays[y, x, 3:]
        scale = 1 / np.sqrt(r[0] * r[0] + r[1] * r[1] + r[2] * r[2])
        facing = cosines[y, x] = -(n[0] * r[0] + n[1] * r[1] + n[2] * r[2]) * scale
        a, b, c = (
            r[0] * scale + 2 * facing * n[0],
            r[1] * scale + 2 * facing * n[1],
            r[2] * scale + 2 * facing * n[2],
        )
        sun = direct * lit[y, x]
        sky = (0.2 + 0.8 * ambient[y, x]) * (0.8 + 0.2 * n[2])
        diffuse = 1.3 * sun * max(n[0] * lamp[0] + n[1] * lamp[1] + n[2] * lamp[2], 0)
        diffuse += (1 - direct) * sky
        shine, off = gloss[y, x], 1 - (a * lamp[0] + b * lamp[1] + c * lamp[2])
        highlight = 2 * sun * shine / (1 + (8 + 90 * shine) * max(off, 0)) ** 3
        mirror = shine * (0.04 + 0.6 * (1 - facing) ** 4) * sky
        seen = surroundings[int(31.5 - 31 * c) & 63, int(31.5 + 31 * a) & 63]
        for k in range(3):
            body = diffuse * (1 - metal[y, x]) + metal[y, x] * seen[k] * sky
            color[y, x, k] = albedo[y, x, k] * body + highlight + mirror * seen[k]
    return color, cosines
