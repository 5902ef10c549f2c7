"""A frame in, a result out: shared preparation, both methods, and tracking."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from .checks import check_files
from .core.camera import Camera
from .core.frame import Frame
from .core.parallel import both
from .errors import SettingError
from .geometry.boxes import OrientedBox, fit_boxes
from .preprocess.preparation import prepare
from .result import Result
from .settings import Settings
from .tracking.follower import Choice, Follower
from .tracking.motion import Motion, MotionMeter
from .tracking.regions import RegionTracker

PARTS = frozenset({"labels", "mask", "object_box", "region_boxes"})


class Pipeline:
    """Processes one camera's frames in order. Keywords are settings. Use it from one thread."""

    def __init__(self, settings: Settings | None = None, **changes: Any) -> None:
        self.settings = Settings()
        self.configure(settings, **changes)
        self._regions, self._follower = RegionTracker(), Follower()
        self.reset()

    def configure(self, settings: Settings | None = None, **changes: Any) -> None:
        """Change settings between frames. If one is bad, nothing changes."""
        chosen = (settings or self.settings).changed(**changes)
        check_files(chosen)
        self.settings = chosen

    def reset(self) -> None:
        """Forget earlier frames, as after a jump in time. A chosen object becomes lost."""
        self._meter = MotionMeter()
        self._last: Frame | None = None
        self._object_boxes: dict[int, OrientedBox] = {}
        self._region_boxes: dict[int, OrientedBox] = {}

    def choose(self, *, box: Any = None, point: Any = None, position: Any = None) -> None:
        """From the next frame on, follow the object in `box` (x, y, width, height), at `point`
        (x, y), or at `position` (x, y, z in metres, in the optical frame)."""
        if self.settings.mode == "scene":
            raise SettingError("no object can be chosen while mode is 'scene'")
        choice = Choice(box, point, position)
        if self._last is not None:
            choice.hint(self._last)  # refuses a place outside the image now, not a frame later
        self._follower.choose(choice)
        self._object_boxes = {}

    def clear_choice(self) -> None:
        """Go back to finding the foreground object."""
        self._follower.choose(None)

    @property
    def has_choice(self) -> bool:
        return self._follower.has_choice

    def process(
        self,
        color: np.ndarray,
        depth: np.ndarray | None,
        camera: Camera | None = None,
        *,
        wanted: Collection[str] = ("labels", "mask"),
    ) -> Result:
        """The arguments are those of `segment`. `wanted` names the `PARTS` to make."""
        if unknown := set(wanted) - PARTS:
            raise SettingError(f"wanted must be among {sorted(PARTS)}, not {sorted(unknown)}")
        settings, seconds = self.settings, dict[str, float]()
        with_scene = settings.mode != "object" and bool({"labels", "region_boxes"} & set(wanted))
        with_object = settings.mode != "scene" and (
            self.has_choice or bool({"mask", "object_box"} & set(wanted))
        )
        with _timed(seconds, "prepare"):
            frame = self._last = prepare(color, depth, camera, settings)
            result = Result(frame, state=self._follower.missing, seconds=seconds)
            if not frame.valid.any():
                result.labels = np.zeros(frame.shape, np.uint16) if with_scene else None
                result.mask = np.zeros(frame.shape, bool) if with_object else None
                return result
            motion = self._meter.measure(frame) if with_scene or with_object else None

        scene = partial(self._add_scene, result, motion, "region_boxes" in wanted)
        thing = partial(self._add_object, result, motion, "object_box" in wanted)
        both(
            scene if with_scene else self._regions.forget,
            thing if with_object else self._follower.forget,
            settings.threads if with_scene and with_object else 1,
        )
        return result

    def _add_scene(self, result: Result, motion: Motion | None, with_boxes: bool) -> None:
        with _timed(result.seconds, "scene"):
            result.labels = self._regions.labels(result.frame, self.settings, motion)
            if with_boxes:
                self._region_boxes = fit_boxes(result.frame, result.labels, self._region_boxes)
                result.region_boxes = self._region_boxes

    def _add_object(self, result: Result, motion: Motion | None, with_box: bool) -> None:
        with _timed(result.seconds, "object"):
            result.mask, result.state = self._follower.follow(result.frame, self.settings, motion)
            if with_box:
                boxes = fit_boxes(result.frame, result.mask.view(np.uint8), self._object_boxes)
                self._object_boxes, result.object_box = boxes or self._object_boxes, boxes.get(1)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - start
