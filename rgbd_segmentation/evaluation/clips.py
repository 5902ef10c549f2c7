"""Rendered clips of a table with ten objects, of which three have a twin.

Each function gives the scene at a `progress` from 0 to 1.
"""

from dataclasses import replace

import numpy as np

from ..core.labels import overlaps
from ..synthetic.props import Props, plain, turn
from ..synthetic.raycast import Body, Solid, View
from .scenes import OBJECT, TABLE, Scene, cluttered_table

ARM = OBJECT + 10
_TWINS = 3
_CELLS = 0.16 * np.array([(x - 1.5, y - 1, 0) for y, x in np.ndindex(3, 4)])


def laid_table(seed: int) -> Scene:
    """The objects stand in three loose rows. `OBJECT` is one of those with a twin."""
    scene, rng = cluttered_table(seed, count=0), np.random.default_rng([seed, 6])
    things = [Props(rng).thing(label, 0.8) for label in range(OBJECT, ARM - _TWINS)]
    things += [replace(body, label=ARM - _TWINS + n) for n, body in enumerate(things[:_TWINS])]
    for body, place in zip(things, rng.permutation(_CELLS), strict=False):
        body.centre = body.centre + place + (*rng.uniform(-0.015, 0.015, 2), 0)
    return replace(scene, bodies=scene.bodies + things)


def demo_table(progress: float) -> Scene:
    """The camera swings around a table, glances aside, and ends where it began."""
    scene = laid_table(16)
    top = scene.body(TABLE)
    top.texture = (0.3 * top.texture + (137, 118, 91)).astype(np.uint8)
    eye = turn("z", 0.3 * np.sin(2 * np.pi * progress)) @ (0, -0.5, 0.44)
    glance = 0.45 * np.sin(np.pi * progress) ** 4
    return replace(scene, view=View.towards(eye, np.array([glance - 0.065, 0, 0.06])))


def looking_away(scene: Scene, progress: float, degrees: float = 95) -> Scene:
    """The camera turns so far aside and back, and ends 10 cm from where it began."""
    angle = np.radians(degrees) * np.sin(np.pi * progress) ** 2
    position = scene.view.position + 0.1 * progress * scene.view.axes[:, 0]
    return replace(scene, view=View(position, scene.view.axes @ turn("y", -angle)))


def arm_passing(scene: Scene, progress: float) -> Scene:
    """An arm sweeps across the view, halfway between the camera and the table."""
    view = scene.view
    centre = view.position / 2 + (0.9 * progress - 0.45) * view.axes[:, 0]
    arm = _limb(centre, (0.06, 0.06, 0.4), view.axes @ turn("x", np.pi / 2))
    return replace(scene, bodies=[*scene.bodies, arm])


def arm_carrying(scene: Scene, progress: float) -> Scene:
    """A gripper comes down on `OBJECT`, lifts it, moves it to a free place, and lets go."""
    body = scene.body(OBJECT)
    lift, way, raised = (
        np.interp(progress, times, values)
        for times, values in (
            ((0.2, 0.4, 0.65, 0.85), (0, 0.18, 0.18, 0)),
            ((0.35, 0.7), (0, 1)),
            ((0, 0.2, 0.85, 1), (0.4, 0, 0, 0.4)),
        )
    )
    taken = np.array([other.centre[:2] for other in scene.bodies if other.label >= OBJECT])
    room = np.linalg.norm(_CELLS[:, None, :2] - taken, axis=2).min(axis=1)
    goal = _CELLS[room.argmax()] + (0, 0, body.centre[2])
    held = replace(body, centre=body.centre + way * (goal - body.centre) + (0, 0, lift))
    top = held.centre + np.array([0, 0, body.half_size[2] + raised])
    arm = [_limb(top + np.array([0, 0, 0.31]), (0.035, 0.035, 0.3), body.axes)]
    for side in (-1, 1):
        finger = top + side * (body.half_size[1] + 0.008) * body.axes[:, 1]
        arm.append(_limb(finger, (0.008, 0.008, 0.03), body.axes))
    return replace(scene, bodies=[held if b is body else b for b in scene.bodies] + arm)


def ids_on(truth: np.ndarray, found: np.ndarray) -> dict[int, int]:
    """The id in `found` of each true object that one matches, with an IoU above 0.5."""
    table = overlaps(truth, found)
    pairs = np.argwhere(3 * table > table.sum(axis=0) + table.sum(axis=1, keepdims=True))
    return {label: number for label, number in pairs.tolist() if OBJECT <= label < ARM and number}


def _limb(centre: np.ndarray, half_size: tuple[float, float, float], axes: np.ndarray) -> Body:
    return Body(Solid.CAN, centre, np.array(half_size), plain((170, 175, 185)), ARM, axes)
