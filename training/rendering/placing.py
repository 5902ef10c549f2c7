"""Putting things down: apart, touching, in rows or in a heap, and letting them settle."""

from collections.abc import Sequence

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from rgbd_segmentation.synthetic.props import turn

from .things import Thing, moved, points_of

STYLES = ("apart", "touching", "rows", "heap")
_STEP, _STEPS = 0.004, 700
_FASTEST = 3.0  # metres or radians a second
_DIRECTIONS = Rotation.random(60, random_state=0).apply((1, 0, 0))
_DIRECTIONS = np.vstack([_DIRECTIONS, np.array(list(np.ndindex(3, 3, 3))) - 1])


def placed(
    things: Sequence[Thing], style: str, reach: np.ndarray, rng: np.random.Generator
) -> list[Thing]:
    """The things on or above z = 0, within `reach` (x, y) of the origin, with none in another."""
    result: list[Thing] = []
    taken: list[tuple[np.ndarray, float]] = []  # each one's footprint and top
    stacking = {"heap": 1.0, "apart": 0.03}.get(style, rng.uniform(0, 0.5))
    for thing in things:
        axes = _attitude(style, rng)
        points = points_of(thing) @ axes.T
        middle = np.append((points.min(axis=0) + points.max(axis=0))[:2] / 2, points[:, 2].min())
        points -= middle
        outline = cv2.convexHull(points[:, :2].astype(np.float32))[:, 0]
        room = np.maximum(reach - outline.max(axis=0), 0.005)
        spot = rng.uniform(-room, room) * (0.5 if rng.random() < stacking < 1 else 1)
        if rng.random() >= stacking:
            spot = _free_spot(outline, taken, room, rng, touching=style != "apart")
        height = _height(outline + spot, taken)
        if style == "heap" or height < 0.2:
            taken.append(((outline + spot).astype(np.float32), height + points[:, 2].max()))
            result.append(moved(thing, np.append(spot, height) - middle, axes))
    return result


def settled(things: Sequence[Thing], walls: Sequence[np.ndarray]) -> list[Thing]:
    """The things once they have fallen onto z = 0. `walls` are the corners of convex obstacles."""
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.iterations = _STEP, 8
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.default.geom.friction[0] = 0.6
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    for number, points in enumerate([*map(points_of, things), *walls]):
        hull = points[np.unique((points @ _DIRECTIONS.T).argmax(axis=0))]
        spec.add_mesh(name=str(number), uservert=hull.ravel())
        body = spec.worldbody.add_body()
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(number))
        if number < len(things):
            body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE, armature=2e-5)
    model = spec.compile()
    data = mujoco.MjData(model)
    for _ in range(_STEPS):
        mujoco.mj_step(model, data)
        # Round things would roll away, and a light one that is pinched would shoot off.
        data.qvel = np.clip(0.99 * data.qvel, -_FASTEST, _FASTEST)
    return [
        moved(thing, data.xpos[body], data.xmat[body].reshape(3, 3))
        for body, thing in enumerate(things, 1)
    ]


def _attitude(style: str, rng: np.random.Generator) -> np.ndarray:
    if style == "heap" and rng.random() < 0.6:
        return Rotation.random(random_state=rng).as_matrix()
    heading = rng.uniform(0, 2 * np.pi)
    if style == "rows":
        heading = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.04)
    return turn("z", heading) @ turn("x", np.pi / 2 * (rng.random() < 0.12))


def _free_spot(
    outline: np.ndarray,
    taken: list[tuple[np.ndarray, float]],
    room: np.ndarray,
    rng: np.random.Generator,
    *,
    touching: bool,
) -> np.ndarray:
    for _ in range(25):
        spot = rng.uniform(-room, room)
        if not _height(outline + spot, taken):
            break
    for step in (0.7, 0.9, 0.97) * touching:
        while abs(spot).max() > 0.01 and not _height(outline + step * spot, taken):
            spot = step * spot
    return spot


def _height(outline: np.ndarray, taken: list[tuple[np.ndarray, float]]) -> float:
    own = outline.astype(np.float32)
    return max(
        (top for other, top in taken if cv2.intersectConvexConvex(own, other)[0] > 0), default=0
    )
