"""A frame in, a result out: the tracker predicts, the segmenter looks, the tracker updates."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from .checks import check_files
from .core.camera import Camera
from .core.frame import Frame, checked_ignore
from .core.parallel import both, timed
from .core.perception import Prompts
from .core.transforms import transformed
from .errors import SettingError
from .geometry.boxes import OrientedBox, fit_boxes
from .geometry.inventory import Inventory
from .objects.limits import ruled_out
from .preprocess.preparation import prepare
from .result import Result
from .segmenter import Segmenter
from .settings import LimitSettings, Settings
from .tracking.choice import Choice
from .tracking.follower import LOST
from .tracking.tracker import Tracked, Tracker

PARTS = frozenset({"labels", "mask", "object_box", "region_boxes", "objects", "surfaces"})
PICTURED = ("labels", "mask", "objects", "surfaces")  # what an overlay shows


class Pipeline:
    """Processes one camera's frames in order. Keywords are settings. Use it from one thread."""

    def __init__(self, settings: Settings | None = None, **changes: Any) -> None:
        self.settings, self._tracker = Settings(), Tracker()
        self.configure(settings, **changes)
        self.reset()

    def configure(self, settings: Settings | None = None, **changes: Any) -> None:
        """Change settings between frames. If one is bad, nothing changes."""
        chosen = (settings or self.settings).with_keywords(changes)
        check_files(chosen)
        self._segmenter, self.settings, self._tracker.last = Segmenter(chosen), chosen, None
        # A user who names an object method is to get that method's masks.
        shipped = not (chosen.object_model or chosen.color_only)
        self._tracker.follower.lists = shipped and self._segmenter.detects_anyway

    def reset(self) -> None:
        """Forget earlier frames, as after a jump in time. A chosen object becomes lost."""
        self._tracker.reset()
        self._last: Frame | None = None
        self._mask_box: OrientedBox | None = None
        self._object_boxes: dict[int, OrientedBox] = {}
        self._region_boxes: dict[int, OrientedBox] = {}

    def choose(
        self, *, box: Any = None, point: Any = None, position: Any = None, id: int | None = None
    ) -> None:
        """From the next frame on, follow the object in `box` (x, y, width, height), at `point`
        (x, y), at `position` (x, y, z in metres, in the optical frame), or with this `id`."""
        if self.settings.mode == "scene":
            raise SettingError("no object can be chosen while mode is 'scene'")
        if sum(part is not None for part in (box, point, position, id)) != 1:
            raise SettingError("choose by one of box, point, position or id")
        if id is None:
            choice = Choice(box, point, position)
            if self._last is not None:
                choice.prompt(self._last)  # refuses a place outside the image now, not later
            self._tracker.follower.choose(choice)
        else:
            self._tracker.follower.choose_id(id)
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
        carry: bool = False,
    ) -> Result:
        """The first arguments are those of `segment`. `wanted` names the `PARTS` to return.

        `stamp` is in seconds. `pose` (4x4) leads from the optical frame to a fixed one, in which
        boxes and points are then given. `ignore` (H, W) bool is the robot's own pixels.
        `workspace_pose` leads to the `workspace` setting's frame, where that is not the fixed one.

        `carry` allows a cheap frame: the last result moved by optical flow, if that fits this one.
        """
        if unknown := set(wanted) - PARTS:
            raise SettingError(f"wanted must be among {sorted(PARTS)}, not {sorted(unknown)}")
        seconds: dict[str, float] = {}
        with timed(seconds, "prepare"):
            frame = self._last = prepare(color, depth, camera, self.settings, stamp, pose)
            frame.ignored = checked_ignore(ignore, frame.shape)
            frame.workspace_pose = frame.pose if workspace_pose is None else workspace_pose
        tracked, mode = Tracked(frame), self.settings.mode
        listing = bool({"objects", "surfaces"} & set(wanted))
        boxing = "object_box" in wanted and self.settings.preset != "paper"
        if (wanted or self.has_choice) and frame.valid.any():
            tracked = self._perceive(frame, seconds, listing=listing or boxing, carry=carry)
        follower = self._tracker.follower
        state = follower.state(seen=bool(tracked.listed) or tracked.mask is not None)
        result = Result(frame, state=state, carried=tracked.carried, seconds=seconds)
        result.reason = follower.reason if state == LOST else ""

        inventory = None
        if tracked.detections:
            ids = tracked.object_ids, tracked.surface_ids
            inventory = Inventory(frame, tracked.detections, *ids)

        def add_images() -> None:
            if mode != "object" and {"labels", "region_boxes"} & set(wanted):
                self._add_regions(result, tracked, "region_boxes" in wanted)
            if "objects" in wanted:
                result.object_labels = inventory.object_labels if inventory else _blank(frame)
            if "surfaces" in wanted:
                result.surface_labels = inventory.surface_labels if inventory else _blank(frame)

        def add_objects() -> None:
            if listing:
                with timed(seconds, "objects"):
                    self._add_inventory(result, inventory, wanted)
            if mode != "scene" and (self.has_choice or {"mask", "object_box"} & set(wanted)):
                with timed(seconds, "object"):
                    self._add_object(result, tracked, inventory, "object_box" in wanted)

        both(add_objects, add_images, self.settings.threads)
        if inventory and tracked.regions and tracked.ids is not None and result.region_boxes:
            # A region that is one whole object has that object's box, which knows its support.
            for index, number in inventory.whole_regions(tracked.regions, tracked.ids):
                if own := result.region_boxes.get(number):
                    result.region_boxes[number] = inventory.box_of(index, own) or own
        return result

    def _perceive(
        self, frame: Frame, seconds: dict[str, float], *, listing: bool, carry: bool
    ) -> Tracked:
        """Runs all that the `mode` names, whatever is wanted, so that no id depends on that.

        Only where the objects cost a pass of their own does it take a `listing` to run it.
        """
        tracker, segmenter, mode = self._tracker, self._segmenter, self.settings.mode
        detections = listing or segmenter.detects_anyway

        def predict() -> Prompts:
            return tracker.predict(
                frame, regions=mode != "object", thing=mode != "scene", detections=detections
            )

        with timed(seconds, "tracking"):
            if carry and (carried := tracker.carry(frame, detections=detections, placed=listing)):
                return carried
            prompts, _ = both(predict, lambda: segmenter.preprocess(frame), self.settings.threads)
        seen = segmenter(frame, prompts)
        seconds |= seen.seconds
        with timed(seconds, "tracking"):
            tracked = tracker.update(frame, seen)
        while tracked.retry:
            with timed(seconds, "object"):
                tracked = tracker.follow(tracked, segmenter(frame, tracked.retry, seen.detections))
        return tracked

    def _add_regions(self, result: Result, tracked: Tracked, with_boxes: bool) -> None:
        frame = result.frame
        if tracked.regions is None or tracked.ids is None:
            result.labels = _blank(frame)
            return
        with timed(result.seconds, "scene"):
            result.labels = tracked.regions.labels(tracked.ids, frame)
            if with_boxes:
                self._region_boxes = fit_boxes(frame, result.labels, self._region_boxes)
                result.region_boxes = self._region_boxes

    def _add_object(
        self, result: Result, tracked: Tracked, inventory: Inventory | None, with_box: bool
    ) -> None:
        frame, earlier, listed = result.frame, self._mask_box, tracked.listed
        if inventory and listed:
            # The workspace takes or leaves an object as a whole.
            limits = replace(self.settings.group(LimitSettings), workspace=())
            result.mask = inventory.mask_of(listed)
            if limits != LimitSettings() and (cut := result.mask & ruled_out(frame, limits)).any():
                result.mask, listed = result.mask ^ cut, 0
        else:
            result.mask = (
                np.zeros(frame.shape, bool) if tracked.mask is None else tracked.mask.copy()
            )
        if not (with_box and result.mask.any()):
            return
        if inventory and self.settings.preset != "paper":
            result.object_box = inventory.box_of(listed or result.mask, earlier)
        else:
            boxes = fit_boxes(frame, result.mask.view(np.uint8), {1: earlier} if earlier else {})
            result.object_box = boxes.get(1)
        self._mask_box = result.object_box or earlier

    def _add_inventory(
        self, result: Result, inventory: Inventory | None, wanted: Collection[str]
    ) -> None:
        if "surfaces" in wanted:
            result.surfaces = inventory.surfaces() if inventory else []
        if "objects" in wanted:
            result.objects = inventory.objects(self._object_boxes) if inventory else []
            self._object_boxes = {found.id: found.box for found in result.objects if found.box}
            remembered = self._tracker.remembered(result.frame, result.objects)
            result.remembered = [o for o in remembered if self._in_workspace(result.frame, o.box)]

    def _in_workspace(self, frame: Frame, box: OrientedBox | None) -> bool:
        if not (box and (workspace := self.settings.workspace)):
            return True
        poses = (np.eye(4) if pose is None else pose for pose in (frame.workspace_pose, frame.pose))
        centre = transformed(box.centre, next(poses) @ np.linalg.inv(next(poses)))
        return bool(((workspace[:3] <= centre) & (centre <= workspace[3:])).all())


def _blank(frame: Frame) -> np.ndarray:
    return np.zeros(frame.shape, np.uint16)
