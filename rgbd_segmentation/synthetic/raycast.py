"""A small ray caster: textured solids under one light, with exact depth and labels.

The world's z axis points up, and lengths are metres.
"""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from ..core.camera import Camera, Shape
from ..core.compiled import kernel

TEXTURE_SIDE = 192
Vector = tuple[float, float, float]


class Solid(IntEnum):
    BOX = 0
    CUSHION = 1
    BALL = 2
    CAN = 3
    BOTTLE = 4
    BOWL = 5
    MUG = 6


@dataclass
class Body:
    """A solid that fills a box of `half_size` around `centre`. `axes` has its own axes as columns.

    Bodies with the same `label` are one object. The texture repeats every `tile` metres, or is
    stretched once over the body.
    """

    solid: Solid
    centre: np.ndarray
    half_size: np.ndarray
    texture: np.ndarray
    label: int
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))
    tile: float = 0.0


@dataclass
class View:
    """Where the camera is. `axes` has the optical frame's axes as columns."""

    position: np.ndarray
    axes: np.ndarray

    @property
    def pose(self) -> np.ndarray:
        """4x4, from the optical frame to the world."""
        return np.vstack([np.column_stack([self.axes, self.position]), (0, 0, 0, 1)])

    @classmethod
    def towards(cls, position: np.ndarray, target: np.ndarray, roll: float = 0.0) -> "View":
        forward = (target - position) / np.linalg.norm(target - position)
        right = np.cross(forward, (0, 0, 1))
        right /= np.linalg.norm(right)
        right = np.cos(roll) * right + np.sin(roll) * np.cross(forward, right)
        return cls(position, np.stack([right, np.cross(forward, right), forward], axis=1))


def cast(
    bodies: list[Body], view: View, light: np.ndarray, camera: Camera, shape: Shape
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Colour (RGB float32, 0 to 255), depth (float32 metres) and labels (uint16).

    `light` points at the lamp; its length is the share of light that comes straight from there.
    """
    table = np.array(
        [[*b.centre, *b.half_size, *b.axes.T.ravel(), b.solid, b.tile] for b in bodies], float
    )
    color, depth, hit = _cast(
        table,
        np.stack([body.texture for body in bodies]),
        tuple(view.position.astype(float)),
        camera.rays(shape) @ view.axes.T,
        tuple(light / np.linalg.norm(light)),
        float(np.linalg.norm(light)),
    )
    return color, depth, np.array([body.label for body in bodies] + [0], np.uint16)[hit]


@kernel
def _cast(
    table: np.ndarray,
    textures: np.ndarray,
    eye: Vector,
    rays: np.ndarray,
    light: Vector,
    direct: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, width = rays.shape[:2]
    color = np.full((height, width, 3), 230, np.float32)
    depth, hit = np.zeros((height, width), np.float32), np.full((height, width), -1)
    for y in range(height):
        for x in range(width):
            ray = (rays[y, x, 0], rays[y, x, 1], rays[y, x, 2])
            length = np.sqrt(_dot(ray, ray))
            ray = _along((0.0, 0.0, 0.0), ray, 1 / length)
            index, distance = _trace(table, eye, ray, 50.0)
            if index < 0:
                continue
            depth[y, x], hit[y, x] = distance / length, index
            body = table[index]
            point = _along(eye, ray, distance)
            local = _into(body, (point[0] - body[0], point[1] - body[1], point[2] - body[2]))
            normal = _normal(body, local)
            lit = max(_dot(normal, _into(body, light)), 0.0)
            if lit > 0 and _trace(table, _along(point, light, 0.006), light, 0.5)[0] >= 0:
                lit *= 0.3
            facing = abs(_dot(normal, _into(body, ray)))
            shade = (1 - direct) * (0.8 + 0.2 * facing) + 1.2 * direct * lit
            row, column = _texel(body, local, normal)
            for channel in range(3):
                color[y, x, channel] = textures[index, row, column, channel] * shade
    return color, depth, hit


@kernel
def _trace(table: np.ndarray, start: Vector, ray: Vector, reach: float) -> tuple[int, float]:
    """The first body on a ray, or -1, and the distance to it."""
    first = -1
    for index in range(len(table)):
        offset = (
            start[0] - table[index, 0],
            start[1] - table[index, 1],
            start[2] - table[index, 2],
        )
        half = (table[index, 3], table[index, 4], table[index, 5])
        if _dot(offset, offset) - _dot(offset, ray) ** 2 > _dot(half, half):
            continue
        body = table[index]
        origin, direction = _into(body, offset), _into(body, ray)
        near, far = 0.0, reach
        for axis in range(3):
            inverse = 1 / (direction[axis] + 1e-12)
            middle, spread = -origin[axis] * inverse, abs(half[axis] * inverse)
            near, far = max(near, middle - spread), min(far, middle + spread)
        for _ in range(64):
            if near >= far:
                break
            gap = _distance(body, _along(origin, direction, near))
            if gap < 2e-4:
                first, reach = index, near
                break
            near += gap
    return first, reach


@kernel
def _distance(body: np.ndarray, point: Vector) -> float:
    """A lower bound on the distance from a point, in the body's frame, to its surface."""
    x, y, z = point
    wide, deep, high, solid = body[3], body[4], body[5], int(body[15])
    least = min(wide, deep, high)
    if solid <= Solid.CUSHION:
        rim = 0.8 * least if solid == Solid.CUSHION else 0.0
        a, b, c = abs(x) - wide + rim, abs(y) - deep + rim, abs(z) - high + rim
        outside = np.sqrt(max(a, 0) ** 2 + max(b, 0) ** 2 + max(c, 0) ** 2)
        return outside + min(max(a, b, c), 0) - rim
    if solid == Solid.BALL:
        return (np.sqrt((x / wide) ** 2 + (y / deep) ** 2 + (z / high) ** 2) - 1) * least
    radius, ends = np.sqrt(x * x + y * y), abs(z) - high
    if solid == Solid.CAN:
        return max(radius - deep, ends)
    if solid == Solid.BOTTLE:
        neck = min(max((z / high - 0.15) / 0.55, 0.0), 1.0)
        return max(0.7 * (radius - deep * (1 - 0.62 * neck * neck * (3 - 2 * neck))), ends)
    if solid == Solid.BOWL:
        shell = (np.sqrt((radius / deep) ** 2 + ((z - high) / (2 * high)) ** 2) - 0.96) * least
        return max(abs(shell) - 0.04 * least, ends)
    cup = max(radius - deep, ends, min(0.9 * deep - radius, z + 0.85 * high))
    ring = np.sqrt((x - deep) ** 2 + z * z) - 0.8 * min(wide - deep, high)
    return min(cup, max(np.sqrt(ring * ring + y * y) - 0.2 * (wide - deep), deep - radius))


@kernel
def _normal(body: np.ndarray, point: Vector) -> Vector:
    x, y, z = point
    here = _distance(body, point)
    slope = (
        _distance(body, (x + 1e-5, y, z)) - here,
        _distance(body, (x, y + 1e-5, z)) - here,
        _distance(body, (x, y, z + 1e-5)) - here,
    )
    return _along((0.0, 0.0, 0.0), slope, 1 / (np.sqrt(_dot(slope, slope)) + 1e-15))


@kernel
def _texel(body: np.ndarray, point: Vector, normal: Vector) -> tuple[int, int]:
    """Projects the texture along whichever of the body's axes the surface faces most."""
    across, up = (1, 2) if abs(normal[0]) > abs(normal[1]) else (0, 2)
    if abs(normal[2]) > max(abs(normal[0]), abs(normal[1])):
        across, up = 0, 1
    u = point[across] / (body[16] or 2 * body[3 + across]) + 0.5
    v = 0.5 - point[up] / (body[16] or 2 * body[3 + up])
    last = TEXTURE_SIDE - 1  # repeats are mirrored, so that they leave no seam
    return int(abs((v + 1) % 2 - 1) * last), int(abs((u + 1) % 2 - 1) * last)


@kernel
def _into(body: np.ndarray, vector: Vector) -> Vector:
    return (
        _dot((body[6], body[7], body[8]), vector),
        _dot((body[9], body[10], body[11]), vector),
        _dot((body[12], body[13], body[14]), vector),
    )


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _along(start: Vector, ray: Vector, length: float) -> Vector:
    return (start[0] + length * ray[0], start[1] + length * ray[1], start[2] + length * ray[2])
