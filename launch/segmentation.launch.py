"""Starts the node for one camera. Later sources of a setting win: camera, file, arguments."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from rgbd_segmentation.io.resources import IMAGE_TOPICS, INFO_TOPICS, camera_preset
from rgbd_segmentation.settings import RULES, allowed

TOPICS = dict(
    zip(("color", "depth", "info", "depth_info"), IMAGE_TOPICS + INFO_TOPICS, strict=True)
)
SETTINGS = ("mode", "preset", "sync", "image_transport", "depth_image_transport", "autostart")
ARGUMENTS = {
    "camera": ("default", "The driver whose topics and settings to use; see config/cameras.yaml"),
    "namespace": ("", "The namespace of the node, and of its relative topics"),
    "params_file": ("", "A parameter file; see config/parameters.yaml"),
    "use_sim_time": ("", "true to follow /clock"),
    **{
        f"{role}_topic": ("", f"In place of the camera's {topic}") for role, topic in TOPICS.items()
    },
    **{name: ("", f"{RULES[name].meaning}: {allowed(name)}") for name in SETTINGS},
}


def start_node(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    camera = camera_preset(given["camera"])
    topics = {
        own: given[f"{role}_topic"] or camera["topics"].get(role) for role, own in TOPICS.items()
    }
    settings = {name: given[name] for name in (*SETTINGS, "use_sim_time") if given[name]}
    flags = {"true": True, "false": False}
    settings = {name: flags.get(value.lower(), value) for name, value in settings.items()}
    node = Node(
        package="rgbd_segmentation",
        executable="segmentation_node",
        namespace=given["namespace"] or None,
        parameters=[
            source for source in (camera["settings"], given["params_file"], settings) if source
        ],
        remappings=[(own, topic) for own, topic in topics.items() if topic],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_node)])
