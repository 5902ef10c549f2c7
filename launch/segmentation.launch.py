"""Starts the node for one camera. Later sources of a setting win: camera, file, arguments."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnShutdown
from launch.events import Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import Parameter, ParameterValue

from rgbd_segmentation.ros import launching
from rgbd_segmentation.settings import RULES, allowed

ARGUMENTS = {
    "camera": ("default", "The driver whose topics and settings to use; see config/cameras.yaml"),
    "namespace": ("", "The namespace of the node, and of its relative topics"),
    "params_file": ("", "A parameter file; see config/parameters.yaml"),
    "use_sim_time": ("", "true to follow /clock"),
    **{
        f"{role}_topic": ("", f"In place of the camera's {topic}")
        for role, topic in launching.TOPICS.items()
    },
    **{name: ("", f"{rule.meaning}: {allowed(name)}") for name, rule in RULES.items()},
}


def start_node(context: LaunchContext) -> list[LogInfo | Node]:
    given = context.launch_configurations
    # Whatever the order, a file's section for one node wins over one for all nodes. So the camera's
    # settings are given to all, as single parameters, and the arguments to this node by name.
    camera = launching.camera_parameters(given)
    sources = [Parameter(name, value) for name, value in camera.items()]
    if given["params_file"]:
        sources.append(launching.parameter_file(given["params_file"]))
    if arguments := launching.parameters(given):
        sources.append({name: typed(value) for name, value in arguments.items()})
    node = Node(
        package="rgbd_segmentation",
        executable="segmentation_node",
        name="rgbd_segmentation",
        namespace=given["namespace"],
        parameters=sources,
        remappings=list(launching.remappings(given).items()),
        output="screen",
        on_exit=note_failure,
    )
    # These may be a larger stack's own arguments, so they are no error.
    suspects = [name for name in given.keys() - ARGUMENTS.keys() if launching.is_misspelt(name)]
    return [*(LogInfo(msg=f"ignored: there is no setting '{name}'") for name in suspects), node]


def typed(value: object) -> object:
    """Keeps launch from reading text as YAML."""
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


def note_failure(end: ProcessExited, _: LaunchContext) -> list[RegisterEventHandler]:
    """A larger stack goes on without the node. A launch with nothing else to run has failed."""

    def fail(shutdown: Shutdown, _: LaunchContext) -> None:
        if shutdown.reason == "idle":
            raise RuntimeError(f"the segmentation node ended with status {end.returncode}")

    return [RegisterEventHandler(OnShutdown(on_shutdown=fail))] if end.returncode else []


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_node)])
