"""From launch arguments, which are all text, to the node's parameters and remappings."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import SettingError
from ..io.resources import IMAGE_TOPICS, INFO_TOPICS, camera_preset
from ..settings import DEFAULTS, RULES, checked
from .topic_search import ROLES

# Parameters: the driver to look for, and the inputs whose topics the user has named.
SEARCH_CAMERA, SEARCH_FIXED = "topic_search.camera", "topic_search.fixed"
TOPICS = dict(zip(ROLES, IMAGE_TOPICS + INFO_TOPICS, strict=True))
_FLAGS = {"true": True, "yes": True, "on": True, "1": True}
_FLAGS |= {"false": False, "no": False, "off": False, "0": False}


def remappings(arguments: Mapping[str, str]) -> dict[str, str]:
    return {own: topic for role, own in TOPICS.items() if (topic := arguments.get(f"{role}_topic"))}


def camera_parameters(arguments: Mapping[str, str]) -> dict[str, Any]:
    values = camera_preset(arguments["camera"])["settings"] | {SEARCH_CAMERA: arguments["camera"]}
    fixed = [role for role in ROLES if arguments.get(f"{role}_topic")]
    return values | {SEARCH_FIXED: ",".join(fixed)} if fixed else values


def parameter_file(text: str) -> Path:
    if not (path := Path(text).expanduser()).is_file():
        raise SettingError(f"params_file must be a parameter file, but there is none at {text}")
    return path


def parameters(arguments: Mapping[str, str]) -> dict[str, Any]:
    """The settings among `arguments`, checked and in their own types. Empty text is no value."""
    values = {name: _parsed(name, arguments[name]) for name in RULES if arguments.get(name)}
    if text := arguments.get("use_sim_time"):
        if text.lower() not in _FLAGS:
            raise SettingError(f"use_sim_time must be true or false, not '{text}'")
        values["use_sim_time"] = _FLAGS[text.lower()]
    return values


def is_misspelt(name: str) -> bool:
    """Whether a name that is no setting's was surely meant for one."""
    swapped = any(sorted(name.lower()) == sorted(known) for known in RULES)
    return swapped or bool(difflib.get_close_matches(name.lower(), RULES, 1, cutoff=0.83))


def _parsed(name: str, text: str) -> Any:
    value: Any = text
    with suppress(ValueError):  # `checked` then says what it must be
        match DEFAULTS[name]:
            case bool():
                value = _FLAGS.get(text.lower(), text)
            case int() | float():
                value = float(text)
            case tuple():
                words = [
                    word.strip("'\"") for word in text.strip("[]() ").replace(",", " ").split()
                ]
                value = words if name == "robot_frames" else [float(word) for word in words]
    value = checked(name, value)
    # launch refuses an empty list, and the node takes empty text for one.
    return (list(value) or "") if isinstance(value, tuple) else value
