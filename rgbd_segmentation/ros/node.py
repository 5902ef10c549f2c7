"""The lifecycle node: it connects the inputs, the worker and the outputs."""

import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from ..errors import Error
from ..messages.outputs import LISTED, OUTPUTS
from ..messages.placing import Placement, frame_id_of, pair_stamp
from ..messages.stream import Answer, Stream
from ..messages.warm_up import COMPILING, warm_up
from ..preprocess.preparation import NO_DEPTH
from ..settings import Settings
from .choices import Choices
from .health import Health
from .inputs import Inputs
from .listener import Listener
from .pace import Pace
from .parameters import changed_settings, declare_settings, topic_search
from .runtime import is_installed, message_class
from .snapshots import Snapshots
from .worker import Worker

_SUCCESS, _FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
_REPEAT = 10.0  # seconds before the log says the same thing again
_COMPILED = ("preset", "estimate_depth", "registers_depth", "depth_image_transport")


class SegmentationNode(LifecycleNode):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            "rgbd_segmentation", automatically_declare_parameters_from_overrides=True, **options
        )
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._change_state, service.callback)
        self._settings = declare_settings(self)
        search = topic_search(self)
        color, depth, *_ = search.topics
        self._stream = Stream(self._settings, (color, depth))
        self.worker, self._health, self._pace = Worker(self._on_error), Health(), Pace()
        self._listener = Listener(self, self._settings, self._on_frame)
        self._inputs = Inputs(self, self._stream.intake, self._settings, search, self._listener.add)
        self._choices = Choices(self, self._stream.pipeline, self.worker, self._listener.tf)
        self._snapshots = Snapshots(self, self._why_idle, self._why_no_snapshot)
        self._outputs: dict[str, Any] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._active, self._autostart = False, self._settings.autostart
        self._compiled: set[tuple[Any, ...]] = set()
        self._failure = ""  # why the settings cannot be run
        self._trouble = ""  # what the last report warned of
        self._last_failure = 0.0, ""  # when a frame last gave no 3-D result, and why
        self._said: dict[str, float] = {}
        self.add_on_set_parameters_callback(self._on_parameters)
        wall = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.create_timer(0.1, self._look_around, clock=wall)
        self.create_timer(1.0, self._report, clock=wall)
        self.worker.send(partial(self._adopt, self._settings))

    def declare_parameters(self, namespace: str, parameters: Any, *rest: Any, **named: Any) -> Any:
        """ROS reads `[]` in a parameter file as no value, which rclpy would refuse to declare."""
        valued: Any = [(p[0], [], *p[2:]) if p[1:2] == (None,) else p for p in parameters]
        return super().declare_parameters(namespace, valued, *rest, **named)

    def destroy_node(self) -> None:
        """rclpy forgets the state machine, and Fast DDS then leaves its shared memory behind."""
        self._state_machine.destroy_when_not_in_use()
        super().destroy_node()

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._autostart = False
        self.worker.settle()
        if self._failure:
            return _FAILURE
        # rclpy's default handlers would be most of what the executor waits on, for every message.
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        self._outputs = {
            name: self.create_publisher(
                message_class(output.typename), f"~/{name}", 5, event_callbacks=quiet
            )
            for name, output in OUTPUTS.items()
            if is_installed(output.typename)
        }
        if off := [f"~/{name}" for name in OUTPUTS if name not in self._outputs]:
            self.get_logger().info(f"{' and '.join(off)} are off, as vision_msgs is not installed")
        return _SUCCESS

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self.worker.settle()
        if self._failure:
            return _FAILURE
        self._health, self._active = Health(), True
        self.get_logger().info(f"ready: listening to {self._inputs.open()}")
        return _SUCCESS

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._active = False
        self._inputs.close()
        self.worker.settle()
        return _SUCCESS

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._stream.pipeline.reset()
        self._stream.pipeline.clear_choice()
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        return _SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._autostart = False
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _change_state(
        self,
        serve: Callable[..., Any],
        request: ChangeState.Request,
        response: ChangeState.Response,
    ) -> ChangeState.Response:
        """rclpy lets a request for an impossible transition end the process. This refuses it."""
        try:
            return serve(request, response)
        except RuntimeError as error:
            self.get_logger().warning(f"transition refused: {error}")
            return ChangeState.Response(success=False)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = changed_settings(self._settings, parameters, active=self._active)
        except Exception as error:  # whatever a file holds, rclpy would let it end the process
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = self._inputs.settings = self._listener.settings = settings
        self.worker.send(partial(self._adopt, settings))
        return SetParametersResult(successful=True)

    def _look_around(self) -> None:
        if topics := self._inputs.follow_driver():
            self._health = Health()
            self.get_logger().info(f"found the driver: listening to {topics}")
        self._inputs.tick()
        self._listener.tick()
        self._snapshots.tick()
        self._choices.adapt()
        if self._autostart and self._failure:
            raise Error(self._failure)
        if self._autostart and self._compiled and self.trigger_configure() == _SUCCESS:
            self.trigger_activate()

    def _report(self) -> None:
        status = DiagnosticStatus(message="inactive" if self._compiled else "compiling")
        if self._active:
            counts = {"dropped": self.worker.dropped, "unplaced": self._listener.unplaced}
            recent = self._health.advance(self._inputs.counts() | counts)
            age = self._inputs.take_age()
            self._trouble = self._failure or (self._inputs.trouble(recent, age) if recent else "")
            if recent and recent["unplaced"]:
                self._trouble = self._trouble or self._listener.trouble
            if self._trouble:
                self._warn(self._trouble)
            status = self._health.status(self._trouble, age)
        elif self._failure:
            status = DiagnosticStatus(level=DiagnosticStatus.ERROR, message=self._failure)
        status.name = status.hardware_id = self.get_fully_qualified_name()
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

    def _why_idle(self) -> str:
        return self._failure or ("" if self._active else "the node is not active")

    def _why_no_snapshot(self, since: float) -> str:
        failed, cause = self._last_failure
        if failed >= since:
            return cause
        return self._why_idle() or self._trouble or "the camera is silent, or the node is busy"

    def _on_frame(self, color: Any, depth: Any, arrived: float, where: Placement) -> None:
        if not self._active:  # it was waiting for tf
            return
        if where.to_output is None:
            self._last_failure = time.monotonic(), self._listener.trouble
        self._pace.arrived(arrived)
        job = partial(self._answer, color, depth, where, arrived, time.monotonic())
        self.worker.offer(job, urgent=self._snapshots.wants(arrived))

    # What follows runs on the worker's thread.

    def _adopt(self, settings: Settings) -> None:
        self.worker.room = 1
        self.worker.period = 1 / settings.max_rate if settings.max_rate else 0
        kind = tuple(getattr(settings, name) for name in _COMPILED)
        try:
            self._stream.pipeline.configure(settings)
            if kind not in self._compiled:
                warm_up(settings, lambda: self.get_logger().info(COMPILING))
        except Exception as error:  # a frame would fail as well, so the node must not say "ready"
            self._failure = f"cannot run with these settings: {error}"
            self.get_logger().error(self._failure + _details(error))
        else:
            self._failure = ""
            self._compiled.add(kind)

    def _answer(
        self, color: Any, depth: Any, where: Placement, arrived: float, offered: float
    ) -> None:
        pipeline, started = self._stream.pipeline, time.monotonic()
        self._choices.before_frame(
            frame_id_of(color, pipeline.settings), pair_stamp(color, depth), where
        )
        wanted = [
            name
            for name, publisher in self._outputs.items()
            if OUTPUTS[name].not_in != pipeline.settings.mode and publisher.get_subscription_count()
        ]
        snapshot = self._snapshots.wants(arrived) and where.to_output is not None
        if not (wanted or snapshot or pipeline.has_choice):
            self._health.note("unwanted")
            return
        may_carry = pipeline.settings.carry_forward and not pipeline.settings.max_rate
        hurry = may_carry and not snapshot and self._pace.must_hurry(started - offered)
        answer = self._stream.answer(
            color, depth, wanted, where, parts=LISTED * snapshot, carry=hurry
        )
        computed = time.monotonic()
        for name, data in answer.messages():
            self._outputs[name].publish(data)
        if snapshot and answer.result.frame.valid.any():
            self._snapshots.answer(arrived, answer.snapshot())
        done = time.monotonic()
        self._pace.answered(done - started, hurried=hurry, carried=answer.result.carried)
        self.worker.room = self._pace.room if may_carry else 1
        self._note(answer, publishing=done - computed, latency=done - arrived)

    def _note(self, answer: Answer, publishing: float, latency: float) -> None:
        seconds = answer.result.seconds | {"publish": publishing}
        samples = {f"{stage} time (ms)": 1000 * value for stage, value in seconds.items()}
        samples["latency (ms)"] = 1000 * latency
        samples["depth holes (%)"] = 100 * (1 - answer.result.frame.valid[::4, ::4].mean())
        self._health.note("answered", samples)
        if answer.result.carried:
            self._health.note("carried")
        if answer.after_time_jump:
            chosen = self._stream.pipeline.has_choice
            lost = ", and the chosen object is lost until it is chosen again" * chosen
            self._warn(f"time jumped back, so tracking starts afresh{lost}")
        if answer.result.reason:
            self._warn(f"lost: {answer.result.reason}")
        if not answer.result.frame.valid.any():
            self._last_failure = time.monotonic(), NO_DEPTH
            self._warn(NO_DEPTH)

    def _on_error(self, error: Exception) -> None:
        self._health.note("bad")
        self._health.last_error = f"frame skipped: {error}"
        self._last_failure = time.monotonic(), self._health.last_error
        self._warn(self._health.last_error + _details(error))

    def _warn(self, text: str) -> None:
        """Each kind of warning has its own throttle, so that none hides another."""
        kind, now = "".join(filter(str.isalpha, text)), time.monotonic()
        self._said = {said: at for said, at in list(self._said.items()) if now - at < _REPEAT}
        if kind not in self._said:
            self._said[kind] = now
            self.get_logger().warning(text)


def _details(error: Exception) -> str:
    """The traceback of a bug. An `Error` says all in its message."""
    return "" if isinstance(error, Error) else "\n" + "".join(traceback.format_exception(error))
