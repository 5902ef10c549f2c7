"""Finds a camera's topics in a recording."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import BagError
from ..messages.encodings import DEPTH_ENCODINGS, encoding_of, is_compressed
from ..messages.wire import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE
from ..settings import Settings
from .recording import Recording

_OPTIONS = {"colour": "--color-topic", "depth": "--depth-topic", "camera_info": "--info-topic"}


@dataclass(frozen=True)
class CameraTopics:
    """Topic names. An empty one is to be found, or is not there."""

    color: str = ""
    depth: str = ""
    info: str = ""
    depth_info: str = ""


def find_topics(recording: Recording, given: CameraTopics, settings: Settings) -> CameraTopics:
    """Fills in what is not `given`, or raises with the candidates."""
    finder = _Finder(recording, given, settings)
    color = finder.color()
    depth = "" if settings.estimate_depth else finder.depth(color)
    info = finder.info(color, depth)
    return CameraTopics(color, depth, info, finder.depth_info(color, depth, info))


class _Finder:
    """Chooses among topics by their first messages. Earlier preferences outrank later ones."""

    def __init__(self, recording: Recording, given: CameraTopics, settings: Settings) -> None:
        self._recording, self._given, self._settings = recording, given, settings
        self._images = _first_messages(recording, IMAGE, COMPRESSED_IMAGE)
        self._infos = _first_messages(recording, CAMERA_INFO)
        self._depths = [name for name, image in self._images.items() if _is_depth(name, image)]
        messages = self._images | self._infos
        self._frame_ids = {name: message.header.frame_id for name, message in messages.items()}

    def color(self) -> str:
        depth = self._given.depth
        depths = [depth] if depth in self._images else self._depths
        return self._one(
            "colour",
            self._given.color,
            [name for name in self._images if name not in self._depths],
            self._is_raw,
            lambda name: not encoding_of(self._images[name]).startswith(("mono", "8UC1")),
            lambda name: any(self._same_frame(name, other) for other in depths),
            lambda name: _kinship(name, depth),
        )

    def depth(self, color: str) -> str:
        return self._one(
            "depth",
            self._given.depth,
            self._depths,
            self._is_raw,
            lambda name: encoding_of(self._images[name]) != "mono16",  # which may be infrared
            lambda name: self._same_frame(name, color) != self._settings.registers_depth,
            lambda name: _kinship(name, color),
        )

    def info(self, color: str, depth: str) -> str:
        own = [
            name
            for name in self._infos
            if _kinship(name, color) >= _kinship(name, depth)
            or (self._frame_ids[name] and self._same_frame(name, color))
        ]
        if self._given.info or (own and not self._settings.calibration):
            return self._one(
                "camera_info",
                self._given.info,
                own,
                lambda name: _kinship(name, color),
                lambda name: -name.count("/"),
                lambda name: self._same_frame(name, color),
            )
        if depth and not self._settings.calibration:
            raise self._error(f"has no camera_info for {color}: pass --calibration FILE")
        return ""

    def depth_info(self, color: str, depth: str, info: str) -> str:
        if self._given.depth_info:
            return self._one("camera_info", self._given.depth_info, list(self._infos))
        own = [n for n in self._infos if n != info and _kinship(n, depth) > _kinship(n, color)]
        if (
            depth
            and self._settings.registers_depth
            and not (own or self._settings.depth_calibration)
        ):
            raise self._error(f"has no camera_info for {depth}: pass --depth-calibration FILE")
        return max(own, key=lambda name: _kinship(name, depth), default="")

    def _one(
        self, kind: str, chosen: str, names: list[str], *preferences: Callable[[str], Any]
    ) -> str:
        if chosen:
            for name in self._infos if kind == "camera_info" else self._images:
                if name.strip("/") == chosen.strip("/"):
                    return name
            raise self._error(f"has no {kind} on {chosen}", names)
        if not names:
            known = [f"{name} ({topic.typename})" for name, topic in self._recording.topics.items()]
            remedy = " (--estimate-depth does without)" * (kind == "depth")
            raise self._error(f"has no {kind} images{remedy}", known)
        ranks = {name: [preference(name) for preference in preferences] for name in names}
        best = [name for name in names if ranks[name] == max(ranks.values())]
        if len(best) > 1:
            raise self._error(f"has several {kind} topics: choose with {_OPTIONS[kind]}", best)
        return best[0]

    def _is_raw(self, name: str) -> bool:
        return not any(name.startswith(f"{other}/") for other in self._images)

    def _same_frame(self, first: str, second: str) -> bool:
        return self._frame_ids[first] == self._frame_ids[second]

    def _error(self, problem: str, names: Sequence[str] = ()) -> BagError:
        damage = self._recording.damage
        listing = "".join(f"\n  {name}" for name in sorted(names))
        subject = f"{damage}, and" if damage else self._recording.path
        return BagError(f"{subject} {problem}" + (f". It has:{listing}" if names else ""))


def _first_messages(recording: Recording, *typenames: str) -> dict[str, Any]:
    """By topic, leaving out what this package published."""
    names = [
        name
        for name, topic in recording.topics.items()
        if topic.typename in typenames and topic.count and "/rgbd_segmentation/" not in name
    ]
    return {name: message for name in names if (message := recording.first(name)) is not None}


def _is_depth(name: str, image: Any) -> bool:
    if is_compressed(image) and ";" not in image.format:  # only "png", say
        return "depth" in name.lower()
    return encoding_of(image) in DEPTH_ENCODINGS


def _kinship(first: str, second: str) -> int:
    """How many leading namespaces two topics share."""
    return len(os.path.commonprefix([first.split("/")[:-1], second.split("/")[:-1]]))
