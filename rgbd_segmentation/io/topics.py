"""Finds a camera's topics in a recording."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import BagError
from ..messages.encodings import COLOR_ENCODINGS, DEPTH_ENCODINGS, encoding_of, is_compressed
from ..messages.wire import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE
from ..settings import Settings
from .recording import Recording

_OPTIONS = {"colour": "--color-topic", "depth": "--depth-topic", "camera_info": "--info-topic"}
_TRANSPORTS = ("compressed", "compressedDepth", "zstd")  # the later, the less it loses
# Images that are encoded as depth or colour is, and told apart only by a word of their topic.
_OTHER_KINDS = re.compile(
    r"conf(idence)?(map)?|disp(arity)?|ir|nir|infra(red)?|amplitude|intensity|reflectivity|thermal"
    r"|noise|uncertainty|variance|masks?|labels?|segmentation|semantic|instances?|panoptic"
    r"|colou?ri[sz]ed|colou?rmap"
)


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


def stated_settings(recording: Recording, topics: CameraTopics, settings: Settings) -> Settings:
    """`settings`, with the depth scale that a RealSense SDK bag states, unless one is set."""
    if settings.depth_scale or not topics.depth:
        return settings
    sensor = "/".join(topics.depth.split("/")[:3])
    for option in ("Depth Units", "Depth_Units"):  # as older and newer SDKs spell it
        name = f"{sensor}/option/{option}/value"
        if name in recording.topics and (message := recording.first(name)) is not None:
            scale = float(f"{float(message.data):.6g}")  # all the digits that a float32 has
            if not 0 < scale <= 1:
                raise BagError(f"{name} states {scale} m for a unit of depth: pass --depth-scale")
            return settings.changed(depth_scale=scale)
    return settings


class _Finder:
    """Chooses among topics by their first messages. Earlier preferences outrank later ones."""

    def __init__(self, recording: Recording, given: CameraTopics, settings: Settings) -> None:
        self._recording, self._given, self._settings = recording, given, settings
        self._images = _first_messages(recording, IMAGE, COMPRESSED_IMAGE)
        self._infos = _first_messages(recording, CAMERA_INFO)
        self._like_depth = [name for name, image in self._images.items() if _is_depth(name, image)]
        self._depths = [name for name in self._like_depth if _named_kind(name) != "other"]
        messages = self._images | self._infos
        self._frame_ids = {name: m.header.frame_id.lstrip("/") for name, m in messages.items()}

    def color(self) -> str:
        depth = self._given.depth
        depths = [depth] if depth in self._images else self._depths
        return self._one(
            "colour",
            self._given.color,
            [name for name in self._images if name not in self._like_depth],
            self._is_best_copy,
            lambda name: not encoding_of(self._images[name]).startswith(("mono", "8UC1")),
            lambda name: _named_kind(name) != "other",
            lambda name: any(self._same_frame(name, other) for other in depths),
            lambda name: _kinship(name, depth),
        )

    def depth(self, color: str) -> str:
        def is_mono16(name: str) -> bool:
            return encoding_of(self._images[name]) == "mono16"

        def is_named(name: str) -> bool:
            return _named_kind(name) == "depth"

        # A nameless mono16 image may be infrared, and a nameless float one may be anything.
        sure = any(is_named(n) or encoding_of(self._images[n]) == "16UC1" for n in self._depths)
        return self._one(
            "depth",
            self._given.depth,
            self._depths,
            self._is_best_copy,
            lambda name: is_named(name) or not (sure and is_mono16(name)),
            lambda name: self._same_frame(name, color) != self._settings.registers_depth,
            lambda name: _kinship(name, color) > 1,
            is_named,
            lambda name: _kinship(name, color),
            lambda name: not (sure and is_mono16(name)),
        )

    def info(self, color: str, depth: str) -> str:
        own = [name for name in self._infos if self._describes(name, color, depth)]
        if self._given.info or (own and not self._settings.calibration):
            return self._one(
                "camera_info",
                self._given.info,
                own or list(self._infos),
                lambda name: _kinship(name, color),
                lambda name: -name.count("/"),
                lambda name: self._same_frame(name, color),
            )
        if depth and not self._settings.calibration:
            remedy = "pass --calibration FILE" + ", or name one with --info-topic" * bool(
                self._infos
            )
            raise self._error(
                f"has no camera_info for {color} (frame '{self._frame_ids[color]}'): {remedy}",
                [f"{name} (frame '{self._frame_ids[name]}')" for name in self._infos],
            )
        return ""

    def depth_info(self, color: str, depth: str, info: str) -> str:
        if self._given.depth_info:
            return self._one("camera_info", self._given.depth_info, list(self._infos))
        own = [
            name
            for name in self._infos
            if name != info
            and _kinship(name, depth) > _kinship(name, color)
            and self._describes(name, depth, color)
        ]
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
            if kind == "depth" and self._like_depth:
                remedy = " by name (choose with --depth-topic; --estimate-depth does without)"
            raise self._error(f"has no {kind} images{remedy}", known)
        ranks = {name: [preference(name) for preference in preferences] for name in names}
        best = [name for name in names if ranks[name] == max(ranks.values())]
        if len(best) > 1:
            raise self._error(f"has several {kind} topics: choose with {_OPTIONS[kind]}", best)
        return best[0]

    def _describes(self, info: str, image: str, other_image: str) -> bool:
        """Whether a camera_info is that of `image`, by its namespace or else by its frame id."""
        namespace, own = _namespace(info), _namespace(_base(image))
        if namespace == own:
            return True
        if self._frame_ids[info] and self._frame_ids[image]:
            return self._same_frame(info, image)
        shared = _kinship(info, image)
        is_above = shared == len(namespace)
        is_beside = shared >= len(own) - 1 and shared > _kinship(info, other_image)
        return is_above or (is_beside and _named_kind(info) == _named_kind(image))

    def _is_best_copy(self, name: str) -> bool:
        """Whether the recording holds these images in no rawer form."""
        copies = [other for other in self._images if _base(other) == _base(name)]
        order = [*(f"{_base(name)}/{transport}" for transport in _TRANSPORTS), _base(name)]
        return name == max(copies, key=order.index) and not any(
            name.startswith(f"{other}/") for other in self._images
        )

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
    encoding = encoding_of(image)
    if encoding in DEPTH_ENCODINGS or encoding in COLOR_ENCODINGS:
        return encoding in DEPTH_ENCODINGS
    # A format of only "png", say.
    return is_compressed(image) and ";" not in image.format and "depth" in name.lower()


def _named_kind(topic: str) -> str:
    """What the last telling part of a topic's name calls it: "depth", "other" or nothing."""
    for part in reversed(_base(topic).split("/")):
        subject = part.split("_to_")[0]  # aligned_depth_to_infra1 is depth
        words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", subject)]
        if any(map(_OTHER_KINDS.fullmatch, words)):
            return "other"
        if "depth" in subject.lower():
            return "depth"
    return ""


def _base(topic: str) -> str:
    """An image topic, less its transport."""
    base, _, last = topic.rpartition("/")
    return base if last in _TRANSPORTS else topic


def _namespace(topic: str) -> list[str]:
    return f"/{topic.lstrip('/')}".split("/")[:-1]


def _kinship(first: str, second: str) -> int:
    """How many leading namespaces two topics share, counting the root."""
    return len(os.path.commonprefix([_namespace(first), _namespace(second)]))
