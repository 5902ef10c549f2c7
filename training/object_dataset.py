"""The tasks that the object model learns from: a view, a prompt, and the mask that they mean."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from rgbd_segmentation.core.frame import Box, resize_nearest, window
from rgbd_segmentation.core.prompts import Prompt, bounds
from rgbd_segmentation.evaluation import scenes
from rgbd_segmentation.objects.learned.views import VIEW, close_view, view_around
from rgbd_segmentation.synthetic.props import Props
from rgbd_segmentation.training import augmentation
from rgbd_segmentation.training.augmentation import Rng
from rgbd_segmentation.training.examples import Example, loaded
from rgbd_segmentation.training.kinds import Kind
from rgbd_segmentation.training.scene_dataset import FIRST_TRAINING_SEED, Groups

_SHAPE = (2 * VIEW[0], 2 * VIEW[1])
_RENDERED_SHAPE = (360, 480)
_LEAST_SHARE = 0.001  # of the image, for a region to count as an object


@dataclass
class Target:
    """An example, the labels that make up one object in it, and the box around them."""

    example: Example
    labels: tuple[int, ...]
    box: Box

    @classmethod
    def of(cls, example: Example, *labels: int) -> "Target":
        return cls(example, labels, bounds(np.isin(example.labels, labels)))


def _measured_part(example: Example) -> Example:
    box = bounds(example.depth > 0)
    frame, part = example.frame().cropped(box), window(box)
    return Example(
        frame.color, frame.depth, frame.camera, example.labels[part], example.kinds[part]
    )


def region_targets(examples: Iterable[Example], *kinds: Kind) -> list[Target]:
    return [Target.of(e, label) for e in examples for label in _labels_of(e, *kinds)]


def _labels_of(example: Example, *kinds: Kind) -> list[int]:
    """The regions of these kinds that are neither specks nor most of the frame."""
    labels = example.labels[::2, ::2]
    shares = np.bincount(labels[np.isin(example.kinds[::2, ::2], kinds)], minlength=1) / labels.size
    return [int(n) for n in np.flatnonzero((shares > _LEAST_SHARE) & (shares < 0.3)) if n]


class ObjectDataset:
    """Draws tasks from the scene model's `groups`, and from `plain` more frames of one object."""

    def __init__(self, groups: Groups, plain: int, rng: Rng) -> None:
        self._rng, self._renders = rng, groups["renders"]
        salient, tables, rooms, simple = (
            list(map(loaded, groups[name])) for name in ("objects", "tables", "rooms", "plain")
        )
        tables, self._rooms = (list(map(_measured_part, group)) for group in (tables, rooms))
        photos = [example.color for example in salient + tables + self._rooms[::4] or simple]
        seeds = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + plain)
        single = [self._shoot(self._single_object_scene(seed, photos)) for seed in seeds]
        targets = {
            "salient": [Target.of(example, 1) for example in salient],
            "single": [Target.of(example, scenes.OBJECT) for example in single],
            "table": region_targets(tables, Kind.OBJECT),
            "clutter": region_targets(simple, Kind.OBJECT),
            "room": region_targets(self._rooms, Kind.OBJECT, Kind.OTHER),
        }
        self._groups = {name: [t for t in group if t.box[2]] for name, group in targets.items()}
        self._groups["prominent"] = [t for t in self._groups["room"] if _stands_out(t)]
        self._bare = [self._shoot(self._bare_scene(seed, photos)) for seed in seeds[::4]]
        self._surfaces = [*self._renders, *self._rooms, *tables * 10, *simple]

    def draw(self, rng: Rng) -> tuple[Example, Prompt]:
        """An example whose labels are 1 on the object and 0 elsewhere."""
        self._rng, task = rng, rng.random()
        if task < 0.02:
            return self._varied(self._empty_view()), Prompt()
        if task < 0.26:
            return self._unprompted(), Prompt()
        if task < 0.32:
            return self._on_nothing()
        if task < 0.48:
            target = self._pick(salient=6, single=1, table=1, clutter=1, room=3, render=10)
            example = self._prompted(target, self._close(target, 0.1))
            return example, Prompt(mask=self._rough(example.labels))
        target = self._pick(salient=1.5, single=0.5, table=1.5, clutter=2, room=3, render=15)
        if task < 0.7:
            example = self._prompted(target, self._close(target, 0.05))
            return example, Prompt(box=self._loose(bounds(example.labels > 0)))
        x, y, width, height = target.box
        wide = view_around((x + width / 2, y + height / 2), target.example.shape)
        example = self._prompted(
            target, wide if self._rng.random() < 0.45 else self._close(target, 0.2)
        )
        return example, Prompt(point=self._point_on(example.labels))

    def _prompted(self, target: Target, view: Box) -> Example:
        """Sometimes the object returns no depth at all, as glass or black plastic may."""
        example = self._varied(self._view(target, view))
        if self._rng.random() < 0.12:
            reach = np.ones(self._rng.choice([1, 1, 5, 13], 2), np.uint8)
            example.depth = example.depth * (cv2.dilate(example.labels, reach) == 0)
        return example

    def _on_nothing(self) -> tuple[Example, Prompt]:
        """A box or a point on a bare piece of table, floor or wall."""
        rng = self._rng
        example = loaded(self._surfaces[rng.integers(len(self._surfaces))])
        bare = np.pad((example.kinds <= Kind.SUPPORT) & (example.labels > 0), 1).view(np.uint8)
        room = cv2.distanceTransform(bare, cv2.DIST_C, 3)[1:-1, 1:-1]
        if room.max() < 12:
            return self._varied(self._empty_view()), Prompt()
        y, x = divmod(int(rng.choice(np.flatnonzero(room >= 12))), example.shape[1])
        across, down = (int(v) for v in rng.uniform(0.5, 1, 2) * min(room[y, x], 100))
        box, boxed = (x - across, y - down, 2 * across, 2 * down), rng.random() < 0.5
        wide = not boxed and rng.random() < 0.7
        view = view_around((x, y), example.shape) if wide else close_view(box, example.shape)
        marked = replace(example, labels=np.zeros_like(example.labels))
        marked.labels[window(box if boxed else (x - 2, y - 2, 5, 5))] = 1
        seen = self._varied(self._view(Target(marked, (1,), box), view))
        prompt = (
            Prompt(box=bounds(seen.labels > 0))
            if boxed
            else Prompt(point=self._point_on(seen.labels))
        )
        return replace(seen, labels=0 * seen.labels), prompt

    def _unprompted(self) -> Example:
        rng = self._rng
        target = self._pick(salient=12, single=3, prominent=3)
        if rng.random() < 0.15:  # the few real foregrounds would be learnt by heart
            thing = self._pick(render=2, table=0.3, room=1, single=0.01)
            return self._varied(self._transplanted(self._view(thing, self._wide(thing, 0.3))))
        in_room = any(target.example is room for room in self._rooms)
        example = self._view(target, self._wide(target, 0.3 if in_room else 1.0))
        if not in_room and rng.random() < 0.4:
            example = self._transplanted(example)
        if rng.random() < 0.14:
            return replace(self._varied(example), depth=np.zeros_like(example.depth))
        return self._varied(self._with_mimic(example) if rng.random() < 0.25 else example)

    def _pick(self, **shares: float) -> Target:
        shares = {n: share for n, share in shares.items() if self._groups.get(n, self._renders)}
        odds = np.array(list(shares.values()))
        name = str(self._rng.choice(list(shares), p=odds / odds.sum()))
        if name == "render":
            example = loaded(self._renders[self._rng.integers(len(self._renders))])
            labels = _labels_of(example, Kind.OBJECT)
            return (
                Target.of(example, int(self._rng.choice(labels)))
                if labels
                else self._pick(**shares)
            )
        group = self._groups[name]
        return group[self._rng.integers(len(group))]

    def _close(self, target: Target, jitter: float) -> Box:
        x, y, width, height = target.box
        left, top, right, bottom = self._rng.normal(0.04, jitter, 4) * ((width, height) * 2)
        box = (x - left, y - top, max(width + left + right, 8), max(height + top + bottom, 8))
        view = close_view(
            (round(box[0]), round(box[1]), round(box[2]), round(box[3])), target.example.shape
        )
        return view if min(view[2:]) > 8 else close_view(target.box, target.example.shape)

    def _wide(self, target: Target, most: float) -> Box:
        """A window that holds the object, between a close view and `most` of the way to all."""
        height, width = target.example.depth.shape
        x, y, across, down = close_view(target.box, (height, width))
        reach = most * np.minimum(self._rng.uniform(0.1, 1.4) * self._rng.uniform(0.4, 1.3, 4), 1)
        left, top, right, bottom = reach * (x, y, width - x - across, height - y - down)
        return (
            round(x - left),
            round(y - top),
            round(across + left + right),
            round(down + top + bottom),
        )

    def _view(self, target: Target, box: Box) -> Example:
        rng, extent = self._rng, np.array(box[2:], float)
        angle, mirror = augmentation.roll(rng, 0.06), rng.random() < 0.5
        centre = box[:2] + (extent - 1) / 2
        example = augmentation.viewed(
            target.example,
            centre,
            extent,
            _SHAPE,
            angle=angle,
            mirror=mirror,
            border=cv2.BORDER_REPLICATE,
        )
        wanted = np.zeros(65536, np.uint16)
        wanted[list(target.labels)] = 1
        mask = wanted.take(example.labels)
        if 1 not in target.labels and not (example.depth > 0).all():
            # Some data sets leave holes unlabelled, even in the middle of an object.
            small = resize_nearest(mask, (64, 64))
            mask |= resize_nearest(binary_fill_holes(small) > small, _SHAPE) & (example.labels == 0)
        return replace(example, labels=mask)

    def _empty_view(self) -> Example:
        """Bare rendered walls and floor, or a window inside one large real region."""
        rng = self._rng
        for _ in range(30 if rng.random() < 0.6 and self._rooms else 0):
            room = self._rooms[rng.integers(len(self._rooms))]
            side = int(rng.uniform(0.25, 0.5) * min(room.depth.shape))
            y, x = rng.integers(np.array(room.depth.shape) - side).tolist()
            labels = room.labels[window((x, y, side, side))]
            if 0 < labels.min() == labels.max():
                return self._view(Target(room, (), (0, 0, 0, 0)), (x, y, side, side))
        bare = self._bare[rng.integers(len(self._bare))]
        return self._view(Target(bare, (), (0, 0, 0, 0)), (0, 0, *_RENDERED_SHAPE[::-1]))

    def _varied(self, example: Example) -> Example:
        rng = self._rng
        example = augmentation.misaligned(augmentation.relit(example, rng), rng, 1.0)
        if rng.random() < 0.25:
            example = augmentation.remeasured(example, rng)
        if rng.random() < 0.08:
            example = augmentation.with_holes(example, rng)
        if rng.random() < 0.1:  # a window, or the far room beyond the sensor's range
            x, y, width, height = rng.integers((-60, -60, 61, 61), (220, 220, 160, 160))
            example.depth[max(y, 0) : y + height, max(x, 0) : x + width] *= (
                example.labels[max(y, 0) : y + height, max(x, 0) : x + width] > 0
            )
        return example

    def _transplanted(self, example: Example) -> Example:
        """The object in front of another frame's background, where it hides that frame's object."""
        rng, host = self._rng, self._pick(salient=3, single=1)
        stage = self._view(host, self._wide(host, 1.0))
        inside = (example.labels > 0) & (example.depth > 0)
        behind = stage.depth[inside & (stage.depth > 0)]
        if behind.size < 50:
            return example
        scale = np.percentile(behind, 10) * rng.uniform(0.7, 1.0) / np.median(example.depth[inside])
        alpha = cv2.blur(example.labels.astype(np.float32), (3, 3))
        return replace(
            stage,
            color=cv2.blendLinear(example.color, stage.color, alpha, 1 - alpha),
            depth=np.where(example.labels > 0, example.depth * float(scale), stage.depth),
            labels=example.labels | stage.labels,
        )

    def _with_mimic(self, example: Example) -> Example:
        """A flat copy of the object, painted beside it."""
        rng, (x, y, width, height) = self._rng, bounds(example.labels > 0)
        scale = rng.uniform(0.6, 1.1)
        side = 1 if rng.uniform(0.3, 0.7) * _SHAPE[1] > x + width / 2 else -1
        shift = (side * width * rng.uniform(0.8, 1.5), height * rng.normal(0, 0.25))
        centre = np.array([x + width / 2, y + height / 2])
        warp = np.column_stack([scale * np.eye(2), (1 - scale) * centre + shift])
        alpha = cv2.warpAffine(example.labels.astype(np.float32), warp, _SHAPE) * (
            example.labels == 0
        )
        copy = cv2.warpAffine(example.color, warp, _SHAPE)
        return replace(example, color=cv2.blendLinear(copy, example.color, alpha, 1 - alpha))

    def _rough(self, mask: np.ndarray) -> np.ndarray:
        """A mask as a first guess or the last frame would give it."""
        rng, small = self._rng, cv2.resize(mask.astype(np.float32), (64, 64))
        amount = rng.uniform(0.3, 3.5)
        drift = cv2.resize(rng.normal(0, amount, (4, 4, 2)).astype(np.float32), (64, 64))
        drift += np.indices((64, 64))[::-1].transpose(1, 2, 0)
        small = cv2.remap(small, drift, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.5, 3))
        blotches = cv2.resize(rng.normal(0, 0.1 * amount, (6, 6)).astype(np.float32), (64, 64))
        near = cv2.GaussianBlur(small, (0, 0), 5)
        return np.clip(
            (small - 0.5 + blotches * np.sqrt(near) * 1.5) * rng.uniform(1, 4) + 0.5, 0, 1
        )

    def _loose(self, box: Box) -> Box:
        x, y, width, height = box
        slack = self._rng.uniform(0, 28) + self._rng.normal(0, self._rng.uniform(0, 6), 4)
        left, top, right, bottom = np.rint(slack).astype(int).tolist()
        return x - left, y - top, width + left + right, height + top + bottom

    def _point_on(self, mask: np.ndarray) -> tuple[float, float]:
        """Anywhere on the object, but more often far from its outline."""
        odds = np.minimum(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L1, 3), 40).ravel()
        totals = np.cumsum(odds, dtype=float)
        y, x = divmod(int(np.searchsorted(totals, self._rng.random() * totals[-1])), mask.shape[1])
        return x, y

    def _single_object_scene(self, seed: int, photos: list[np.ndarray]) -> scenes.Scene:
        rng = self._rng
        if seed % 4 == 0:
            return scenes.cluttered_table(seed, 1, photos)
        scene, props = scenes.mimic_scene(seed, photos=photos), Props(rng, photos)
        body = scene.body(scenes.OBJECT)
        if rng.random() < 0.5:
            body.texture = props.packaging()
        body.half_size = body.half_size * rng.uniform(0.6, 1.6)
        body.centre[2] = body.half_size[2]
        eye = scene.view.position + (0, 0, rng.uniform(0, 1.2) * (rng.random() < 0.5))
        scene.view = type(scene.view).towards(eye, np.array([0, 0, 0.2]))
        for label in range(1, rng.integers(1, 5)):  # things at the back of the room do not count
            other = props.thing(scenes.OBJECT + label, rng.uniform(1, 2))
            back = scene.body(scenes.BACK_WALL).centre[1] - 0.25
            other.centre[:2] = rng.choice([-1, 1]) * rng.uniform(0.65, 1.3), back
            scene.bodies.append(other)
        return scene

    def _bare_scene(self, seed: int, photos: list[np.ndarray]) -> scenes.Scene:
        scene = scenes.cluttered_table(seed, 0) if seed % 3 else scenes.mimic_scene(seed)
        scene.bodies = [body for body in scene.bodies if body.label <= scenes.TABLE]
        if self._rng.random() < 0.3:  # a patterned floor is no object either
            photo = photos[self._rng.integers(len(photos))]
            for body in scene.bodies:
                body.texture, body.tile = cv2.resize(photo[:96, :96], body.texture.shape[:2]), 0.12
        return scene

    def _shoot(self, scene: scenes.Scene) -> Example:
        rng = self._rng
        noise = rng.uniform(0.3, 1.4) * (rng.random() > 0.15)
        sample = scene.shoot(_RENDERED_SHAPE, seed=int(rng.integers(1 << 30)), noise=noise)
        assert sample.labels is not None
        return Example.of(sample, sample.labels, np.full_like(sample.labels, Kind.UNKNOWN))


def _stands_out(target: Target) -> bool:
    """Whether a region is compact, whole, and nearer than most of what surrounds it."""
    example, (x, y, width, height) = target.example, target.box
    rows, columns = example.depth.shape
    if min(x, y, columns - x - width, rows - y - height) < 5 or min(width, height) < 36:
        return False
    area = window(close_view(target.box, (rows, columns)))
    mask, depth = example.labels[area] == target.labels[0], example.depth[area]
    behind = depth[~mask] > 1.05 * np.median(depth[mask])
    return bool(mask.sum() > 0.4 * width * height and behind.mean() > 0.5)
