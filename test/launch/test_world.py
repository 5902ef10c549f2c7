"""vision_msgs and tf over DDS: a base with a camera, at a table."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import pytest

from rgbd_segmentation.core.transforms import transformed
from rgbd_segmentation.messages.wire import TF_MESSAGE, TYPES, header, stamp_of
from rgbd_segmentation.ros.runtime import message_class
from support import messages as m
from support.commands import background
from support.frames import f_score
from support.launching import LaunchCase, included, launch, launch_testing, pixels
from support.rig import drafts, qos
from support.robot import BASE, link, miss, mount, pose, table, xyz

EXAMPLE = Path(__file__).parents[2] / "examples" / "pick_nearest.py"
DETECTIONS = "objects/detections"


@pytest.mark.launch_test
def generate_test_description():
    node = included(
        "segmentation.launch.py",
        namespace="robot",
        target_frame="base_link",
        robot_frames="[base_link, base_link]",
        workspace="[-9, -9, 0.5, 9, 9, 9]",
        use_sim_time=True,
    )
    return launch.LaunchDescription([node, launch_testing.actions.ReadyToTest()])


def centres(array):
    return {int(found.id): xyz(found.bbox.center.position) for found in array.detections}


class TestWorld(LaunchCase):
    def setUp(self):
        super().setUp()
        self.robot = self.peer("/robot")
        self.robot.stamp = 100 * m.SECOND
        latched = qos.QoSProfile(depth=1, durability=qos.DurabilityPolicy.TRANSIENT_LOCAL)
        static = self.robot.node.create_publisher(message_class(TF_MESSAGE), "/tf_static", latched)
        static.publish(link("base_link", m.FRAME, mount()).serialized())
        self.robot.until(self.robot.publisher("/tf", TF_MESSAGE).get_subscription_count)

    def send(self):
        """A frame, and after it the transforms around its stamp. Only their mean is right."""
        robot = self.robot
        robot.send(drafts(table()[1]))
        robot.spin(0.05)
        for side in (-1, 1):
            swaying = BASE @ pose((0, 0, 0.2 * side))
            robot.publish("/tf", link("odom", "base_link", swaying, robot.stamp + side * 10**7))

    def heard(self, *names):
        """The messages of one new frame."""
        robot, first = self.robot, self.robot.stamp
        robot.listen(*names)

        def complete():
            by_stamp = [{stamp_of(one): one for one in robot.heard[name]} for name in names]
            shared = set.intersection(
                *({s for s in own if first < s <= robot.stamp} for own in by_stamp)
            )
            return shared and [own[max(shared)] for own in by_stamp]

        return robot.until(complete, self.send)

    def follows(self, number):
        labels, mask = self.heard("objects/labels", "object/mask")
        return f_score(pixels(mask), pixels(labels, "mono16") == number) > 0.8

    def test_detections_in_each_frame_and_after_a_jump_back(self):
        for target, frame, jump in (
            ("odom", pose(), 0),
            ("odom", pose(), 50),
            ("base_link", BASE, 0),
        ):
            assert self.robot.set("workspace", [-9.0, -9.0, -0.1, 9.0, 9.0, 9.0]).successful
            assert self.robot.set("target_frame", target).successful
            self.robot.stamp -= jump * m.SECOND
            solid, flat, labels = self.heard(DETECTIONS, f"{DETECTIONS}_2d", "objects/labels")
            assert (solid.header.frame_id, flat.header.frame_id) == (target, m.FRAME)
            assert np.median(miss([*centres(solid).values()], frame)) < 0.015
            ids = {*np.unique(pixels(labels, "mono16"))} - {0}
            assert {int(found.id) for found in flat.detections} == centres(solid).keys() == ids
            assert all(0 < found.results[0].hypothesis.score <= 1 for found in solid.detections)

    def test_a_missing_link_is_named_and_images_still_come(self):
        self.heard(DETECTIONS)
        assert self.robot.set("target_frame", "dock").successful
        self.addCleanup(self.robot.set, "target_frame", "base_link")
        self.robot.reports("knows no frame 'dock'", self.send)
        (mask,) = self.heard("object/mask")
        assert stamp_of(mask) > stamp_of(self.robot.heard[DETECTIONS][-1])
        assert {array.header.frame_id for array in self.robot.heard[DETECTIONS]} == {"base_link"}

    def test_a_point_in_another_frame_chooses_its_object(self):
        for number, centre in [*centres(*self.heard(DETECTIONS)).items()][:2]:
            point = dict(zip("xyz", transformed(centre, BASE), strict=True))
            where = header(self.robot.stamp, "odom")
            self.robot.tell(
                "select_point", "geometry_msgs/msg/PointStamped", point=point, header=where
            )
            self.robot.until(lambda number=number: self.follows(number))

    def test_the_example_picks_the_nearest_object(self):
        command = [sys.executable, EXAMPLE, "--ros-args", "-r", "__ns:=/robot"]
        found = centres(*self.heard(DETECTIONS))
        nearest = min(found, key=lambda number: np.linalg.norm(found[number]))
        with background(command, stdout=subprocess.PIPE, text=True) as example:
            self.robot.until(lambda: example.poll() is not None, self.send)
            words = example.stdout.read()
        assert words.startswith(f"object {nearest} ") and words.endswith(" in base_link\n")
        self.robot.listen("object/state")
        self.robot.until(lambda: self.follows(nearest) and self.robot.heard["object/state"])
        assert self.robot.heard["object/state"][-1].data == "chosen"

    def test_bags_describe_the_types_as_the_package_does(self):
        from ament_index_python import get_package_share_path

        for name in ("Detection2DArray", "Detection3DArray"):
            file = get_package_share_path("vision_msgs") / "msg" / f"{name}.json"
            for entry in json.loads(file.read_text())["type_hashes"]:
                assert TYPES.hash_rihs01(entry["type_name"]) == entry["hash_string"]


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_the_node_ends_well(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
