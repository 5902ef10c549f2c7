"""The settings as ROS parameters."""

from collections.abc import Iterable

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..checks import check_files
from ..errors import SettingError
from ..io.resources import camera_preset
from ..settings import DEFAULTS, RULES, Settings, allowed, checked
from .launching import SEARCH_CAMERA, SEARCH_FIXED, TOPICS, is_misspelt
from .topic_search import TopicSearch

_ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")


def declare_settings(node: Node) -> Settings:
    """Declares every setting, and returns the values that the node was started with.

    The node must have declared its overrides automatically, which is how rclpy lists them.
    """
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if not name.startswith((*_ROS_OWN, SEARCH_CAMERA, SEARCH_FIXED))
    }
    for name in given:
        node.undeclare_parameter(name)
        if name not in RULES:
            _report_unknown(node, name)
    settings = Settings().changed(**{name: given[name] for name in given.keys() & RULES.keys()})
    check_files(settings)
    for name in RULES:
        value = getattr(settings, name)
        value = list(value) if isinstance(value, tuple) else value
        node.declare_parameter(name, value, _descriptor(name), ignore_override=True)
    return settings


def topic_search(node: Node) -> TopicSearch:
    """Of the driver that the launch file named, if any. An input that is remapped stays so."""
    camera, named = (node.get_parameter_or(name).value for name in (SEARCH_CAMERA, SEARCH_FIXED))
    given = {role: node.resolve_topic_name(own) for role, own in TOPICS.items()}
    fixed = str(named).split(",") + [
        role
        for role, own in TOPICS.items()
        if given[role] != node.resolve_topic_name(own, only_expand=True)
    ]
    row = camera_preset(str(camera)) if camera else {}
    return TopicSearch(row, node.get_namespace(), given, fixed)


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
    try:
        checked(name, None)
    except SettingError as error:
        if is_misspelt(name):
            raise
        node.get_logger().warning(f"ignored: {error}")
