"""The files that are installed beside the package, and the settings that come from files."""

from pathlib import Path
from typing import Any

from ..core.documents import read_yaml
from ..errors import SettingError
from ..settings import checked

# The node's own names for its colour and depth inputs.
IMAGE_TOPICS = ("rgb/image_rect_color", "depth_registered/image_rect")
INFO_TOPICS = ("rgb/camera_info", "depth_registered/camera_info")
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
    sections = _sections(document, "")
    if sections:
        own = [name for name in sections if name.endswith(("*", "/rgbd_segmentation"))]
        if not own and len(sections) > 1:
            raise SettingError(
                f"{path} has parameters for {', '.join(sections)}, but not for this node"
            )
        document = {k: v for name in own or sections for k, v in sections[name].items()}
    try:
        return {k: checked(k, v) for k, v in document.items() if not str(k).startswith(_ROS_OWN)}
    except SettingError as cause:
        raise SettingError(f"{path}: {cause}") from cause


def _sections(document: dict[str, Any], node: str) -> dict[str, dict[str, Any]]:
    if "ros__parameters" in document:
        return {node: document["ros__parameters"] or {}}
    inner = (
        _sections(v, f"{node}/{str(k).strip('/')}")
        for k, v in document.items()
        if isinstance(v, dict)
    )
    return {name: values for sections in inner for name, values in sections.items()}
