"""A frame in, a result out: the tracker predicts, the segmenter looks, the tracker updates."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from .checks import check_files
from .core.camera import Camera
from .core.frame import Frame, checked_ignore
from .core.parallel import both, timed
from .core.perception import Seen
from .errors import SettingError
from .geometry.boxes import OrientedBox, fit_boxes
from .geometry.inventory import Inventory, Object
from .preprocess.preparation import prepare
from .result import Result
from .segmenter import Segmenter
from .settings import Settings
from .tracking.follower import LOST, Choice
from .tracking.tracker import Tracked, Tracker

PARTS = frozenset({"labels", "mask", "object_box", "region_boxes", "objects", "surfaces"})
PICTURED = ("labels", "mask", "objects", "surfaces")  # what an overlay shows


class Pipeline:
    """Processes one camera's frames in order. Keywords are settings. Use it from one thread."""

    eager = True  # whether objects get their ids before they are first wanted

    def __init__(self, settings: Settings | None = None, **changes: Any) -> None:
        self.settings = Settings()
        self.configure(settings, **changes)
        self._tracker, self._detecting = Tracker(), False
        self.reset()

    def configure(self, settings: Settings | None = None, **changes: Any) -> None:
        """Change settings between frames. If one is bad, nothing changes."""
        chosen = (settings or self.settings).with_keywords(changes)
        check_files(chosen)
        self._segmenter, self.settings = Segmenter(chosen), chosen

    def reset(self) -> None:
        """Forget earlier frames, as after a jump in time. A chosen object becomes lost."""
        self._tracker.reset()
        self._last: Frame | None = None
        self._mask_box: OrientedBox | None = None
        self._object_boxes: dict[int, OrientedBox] = {}
        self._known: dict[int, Object] = {}
        self._region_boxes: dict[int, OrientedBox] = {}

    def choose(
        self, *, box: Any = None, point: Any = None, position: Any = None, id: int | None = None
    ) -> None:
        """From the next frame on, follow the object in `box` (x, y, width, height), at `point`
        (x, y), at `position` (x, y, z in metres, in the optical frame), or with this `id`."""
        if self.settings.mode == "scene":
            raise SettingError("no object can be chosen while mode is 'scene'")
        if id is not None and id not in self._known:
            raise SettingError(f"no object has the id {id!r}")
        choice = Choice(box, point, position, None if id is None else self._known[id].mask)
        if self._last is not None:
            choice.prompt(self._last)  # refuses a place outside the image now, not a frame later
        self._tracker.follower.choose(choice)
        self._mask_box = None

    def clear_choice(self) -> None:
        """Go back to finding the foreground object."""
        self._tracker.follower.choose(None)

    @property
    def has_choice(self) -> bool:
        return self._tracker.follower.has_choice

    def process(
        self,
        color: np.ndarray,
        depth: np.ndarray | None,
        camera: Camera | None = None,
        *,
        wanted: Collection[str] = ("labels", "mask"),
        stamp: float | None = None,
        pose: np.ndarray | None = None,
        ignore: np.ndarray | None = None,
        workspace_pose: np.ndarray | None = None,
    ) -> Result:
        """The first arguments are those of `segment`. `wanted` names the `PARTS` to return.

        `stamp` is in seconds. `pose` (4x4) leads from the optical frame to a fixed one, in which
        boxes and points are then given. `ignore` (H, W) bool is the robot's own pixels.
        `workspace_pose` leads to the `workspace` setting's frame, where that is not the fixed one.
        """
        if unknown := set(wanted) - PARTS:
            raise SettingError(f"wanted must be among {sorted(PARTS)}, not {sorted(unknown)}")
        seconds: dict[str, float] = {}
        with timed(seconds, "prepare"):
            frame = self._last = prepare(color, depth, camera, self.settings, stamp, pose)
            frame.ignored = checked_ignore(ignore, frame.shape)
            frame.workspace_pose = frame.pose if workspace_pose is None else workspace_pose
        seen, tracked = Seen(), Tracked()
        # Where objects cost a pass of their own, it runs from when they are first wanted.
        self._detecting |= bool({"objects", "surfaces"} & set(wanted))
        self._detecting |= "object_box" in wanted and self.settings.preset != "paper"
        if (wanted or self.has_choice) and frame.valid.any():
            seen, tracked = self._perceive(frame, seconds)
        state = self._tracker.follower.state(seen=tracked.mask is not None)
        result, mode = Result(frame, state=state, seconds=seconds), self.settings.mode
        result.reason = self._tracker.follower.reason if state == LOST else ""

        inventory = None
        if seen.detections:
            inventory = Inventory(frame, seen.detections, tracked.object_ids, tracked.surface_ids)

        def add_regions() -> None:
            if mode != "object" and {"labels", "region_boxes"} & set(wanted):
                self._add_regions(result, seen, tracked, "region_boxes" in wanted)

        def add_objects() -> None:
            if mode != "scene" and (self.has_choice or {"mask", "object_box"} & set(wanted)):
                result.mask = np.zeros(frame.shape, bool) if tracked.mask is None else tracked.mask
            if "object_box" in wanted and tracked.mask is not None:
                self._add_box(result, tracked.mask, inventory)
            if {"objects", "surfaces"} & set(wanted):
                with timed(seconds, "objects"):
                    self._add_inventory(result, inventory, wanted)

        both(add_objects, add_regions, self.settings.threads)
        return result

    def _perceive(self, frame: Frame, seconds: dict[str, float]) -> tuple[Seen, Tracked]:
        """Runs all that the `mode` names, whatever is wanted, so that no id depends on that."""
        tracker, segmenter, mode = self._tracker, self._segmenter, self.settings.mode
        detections = self._detecting or (self.eager and segmenter.detects_anyway)
        with timed(seconds, "tracking"):
            prompts, _ = both(
                lambda: tracker.predict(
                    frame, regions=mode != "object", thing=mode != "scene", detections=detections
                ),
                lambda: segmenter.preprocess(frame),
                self.settings.threads,
            )
        seen = segmenter(frame, prompts)
        seconds |= seen.seconds
        with timed(seconds, "tracking"):
            tracked = tracker.update(frame, seen)
        if tracked.retry:
            with timed(seconds, "object"):
                again = segmenter(frame, tracked.retry, seen.detections)
                second = tracker.update(frame, again)
            tracked = replace(tracked, mask=second.mask)
        return seen, tracked

    def _add_regions(self, result: Result, seen: Seen, tracked: Tracked, with_boxes: bool) -> None:
        frame = result.frame
        if seen.regions is None or tracked.ids is None:
            result.labels = np.zeros(frame.shape, np.uint16)
            return
        with timed(result.seconds, "scene"):
            result.labels = seen.regions.labels(tracked.ids, frame)
            if with_boxes:
                self._region_boxes = fit_boxes(frame, result.labels, self._region_boxes)
                result.region_boxes = self._region_boxes

    def _add_box(self, result: Result, mask: np.ndarray, inventory: Inventory | None) -> None:
        earlier = self._mask_box
        with timed(result.seconds, "object"):
            if inventory and self.settings.preset != "paper":
                result.object_box = inventory.box_of(mask, earlier)
            else:
                boxes = fit_boxes(
                    result.frame, mask.view(np.uint8), {1: earlier} if earlier else {}
                )
                result.object_box = boxes.get(1)
        self._mask_box = result.object_box or earlier

    def _add_inventory(
        self, result: Result, inventory: Inventory | None, wanted: Collection[str]
    ) -> None:
        nothing = np.zeros(result.frame.shape, np.uint16)
        if "surfaces" in wanted:
            result.surfaces = inventory.surfaces() if inventory else []
            result.surface_labels = inventory.surface_labels if inventory else nothing
        if "objects" in wanted:
            result.objects = inventory.objects(self._object_boxes) if inventory else []
            result.object_labels = inventory.object_labels if inventory else nothing.copy()
            self._object_boxes = {found.id: found.box for found in result.objects if found.box}
            if result.frame.pose is not None:
                gone = self._known.keys() - {found.id for found in result.objects}
                result.remembered = [self._known[number] for number in sorted(gone)[-8:]]
            self._known = {found.id: found for found in result.remembered + result.objects}
