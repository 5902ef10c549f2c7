"""Picks the object nearest to the robot. Start the node with `target_frame:=base_link`."""

import json
import math
import sys

import rclpy
from std_msgs.msg import UInt16
from std_srvs.srv import Trigger

rclpy.init()
node = rclpy.create_node("pick_nearest")
chooser = node.create_publisher(UInt16, "rgbd_segmentation/object/select_id", 1)
snapshot = node.create_client(Trigger, "rgbd_segmentation/snapshot")
snapshot.wait_for_service()
rclpy.spin_until_future_complete(node, reply := snapshot.call_async(Trigger.Request()))
if not reply.result().success:
    sys.exit(reply.result().message)

scene = json.loads(reply.result().message)
objects = [found for found in scene["objects"] if found["centre"]]  # glass may have no depth
if not objects:
    sys.exit("no object is in view")
nearest = min(objects, key=lambda found: math.hypot(*found["centre"]))
print(f"object {nearest['id']} is at {nearest['centre']} in {scene['frame_id']}")
chooser.publish(UInt16(data=nearest["id"]))  # ~/object/pose now follows it
chooser.wait_for_all_acked()
