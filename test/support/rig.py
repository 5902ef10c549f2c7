"""The node in a process of its own, and a peer that plays camera and consumer over DDS."""

import itertools
import time
from collections import defaultdict
from contextlib import ExitStack

import pytest

from rgbd_segmentation.io.resources import IMAGE_TOPICS, INFO_TOPICS
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.messages.wire import stamp_of
from rgbd_segmentation.ros.runtime import message_class, node_command

from . import messages as m
from .commands import background
from .frames import room

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2, or the extra [ros]")
qos = pytest.importorskip("rclpy.qos")

TOPICS = (*IMAGE_TOPICS, *INFO_TOPICS)
PATIENCE = 180  # seconds; a first start compiles, and a busy machine is slow
CONFIGURE, CLEANUP, ACTIVATE, DEACTIVATE, _IMPOSSIBLE = 1, 2, 3, 4, 255
_NAMES = (f"/rig{number}" for number in itertools.count())


def drafts(sample=None):
    """Colour, depth and camera_info."""
    sample = sample or room()
    return [m.image(sample.color, "rgb8"), m.image(sample.depth, "16UC1"), m.info(sample.camera)]


class Peer:
    """Talks to the node in `namespace`. Its latest messages are in `heard`."""

    def __init__(self, namespace=None):
        self.namespace = namespace or next(_NAMES)
        self.node = rclpy.create_node("peer", namespace=self.namespace)
        self.heard, self.topics, self.qos = defaultdict(list), list(TOPICS), 10
        self.stamp, self.period = m.START, m.SECOND // 10
        self._publishers, self._clients, self.subscriptions = {}, {}, {}
        self._executor = rclpy.executors.SingleThreadedExecutor()
        self._executor.add_node(self.node)
        kind = message_class("diagnostic_msgs/msg/DiagnosticArray")
        self.node.create_subscription(kind, "/diagnostics", self._on_diagnostics, 10)

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()

    def check(self):
        """Raises if waiting has become pointless."""

    def until(self, condition, each=lambda: None):
        """Calls `each` ten times a second until `condition` gives something, and returns that."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            self.check()
            assert time.monotonic() < deadline, "timed out"
            each()
            self.spin(0.1, condition)
        return result

    def spin(self, seconds, done=lambda: False):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not done():
            self._executor.spin_once(timeout_sec=left)

    def listen(self, *names):
        for name in set(names) - self.subscriptions.keys():
            self.subscriptions[name] = self.node.create_subscription(
                message_class(OUTPUTS[name].typename),
                f"rgbd_segmentation/{name}",
                self.heard[name].append,
                50,
            )

    def publisher(self, topic, typename):
        if topic not in self._publishers:
            kind = message_class(typename)
            self._publishers[topic] = self.node.create_publisher(kind, topic, self.qos)
        return self._publishers[topic]

    def unplug(self):
        while self._publishers:
            self.node.destroy_publisher(self._publishers.popitem()[1])

    def publish(self, topic, draft):
        self.publisher(topic, draft.typename).publish(draft.serialized())

    def tell(self, name, typename, **fields):
        """Sends one message to the node's `~/object/<name>`, once it listens."""
        topic = f"rgbd_segmentation/object/{name}"
        self.until(self.publisher(topic, typename).get_subscription_count)
        self.spin(0.3)
        self.publish(topic, m.Draft(typename, fields))

    def send(self, parts=None, depth_lag=0):
        """One frame with the next stamp. A part may be None, or bring its own header."""
        self.stamp += self.period
        for index, draft in reversed(list(enumerate(parts or drafts()))):
            if draft is not None:
                own = draft.fields.get("header", {})
                draft = draft.stamped(self.stamp + depth_lag * (index == 1))
                self.publish(self.topics[index], draft.but(header=draft.fields["header"] | own))

    def ask(self, parts=None, names=("labels", "object/mask"), depth_lag=0):
        """Sends a frame until each of `names` has an answer to it. Returns the first answers."""
        self.listen(*names)
        first = self.stamp + self.period

        def answers():
            found = [
                [a for a in self.heard[name] if first <= stamp_of(a) <= self.stamp + depth_lag]
                for name in names
            ]
            return all(found) and [own[0] for own in found]

        return self.until(answers, lambda: self.send(parts, depth_lag))

    def call(self, service, typename, **fields):
        kind = message_class(typename)
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, f"rgbd_segmentation/{service}")
        client = self._clients[service]
        self.until(client.service_is_ready)
        # Fast DDS drops a reply if it has not yet found the way back, so the request is repeated.
        futures = []
        while not (done := [future for future in futures if future.done()]):
            assert len(futures) < PATIENCE / 5, "timed out"
            futures.append(client.call_async(kind.Request(**fields)))
            self.spin(5, lambda: any(future.done() for future in futures))
        return done[0].result()

    def snapshot(self, each=lambda: None):
        """The reply to one request. `each` is called meanwhile."""
        kind = message_class("std_srvs/srv/Trigger")
        client = self.node.create_client(kind, "rgbd_segmentation/snapshot")
        self.until(client.service_is_ready)
        self.spin(0.5)  # for the node to find the way back
        future = client.call_async(kind.Request())
        self.until(future.done, each)
        return future.result()

    def set(self, name, value):
        parameters = [rclpy.Parameter(name, value=value).to_parameter_msg()]
        service = "set_parameters", "rcl_interfaces/srv/SetParameters"
        return self.call(*service, parameters=parameters).results[0]

    def transition(self, number):
        """Returns the state after it, which the node's reply must agree with."""
        kind = message_class("lifecycle_msgs/msg/Transition")
        service = "change_state", "lifecycle_msgs/srv/ChangeState"
        # A transition cannot be repeated, so one that is refused finds the way back first.
        assert not self.call(*service, transition=kind(id=_IMPOSSIBLE)).success
        before = self.state()
        reply = self.call(*service, transition=kind(id=number))
        after = self.state()
        assert reply.success == (after != before)
        return after

    def state(self):
        return self.call("get_state", "lifecycle_msgs/srv/GetState").current_state.label

    def figures(self):
        """The latest diagnostics' values."""
        reports = self.heard["diagnostics"]
        return {pair.key: float(pair.value) for pair in reports[-1].values} if reports else {}

    def reports(self, text, each=lambda: None):
        """Waits for a new diagnostic status that holds `text`, and returns it."""
        start = len(self.heard["diagnostics"])
        return self.until(
            lambda: [s for s in self.heard["diagnostics"][start:] if text in s.message], each
        )[0]

    def _on_diagnostics(self, report):
        if report.status[0].name == f"{self.namespace}/rgbd_segmentation":
            self.heard["reports"].append(report)
            self.heard["diagnostics"] += report.status


class Rig(Peer):
    """A peer that starts its own node."""

    def __init__(self, folder, remappings=None, namespace=None, **parameters):
        super().__init__(namespace)
        command = node_command({"__ns": self.namespace, **(remappings or {})}, parameters)
        self._log = folder / f"{self.namespace.replace('/', '_')}.log"
        self._running = ExitStack()
        with self._log.open("w") as log:
            self.process = self._running.enter_context(background(command, stdout=log, stderr=log))

    @property
    def log(self):
        return self._log.read_text()

    def check(self):
        assert self.process.poll() is None, "the node ended"

    def says(self, text, each=lambda: None):
        """Waits for new words in the log."""
        start = len(self.log)
        self.until(lambda: text in self.log[start:], each)

    def ready(self):
        self.until(lambda: "ready" in self.log)
        return self

    def close(self):
        try:
            self._running.close()
        finally:
            super().close()
            print(self.log)
        assert "Traceback" not in self.log
