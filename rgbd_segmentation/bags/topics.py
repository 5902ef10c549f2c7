"""Finds a camera's topics in a recording."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import BagError
from ..frame.encodings import DEPTH_ENCODINGS, encoding_of, is_compressed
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
    images = _first_messages(recording, IMAGE, COMPRESSED_IMAGE)
    infos = _first_messages(recording, CAMERA_INFO)
    depths = [name for name, image in images.items() if _is_depth(name, image)]
    colors = [name for name in images if name not in depths]

    def frame_id(name: str) -> str:
        return (images | infos)[name].header.frame_id

    def one(kind: str, chosen: str, names: list[str], *preferences: Callable[[str], Any]) -> str:
        if chosen:
            chosen = next(
                (name for name in images | infos if name.strip("/") == chosen.strip("/")), chosen
            )
            if chosen not in (infos if kind == "camera_info" else images):
                raise BagError(f"{recording.path} has no {kind} on {chosen}{_listing(names)}")
            return chosen
        if not names:
            known = [f"{name} ({topic.typename})" for name, topic in recording.topics.items()]
            damage = f"{recording.damage}, and " if recording.damage else f"{recording.path} "
            remedy = " (--estimate-depth does without)" * (kind == "depth")
            raise BagError(f"{damage}has no {kind} images{remedy}{_listing(known)}")
        names = _best(names, *preferences)
        if len(names) > 1:
            raise BagError(
                f"several topics could be the {kind}; choose with {_OPTIONS[kind]}{_listing(names)}"
            )
        return names[0]

    def is_raw(name: str) -> bool:
        return not any(name.startswith(f"{other}/") for other in images)

    depth_ids = {frame_id(name) for name in ([given.depth] if given.depth in images else depths)}
    color = one(
        "colour",
        given.color,
        colors,
        is_raw,
        lambda name: not encoding_of(images[name]).startswith(("mono", "8UC1")),
        lambda name: frame_id(name) in depth_ids,
        lambda name: _kinship(name, given.depth),
    )
    depth = ""
    if not settings.estimate_depth:
        depth = one(
            "depth",
            given.depth,
            depths,
            is_raw,
            lambda name: encoding_of(images[name]) != "mono16",  # which may be infrared
            lambda name: (frame_id(name) == frame_id(color)) != settings.registers_depth,
            lambda name: _kinship(name, color),
        )
    info = ""
    if given.info or (infos and not settings.calibration):
        own = [
            n
            for n in infos
            if not depth
            or _kinship(n, color) >= _kinship(n, depth)
            or frame_id(n) == frame_id(color) != ""
        ]
        if own or given.info:
            info = one(
                "camera_info",
                given.info,
                own,
                lambda n: _kinship(n, color),
                lambda n: -n.count("/"),
                lambda n: frame_id(n) == frame_id(color),
            )
    if not (info or settings.calibration or settings.estimate_depth):
        raise BagError(f"{recording.path} has no camera_info for {color}: pass --calibration FILE")
    beside_depth = [n for n in infos if n != info and _kinship(n, depth) > _kinship(n, color)]
    depth_info = next(iter(_best(beside_depth, lambda name: _kinship(name, depth))), "")
    if given.depth_info:
        depth_info = one("camera_info", given.depth_info, list(infos))
    if depth and settings.registers_depth and not (depth_info or settings.depth_calibration):
        raise BagError(
            f"{recording.path} has no camera_info for {depth}: pass --depth-calibration FILE"
        )
    return CameraTopics(color, depth, info, depth_info)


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


def _best(names: list[str], *preferences: Callable[[str], Any]) -> list[str]:
    scores = {name: [preference(name) for preference in preferences] for name in names}
    return [name for name in names if scores[name] == max(scores.values())]


def _kinship(first: str, second: str) -> int:
    """How many leading namespaces two topics share."""
    return len(os.path.commonprefix([first.split("/")[:-1], second.split("/")[:-1]]))


def _listing(names: list[str]) -> str:
    return ". It has:" + "".join(f"\n  {name}" for name in sorted(names)) if names else ""
