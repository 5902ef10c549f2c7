"""The settings as ROS parameters."""

import difflib
from collections.abc import Iterable

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..checks import check_files
from ..errors import SettingError
from ..settings import DEFAULTS, RULES, Settings, allowed, checked


def declare_settings(node: Node) -> Settings:
    """Declares every setting, and returns the values that the node was started with."""
    given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    for name in given.keys() - RULES.keys():
        _report_unknown(node, name)
    settings = Settings().changed(**{name: given[name] for name in given.keys() & RULES.keys()})
    check_files(settings)
    for name in RULES:
        value = getattr(settings, name)
        value = list(value) if isinstance(value, tuple) else value
        node.declare_parameter(name, value, _descriptor(name), ignore_override=True)
    return settings


def changed_settings(
    settings: Settings, parameters: Iterable[Parameter], *, active: bool
) -> Settings:
    values = {p.name: checked(p.name, p.value) for p in parameters if p.name in RULES}
    for name, value in values.items():
        if active and not RULES[name].live and value != getattr(settings, name):
            raise SettingError(
                f"{name} cannot change while the node is active: deactivate it first"
            )
    settings = settings.changed(**values)
    check_files(settings)
    return settings


def _descriptor(name: str) -> ParameterDescriptor:
    rule = RULES[name]
    # Dynamic typing lets people write 5 for 5.0. `checked` does the checking.
    descriptor = ParameterDescriptor(
        description=rule.meaning, additional_constraints=allowed(name), dynamic_typing=True
    )
    if rule.limits and isinstance(DEFAULTS[name], float):
        low, high = map(float, rule.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif rule.limits:
        descriptor.integer_range = [
            IntegerRange(from_value=rule.limits[0], to_value=rule.limits[1])
        ]
    return descriptor


def _report_unknown(node: Node, name: str) -> None:
    """A misspelling is an error. A larger stack may also give its own parameters to every node."""
    if node.has_parameter(name) or name.startswith(("qos_overrides", "start_type_description")):
        return
    try:
        checked(name, None)
    except SettingError as error:
        swapped = any(sorted(name.lower()) == sorted(known) for known in RULES)
        if swapped or difflib.get_close_matches(name.lower(), RULES, 1, cutoff=0.83):
            raise
        node.get_logger().warning(f"ignored: {error}")
