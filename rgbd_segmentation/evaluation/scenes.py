"""Rendered scenes with known truth, for the demo, the tests, training and benchmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..core.camera import Camera, Shape
from ..core.depth import to_millimetres
from ..core.sample import Sample
from ..geometry.boxes import OrientedBox
from ..synthetic.props import Props, plain, turn
from ..synthetic.raycast import TEXTURE_SIDE, Body, Solid, View, cast
from ..synthetic.sensor import noisy_color, noisy_depth

FLOOR, BACK_WALL, SIDE_WALL, TABLE, POSTER, OBJECT = 1, 2, 3, 4, 5, 10
_UP = np.array([0.0, 0.0, 1.0])


@dataclass
class Scene:
    """Bodies, a view and a light. The body labelled `OBJECT` is the foreground object."""

    bodies: list[Body]
    view: View
    light: np.ndarray

    def body(self, label: int) -> Body:
        return next(body for body in self.bodies if body.label == label)

    def centre_of(self, label: int) -> np.ndarray:
        """A body's centre in the optical frame."""
        return (self.body(label).centre - self.view.position) @ self.view.axes

    def box_errors(self, box: OrientedBox) -> list[float]:
        """How far `box` is from the object's: centre and sides in metres, and axes in degrees."""
        body = self.body(OBJECT)
        cosines = abs(box.axes.T @ self.view.axes.T @ body.axes)
        return [
            float(np.linalg.norm(box.centre - self.centre_of(OBJECT))),
            abs(box.size - 2 * body.half_size[cosines.argmax(axis=1)]).max(),
            np.degrees(np.arccos(min(cosines.max(axis=1).min(), 1))),
        ]

    def shoot(self, shape: Shape = (480, 640), *, seed: int = 0, noise: float = 1.0) -> Sample:
        """The scene as a Kinect sees it, or with `noise=0` as it is."""
        camera = Camera.nominal(shape)
        color, depth, labels = cast(self.bodies, self.view, self.light, camera, shape)
        rng = np.random.default_rng(seed)
        if noise:
            depth = noisy_depth(depth, camera.fx, rng, noise)
        color = noisy_color(color, rng, 2.5 * noise)
        return Sample(f"{seed:04d}", color, to_millimetres(depth), camera, labels, labels == OBJECT)


def object_truth(sample: Sample) -> np.ndarray:
    """A rendered frame's labels with 1 for all that is no object."""
    labels = np.asarray(sample.labels)
    return np.where(labels >= OBJECT, labels, np.minimum(labels, 1))


def demo_room(progress: float = 0.0) -> Scene:
    """A red bottle before a poster of itself, among other things. `progress` (0 to 1) pans."""
    props = Props(np.random.default_rng(4))
    bodies = _room(props, back=1.0, side=-1.25)
    for wall, color in zip(
        bodies, ((176, 150, 118), (205, 205, 196), (170, 186, 190)), strict=True
    ):
        wall.texture = plain(color)
    label = plain((205, 38, 34))
    label[105:150] = (245, 214, 70)
    bottle = Body(
        Solid.BOTTLE, np.array([0, -0.1, 0.27]), np.array([0.12, 0.12, 0.27]), label, OBJECT
    )
    bodies += [bottle, _poster(bottle, (0.62, 0.998, 0.42), (0.25, 0.33), (215, 215, 208), POSTER)]
    for solid, centre, half, color in (
        (Solid.BOX, (-0.95, 0.72), (0.2, 0.16, 0.25), (150, 128, 100)),
        (Solid.BALL, (-0.5, 0.82), (0.12, 0.12, 0.12), (120, 140, 160)),
        (Solid.CUSHION, (1.05, 0.7), (0.22, 0.17, 0.07), (128, 146, 122)),
    ):
        place = np.array([*centre, half[2]])
        bodies.append(
            Body(solid, place, np.array(half), plain(color), OBJECT + len(bodies), turn("z", 0.4))
        )
    view = View.towards(np.array([0.3 * progress - 0.1, -1.45, 0.72]), np.array([0, 0, 0.27]))
    return Scene(bodies, view, np.array([0.15, -0.25, 0.3]))


def mimic_scene(
    seed: int,
    *,
    thing: int | None = None,
    backdrop: int | None = None,
    crowded: bool = False,
    photos: Sequence[np.ndarray] = (),
) -> Scene:
    """One object before a wall that carries posters of it, or sheets of its colour.

    `thing` and `backdrop` seed the object and the room, so that they can recur in other poses.
    `crowded` mimics look about as large as the object, and hang right beside or partly behind it.
    """
    rng = np.random.default_rng([seed, 0])
    maker = Props(np.random.default_rng([seed if thing is None else thing, 1]), photos)
    decorator = Props(np.random.default_rng([seed if backdrop is None else backdrop, 2]))
    body = maker.thing(OBJECT)
    body.half_size *= maker.rng.uniform(0.17, 0.24) / body.half_size.max()
    color = maker.color((0.6, 1.0))
    body.texture = (0.35 * body.texture + 0.65 * color).astype(np.uint8)
    back = decorator.rng.uniform(0.5, 1.0)
    bodies = _room(decorator, back, side=-2.5)
    for index, side in enumerate(
        decorator.rng.permutation([-1, 1])[: decorator.rng.integers(1, 3)]
    ):
        across, up, half = decorator.rng.uniform((0.4, 0.3, 0.16), (0.7, 0.55, 0.26))
        if crowded:
            across, up, half = across - 0.03, up + 0.08, 1.7 * half
        centre = (side * across, back - 0.002, up)
        mimic = _poster(body, centre, (half, half), (225, 225, 220), POSTER + index)
        if decorator.rng.random() < 0.5:
            mimic.texture, mimic.half_size = plain(0.9 * color), mimic.half_size * (0.6, 1, 0.6)
        bodies.append(mimic)
    body.centre = np.array([rng.uniform(-0.25, 0.25), rng.uniform(-0.15, 0.1), body.half_size[2]])
    body.axes = turn("z", rng.uniform(0, 2 * np.pi))
    eye = decorator.rng.uniform((-0.25, -1.35, 0.35), (0.25, -1.05, 0.65))
    return Scene([*bodies, body], View.towards(eye, 0.25 * _UP), _light(rng))


def cluttered_table(seed: int, count: int = 15, photos: Sequence[np.ndarray] = ()) -> Scene:
    """A table with `count` objects, each of which touches another. Labels count from `OBJECT`."""
    rng = np.random.default_rng([seed, 3])
    props = Props(rng, photos)
    bodies = _room(props, back=rng.uniform(0.7, 2.0), side=-rng.uniform(0.9, 2.0), floor=-0.75)
    bodies.append(props.slab((0, 0, -0.02), (*rng.uniform((0.5, 0.42), (0.9, 0.7)), 0.02), TABLE))
    standing: list[Body] = []
    free_tops: list[Body] = []
    for label in range(OBJECT, OBJECT + count):
        body = props.thing(label)
        lies = body.solid in (Solid.BOX, Solid.CAN, Solid.BOTTLE) and rng.random() < 0.3
        if lies:
            body.axes = body.axes @ turn("x", np.pi / 2)
            body.centre[2] = body.half_size[1]
        if free_tops and rng.random() < 0.4:
            base = free_tops.pop()
            body.centre += base.centre * (1, 1, 2) + (*rng.uniform(-0.02, 0.02, 2), 0)
        else:
            _slide_into_touch(body, standing, rng.uniform(0, 2 * np.pi))
            standing.append(body)
            if lies and body.solid == Solid.BOX:
                free_tops.append(body)
        bodies.append(body)
    pitch, heading, distance = rng.uniform((0.55, -0.6, 0.7), (1.1, 0.6, 1.05))
    eye = distance * turn("z", heading) @ (0, -np.cos(pitch), np.sin(pitch))
    return Scene(bodies, View.towards(eye, 0.05 * _UP, rng.normal(0, 0.04)), _light(rng))


def lone_box(seed: int) -> Scene:
    """A box on a table, turned so that the camera sees three faces, and with them its extent."""
    scene, rng = cluttered_table(seed, count=0), np.random.default_rng([seed, 5])
    body = Props(rng).thing(OBJECT, 1.5, Solid.BOX)
    body.axes = turn("z", np.arctan2(*scene.view.position[1::-1]) + rng.uniform(0.5, 1.05))
    scene.bodies.append(body)
    return scene


def hidden_twin(progress: float, seed: int = 0) -> Scene:
    """`OBJECT` beside its twin. As `progress` goes from 0 to 1, a board passes and hides it."""
    rng = np.random.default_rng([seed, 4])
    props = Props(rng)
    body = props.thing(OBJECT)
    body.half_size *= 0.1 / body.half_size.max()
    body.centre = np.array([-0.13, 0, body.half_size[2]])
    twin = replace(body, centre=body.centre * (-1, 1, 1), label=OBJECT + 1)
    across = -0.62 + 0.47 * min(1.4 * np.sin(np.pi * progress), 1)
    board = props.slab((across, -0.3, 0.2), (0.15, 0.01, 0.2), OBJECT + 2)
    view = View.towards(np.array([0.08 * progress - 0.1, -1.1, 0.45]), 0.1 * _UP)
    return Scene([*_room(props, back=0.8, side=-2.5), body, twin, board], view, _light(rng))


def _room(props: Props, back: float, side: float, floor: float = 0.0) -> list[Body]:
    return [
        props.slab((0, 0, floor - 0.1), (9, 9, 0.1), FLOOR),
        props.slab((0, back + 0.1, 0), (9, 0.1, 9), BACK_WALL),
        props.slab((side - 0.1, 0, 0), (0.1, 9, 9), SIDE_WALL),
    ]


def _light(rng: np.random.Generator) -> np.ndarray:
    direction = rng.uniform((-0.7, -0.9, 0.5), (0.7, 0.1, 1.0))
    return direction / np.linalg.norm(direction) * rng.uniform(0.15, 0.5)


def _poster(
    subject: Body,
    centre: Sequence[float],
    half_size: Sequence[float],
    paper: Sequence[float],
    label: int,
) -> Body:
    """A sheet on the back wall that shows a photograph of `subject`."""
    shape = (round(TEXTURE_SIDE * half_size[1] / half_size[0]), TEXTURE_SIDE)
    eye = np.array([0, -2.9, 0.8]) * subject.half_size.max()
    model = replace(subject, centre=np.zeros(3))
    view, light = View.towards(eye, model.centre), np.array([0.1, -0.25, 0.2])
    color, depth, _ = cast([model], view, light, Camera.nominal(shape), shape)
    color[depth == 0] = paper
    picture = cv2.resize(np.clip(color, 0, 255).astype(np.uint8), (TEXTURE_SIDE, TEXTURE_SIDE))
    half = np.array([half_size[0], 0.001, half_size[1]])
    return Body(Solid.BOX, np.array(centre), half, picture, label)


def _slide_into_touch(body: Body, others: list[Body], heading: float) -> None:
    """Push `body` from the table's edge towards its middle until it meets another."""
    outlines = [_footprint(other) for other in others]
    own = _footprint(body)
    for distance in np.arange(0.5, 0, -0.003):
        shift = distance * np.array([np.cos(heading), 0.75 * np.sin(heading)])
        moved = (own + shift).astype(np.float32)
        if any(cv2.intersectConvexConvex(moved, outline)[0] > 0 for outline in outlines):
            break
    body.centre[:2] = shift


def _footprint(body: Body) -> np.ndarray:
    if body.solid > Solid.CUSHION and body.axes[2, 2] > 0.9:
        angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
        half = body.half_size if body.solid == Solid.BALL else body.half_size[[1, 1, 2]]
        points = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) * half
    else:
        points = (np.array(list(np.ndindex(2, 2, 2))) * 2 - 1) * body.half_size
    return cv2.convexHull((points @ body.axes.T + body.centre)[:, :2].astype(np.float32))[:, 0]
