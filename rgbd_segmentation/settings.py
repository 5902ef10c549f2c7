"""Every setting, declared once. ROS parameters, options and the docs derive from here."""

from __future__ import annotations

import difflib
import inspect
import math
import numbers
import os
from dataclasses import dataclass, field, fields, replace
from typing import Any

from .errors import SettingError

# Who uses a setting: every interface, those that read messages, or the node alone.
METHOD, STREAM, NODE = "method", "stream", "node"
Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Rule:
    """What a setting means and may be. `live` ones can change while the node is active."""

    meaning: str
    scope: str = METHOD
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    live: bool = True


def _setting(default: Any, meaning: str, scope: str = METHOD, **rule: Any) -> Any:
    return field(default=default, metadata={"rule": Rule(meaning, scope, **rule)})


@dataclass(frozen=True)
class RunSettings:
    """Which stages run, and on what."""

    mode: str = _setting("both", "Which methods run", choices=("both", "scene", "object"))
    preset: str = _setting(
        "default", "The learned methods, or the two papers'", choices=("default", "paper")
    )
    threads: int = _setting(2, "Cores to use. The results are the same", limits=(1, 2))
    device: str = _setting(
        "cpu", "The ONNX Runtime provider that runs the networks, such as `cpu` or `cuda`"
    )


@dataclass(frozen=True)
class LearnedSceneSettings:
    """The scene stage of `default`."""

    detail: float = _setting(
        0.5, "From whole objects (0) to single faces (1); not for `paper`", limits=(0, 1)
    )
    scene_model: str = _setting("", "Your own scene model, in place of the shipped one")


@dataclass(frozen=True)
class LimitSettings:
    """Where the object can never be."""

    min_depth: float = _setting(0.0, "Metres; nothing nearer is the object", limits=(0, 1000))
    max_depth: float = _setting(
        0.0, "Metres; nothing farther is the object. 0 is no limit", limits=(0, 1000)
    )
    ignore_mask: str = _setting("", "An image whose non-black pixels are never the object")
    workspace: tuple[float, ...] = _setting(
        (), "Objects outside this box of the output frame are left out"
    )


@dataclass(frozen=True)
class ObjectSettings:
    """The object stage of either preset."""

    object_model: str = _setting("", "Your own object model, in place of the shipped one")
    object_depth_weight: float = _setting(
        2.0,
        "Weight of depth in the object's likelihood under `paper`. Both at 0 is colour only",
        limits=(0, 20),
    )
    background_depth_weight: float = _setting(
        3.0, "Weight of depth in the background's likelihood under `paper`", limits=(0, 20)
    )

    @property
    def color_only(self) -> bool:
        return self.object_depth_weight == self.background_depth_weight == 0


@dataclass(frozen=True)
class PaperSceneSettings:
    """The scene stage of `paper`."""

    paper_merging: bool = _setting(True, "Merge after the normalized cuts")
    paper_fit_ratio: float = _setting(
        0.6, "Threshold of Eq. 6: the parts' fit error over their union's", limits=(0, 10)
    )
    paper_depth_gate: float = _setting(0.2, "Td of Eq. 3, in metres", limits=(0, 10))
    paper_color_gate: float = _setting(5.5, "Tc of Eq. 4, in CIELab units", limits=(0, 200))
    paper_normal_gate: float = _setting(7.0, "Angle of Eq. 5, in degrees", limits=(0, 180))
    paper_min_region: int = _setting(
        600, "Tp: the smallest region, in pixels at 640x480", limits=(0, 100000)
    )
    paper_kernel_width: float = _setting(
        3.0, "Width of the affinity between 9-D vectors", limits=(0.5, 10)
    )


@dataclass(frozen=True)
class FrameSettings:
    """How a frame is made of the images."""

    depth_scale: float = _setting(
        0.0,
        "Metres for each unit of depth. 0 is what the data states, or else the standard",
        limits=(0, 1),
    )
    estimate_depth: bool = _setting(
        False, "Use no depth input, and estimate depth from colour", live=False
    )
    depth_model: str = _setting("", "A file from `train-depth`, in place of the shipped model")
    calibration: str = _setting("", "A calibration file, used in place of camera_info", STREAM)
    lens: str = _setting(
        "auto",
        "Whether images still have lens distortion. `auto` says so for topics named `image_raw`",
        STREAM,
        choices=("auto", "rectified", "distorted"),
    )
    aligned: bool = _setting(
        False, "Your word that depth is registered to colour, whatever the frame ids", STREAM
    )
    depth_offset: Triple = _setting(
        (0.0, 0.0, 0.0),
        "The depth camera's position in the colour optical frame, in metres. Turns registration on",
        STREAM,
    )
    depth_rotation: Triple = _setting(
        (0.0, 0.0, 0.0), "Its rotation about that frame's x, y and z, in radians", STREAM
    )
    depth_calibration: str = _setting(
        "", "The depth camera's calibration file, in place of its camera_info", STREAM
    )

    @property
    def registers_depth(self) -> bool:
        return any(self.depth_offset + self.depth_rotation) and not self.aligned

    def is_rectified(self, topic: str = "") -> bool:
        return self.lens == "rectified" or (self.lens == "auto" and "image_raw" not in topic)


@dataclass(frozen=True)
class MessageSettings:
    """How messages pair, and what their headers mean."""

    sync: str = _setting(
        "auto",
        "How colour and depth pair. `auto` and `approximate` are `nearest`",
        STREAM,
        choices=("auto", "approximate", "exact", "nearest", "arrival"),
        live=False,
    )
    max_pair_gap: float = _setting(
        0.02, "Seconds that a pair's halves may be apart", STREAM, limits=(0, 10), live=False
    )
    optical_frame: str = _setting(
        "camera_rgb_optical_frame", "Frame id for colour images that have none", STREAM
    )
    frame_axes: str = _setting(
        "auto",
        "Which way the axes of the images' frame point: "
        "z forward (`optical`) or x forward (`link`)",
        STREAM,
        choices=("auto", "optical", "link"),
    )
    target_frame: str = _setting(
        "", "The tf frame of all 3-D outputs. Empty is the images' frame", STREAM
    )
    fixed_frame: str = _setting(
        "", "The tf frame, with z up, in which objects are remembered. Empty finds one", STREAM
    )
    robot_frames: tuple[str, ...] = _setting(
        (), "A chain of tf frames along the robot's arm, which is then never an object", STREAM
    )
    robot_radius: float = _setting(
        0.1, "Metres; whatever is this near to that chain is the robot", STREAM, limits=(0, 10)
    )
    tf_timeout: float = _setting(
        0.5, "Seconds that a frame waits for its transforms", STREAM, limits=(0, 10)
    )

    @property
    def uses_tf(self) -> bool:
        return bool(self.target_frame or self.fixed_frame or self.robot_frames)


@dataclass(frozen=True)
class NodeSettings:
    """The node alone."""

    image_transport: str = _setting(
        "raw", "How colour arrives", NODE, choices=("raw", "compressed", "zstd"), live=False
    )
    depth_image_transport: str = _setting(
        "raw",
        "How depth arrives",
        NODE,
        choices=("raw", "compressed", "compressedDepth", "zstd"),
        live=False,
    )
    reliability: str = _setting(
        "auto",
        "Of the input subscriptions. `auto` follows what the publishers offer",
        NODE,
        choices=("auto", "reliable", "best_effort"),
        live=False,
    )
    max_rate: float = _setting(0.0, "Frames a second to process. 0 is all", NODE, limits=(0, 1000))
    carry_forward: bool = _setting(
        True, "When behind the camera, move the last result by optical flow where it fits", NODE
    )
    autostart: bool = _setting(True, "Configure and activate at start", NODE, live=False)


@dataclass(frozen=True)
class Settings(
    NodeSettings,
    MessageSettings,
    FrameSettings,
    PaperSceneSettings,
    ObjectSettings,
    LimitSettings,
    LearnedSceneSettings,
    RunSettings,
):
    """Every group's values, checked, under flat names. Make one with `Settings(name=value)`."""

    def __post_init__(self) -> None:
        for name in RULES:
            object.__setattr__(self, name, checked(name, getattr(self, name)))
        if 0 < self.max_depth <= self.min_depth:
            raise SettingError(
                f"max_depth ({self.max_depth}) must be above min_depth ({self.min_depth}), or 0"
            )

    def changed(self, **values: Any) -> Settings:
        values = {name: checked(name, value) for name, value in values.items()}
        return replace(self, **values) if values else self

    def with_keywords(self, values: dict[str, Any]) -> Settings:
        """`changed` for the library, which refuses the settings that it would have to ignore."""
        for entry in (*fields(MessageSettings), *fields(NodeSettings)):
            if entry.name in values:
                user = "the node" if RULES[entry.name].scope == NODE else "the node and for bags"
                raise SettingError(f"{entry.name} is for {user}, not for arrays: leave it out")
        return self.changed(**values)

    def group[Group](self, kind: type[Group]) -> Group:
        """One group's values alone, which is all that a stage gets."""
        return kind(**{name: getattr(self, name) for name in inspect.get_annotations(kind)})


RULES: dict[str, Rule] = {entry.name: entry.metadata["rule"] for entry in fields(Settings)}
DEFAULTS: dict[str, Any] = {entry.name: entry.default for entry in fields(Settings)}


def checked(name: str, value: Any) -> Any:
    """`value` in the setting's own type, or a `SettingError` that says what it must be."""
    if name not in RULES:
        close = difflib.get_close_matches(str(name).lower(), RULES, 1)
        raise SettingError(
            f"there is no setting '{name}'" + (f": did you mean '{close[0]}'?" if close else "")
        )
    rule, kind = RULES[name], type(DEFAULTS[name])
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if name == "robot_frames":
        names = value.replace(",", " ").split() if isinstance(value, str) else value
        if isinstance(names, list | tuple) and all(isinstance(one, str) for one in names):
            return tuple(filter(None, names))
        good = False
    elif kind is tuple:
        sizes = (0, 6) if name == "workspace" else (3,)
        good = hasattr(value, "__len__") and len(value) in sizes and all(map(_is_number, value))
        good = good and all(value[axis] < value[axis + 3] for axis in range(len(value) - 3))
    elif rule.limits:
        good = _is_number(value) and rule.limits[0] <= value <= rule.limits[1]
        good = good and (kind is float or value == int(value))
    else:
        good = isinstance(value, kind) and (not rule.choices or value in rule.choices)
    if not good:
        raise SettingError(f"{name} must be {allowed(name)}, not {value!r}")
    return tuple(map(float, value)) if kind is tuple else kind(value)


def allowed(name: str) -> str:
    """A setting's range, in words."""
    rule, kind = RULES[name], type(DEFAULTS[name])
    if name == "workspace":
        return "empty, or six numbers: the least x, y and z, and then the greatest"
    if name == "robot_frames":
        return "a list of names"
    if rule.choices:
        return "one of " + ", ".join(rule.choices)
    if rule.limits:
        return f"a {'whole ' * (kind is int)}number from {rule.limits[0]} to {rule.limits[1]}"
    return {bool: "true or false", tuple: "three numbers", str: "text"}[kind]


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)
