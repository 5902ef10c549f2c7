"""The files that are installed beside the package, and the settings that come from files."""

import re
from pathlib import Path
from typing import Any

from ..core.documents import read_yaml
from ..errors import SettingError
from ..settings import RULES, checked

# The node's own names for its colour and depth inputs.
IMAGE_TOPICS = ("rgb/image_rect_color", "depth_registered/image_rect")
INFO_TOPICS = ("rgb/camera_info", "depth_registered/camera_info")
_NODE = "rgbd_segmentation"
_ANY_NAMESPACE = re.compile(rf"(/\*\*?)+(/{_NODE})?")
_ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")


def config_file(name: str) -> Path:
    """A file of `config/`: in the source tree, or under the prefix that pip or colcon used."""
    package = Path(__file__).resolve().parents[1]
    folders = [package.parent, *(prefix / "share" / package.name for prefix in package.parents)]
    return next(path for folder in folders if (path := folder / "config" / name).is_file())


def camera_preset(name: str) -> dict[str, Any]:
    """A driver's `topics` and `settings`."""
    presets = read_yaml(config_file("cameras.yaml"), SettingError)
    if name not in presets:
        raise SettingError(f"camera must be one of {', '.join(presets)}, not '{name}'")
    return {"settings": {}} | presets[name]


def read_parameters(path: str | Path) -> dict[str, Any]:
    """The settings in a ROS parameter file, or in a plain list of `name: value` lines."""
    document = read_yaml(path, SettingError)
    try:
        if sections := _sections(document, ""):
            document = {k: v for name in _own_sections(sections) for k, v in sections[name].items()}
        return {k: checked(k, v) for k, v in _without_ros_own(document).items()}
    except (SettingError, OverflowError, RecursionError) as cause:
        raise SettingError(f"{path}: {cause!s:.500}") from cause


def _own_sections(sections: dict[str, dict[str, Any]]) -> list[str]:
    """Those for every node, and those for this one, which must not be meant for several."""
    general = [name for name in sections if _ANY_NAMESPACE.fullmatch(name)]
    others = [name for name in sections if name not in general]
    own = [name for name in others if name.endswith(("*", f"/{_NODE}"))]
    if not own and not any(name.endswith(_NODE) for name in general):  # it may have another name
        own = [
            name
            for name in others
            if len(sections) == 1 or (sections[name] and sections[name].keys() <= RULES.keys())
        ]
    if not (general or own):
        raise SettingError(f"it has parameters for {', '.join(sections)}, but not for this node")
    nodes = {re.sub(rf"/(\*+|{_NODE})$", "", name) for name in own}
    if len(nodes) > 1 and any(sections[name] != sections[own[0]] for name in own):
        raise SettingError(
            f"it has different parameters for {' and '.join(own)}: "
            "pass a file that holds only the section for this camera"
        )
    return [name for name in sections if name in general or name in own]


def _sections(document: dict[str, Any], node: str) -> dict[str, dict[str, Any]]:
    if "ros__parameters" in document:
        values = document["ros__parameters"]
        if not isinstance(values, dict | None):
            raise SettingError(
                f"ros__parameters of {node or '/'} must hold 'name: value' lines, "
                "with no dash before them and a space after each colon"
            )
        return {node: _without_ros_own(values or {})}
    inner = (
        _sections(v, f"{node}/{str(k).strip('/')}")
        for k, v in document.items()
        if isinstance(v, dict)
    )
    return {name: values for sections in inner for name, values in sections.items()}


def _without_ros_own(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not str(name).startswith(_ROS_OWN)}
