import json

import numpy as np
import pytest

from rgbd_segmentation.ros.runtime import is_installed
from support import messages as m
from support.frames import f_score
from support.rig import DEACTIVATE, drafts
from support.robot import miss, table


def test_a_snapshot_needs_no_subscriber_and_its_ids_can_be_chosen(rig):
    scene, sample = table()
    assert rig.set("max_rate", 0.001).successful
    rig.until(lambda: rig.figures().get("frames dropped"), lambda: rig.send(drafts(sample)))
    rig.spin(0.5)
    before, reply = rig.stamp, rig.snapshot(lambda: rig.send(drafts(sample)))
    assert reply.success and rig.set("max_rate", 0).successful
    found = json.loads(reply.message)
    assert found["frame_id"] == m.FRAME and before / 1e9 < found["stamp"] <= rig.stamp / 1e9
    assert np.median(miss([o["centre"] for o in found["objects"]], scene.view.pose)) < 0.015
    assert "support" in [surface["kind"] for surface in found["surfaces"]]

    def mask_is(number):
        labels, mask = map(m.pixels_of, rig.ask(drafts(sample), ("objects/labels", "object/mask")))
        return f_score(mask, labels == number) > 0.8

    for one in found["objects"][:2]:
        rig.tell("select_id", "std_msgs/msg/UInt16", data=one["id"])
        rig.until(lambda one=one: mask_is(one["id"]))
    rig.tell("select_id", "std_msgs/msg/UInt16", data=999)
    rig.until(lambda: "choice refused" in rig.log and "999" in rig.log)


def test_what_is_off_is_said(rig):
    if is_installed("vision_msgs"):
        pytest.skip("needs a ROS 2 without vision_msgs")
    assert "~/objects/detections and ~/objects/detections_2d are off" in rig.log


def test_a_snapshot_fails_with_the_cause(start):
    rig = start(target_frame="base_link").ready()
    reply = rig.snapshot()
    assert not reply.success and "nothing publishes" in reply.message
    cause = "'base_link'" if is_installed("tf2_msgs") else "without the package tf2_msgs"
    rig.listen("cloud")
    assert m.pixels_of(rig.ask()[1]).any()
    reply = rig.snapshot(rig.send)
    assert not reply.success and cause in reply.message
    rig.reports(cause, rig.send)
    assert not rig.heard["cloud"]
    rig.transition(DEACTIVATE)
    assert rig.snapshot().message == "the node is not active"
