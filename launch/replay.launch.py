"""Plays a bag through the node, and ends with it. Takes segmentation.launch.py's arguments too."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.conditions import evaluate_condition_expression
from launch.event_handlers import OnProcessExit
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def start_player(context: LaunchContext) -> list[Node]:
    arguments = [
        "play",
        LaunchConfiguration("bag"),
        "--wait",
        "--rate",
        LaunchConfiguration("rate"),
    ]
    for flag, name in (("--loop", "loop"), ("--clock", "use_sim_time")):
        if evaluate_condition_expression(context, [LaunchConfiguration(name)]):
            arguments.append(flag)
    player = Node(
        package="rgbd_segmentation",
        executable="rgbd-segmentation",
        arguments=arguments,
        output="screen",
    )
    return [player]


def is_ours(action: object) -> bool:
    return isinstance(action, Node) and action.node_package == "rgbd_segmentation"


def finish(end: ProcessExited, context: LaunchContext) -> list[Shutdown]:
    """Neither the player nor the node is of use without the other."""
    if context.is_shutdown:
        return []
    if end.returncode:
        raise RuntimeError(f"{end.process_name} ended with status {end.returncode}: see above")
    return [Shutdown(reason="the bag has ended")]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag folder, or a .mcap, .db3 or .bag file"),
            DeclareLaunchArgument(
                "rate", default_value="1.0", description="Times the recorded speed"
            ),
            DeclareLaunchArgument(
                "loop", default_value="false", description="Repeat until stopped"
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="true", description="Use the bag's clock"
            ),
            RegisterEventHandler(OnProcessExit(target_action=is_ours, on_exit=finish)),
            IncludeLaunchDescription(str(Path(__file__).with_name("segmentation.launch.py"))),
            OpaqueFunction(function=start_player),
        ]
    )
