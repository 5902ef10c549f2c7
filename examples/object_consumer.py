"""Prints where the object is, and how much of the image it fills.

Run it beside the node. Give it `x y width height` to choose the object in that box.
"""

import sys
from contextlib import suppress

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import Image, RegionOfInterest
from visualization_msgs.msg import Marker

OBJECT = "/rgbd_segmentation/object"


class ObjectConsumer(Node):
    def __init__(self, box: list[int]) -> None:
        super().__init__("object_consumer")
        self.box, self.share = box, 0.0
        self.chooser = self.create_publisher(RegionOfInterest, f"{OBJECT}/select_region", 1)
        self.create_subscription(Image, f"{OBJECT}/mask", self.on_mask, 1)
        self.create_subscription(Marker, f"{OBJECT}/box", self.on_box, 1)

    def on_mask(self, message: Image) -> None:
        self.share = np.count_nonzero(message.data) / (message.height * message.width)
        if self.box and self.chooser.get_subscription_count():
            x, y, width, height = self.box
            self.chooser.publish(
                RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)
            )
            self.box = []

    def on_box(self, box: Marker) -> None:
        if box.action != Marker.ADD:
            print("no object", flush=True)
            return
        at, size = box.pose.position, box.scale
        print(
            f"region {box.id} at ({at.x:.2f}, {at.y:.2f}, {at.z:.2f}) m, "
            f"{size.x:.2f} x {size.y:.2f} x {size.z:.2f} m, {self.share:.1%} of the image",
            flush=True,
        )


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(ObjectConsumer([int(word) for word in sys.argv[1:5]]))
