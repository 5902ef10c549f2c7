"""The `~/snapshot` service, which answers with the next frame's objects."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

_PATIENCE = 4.0  # seconds


@dataclass(eq=False)
class _Request:
    since: float = field(default_factory=time.monotonic)
    done: Future = field(default_factory=Future)
    answer: str = ""


class Snapshots:
    """Requests wait as coroutines, as the executor's one thread must also receive their frame.

    `refusal` says why no frame can come, if so, and `why_none` why none has since a given time.
    """

    def __init__(
        self, node: Node, refusal: Callable[[], str], why_none: Callable[[float], str]
    ) -> None:
        self._refusal, self._why_none = refusal, why_none
        self._requests: tuple[_Request, ...] = ()  # replaced whole, as the worker reads it
        self._answered = node.create_guard_condition(self.tick)
        group = ReentrantCallbackGroup()
        node.create_service(Trigger, "~/snapshot", self._serve, callback_group=group)

    def wants(self, arrived: float) -> bool:
        """Whether a request waits for a frame that came at this monotonic time."""
        return any(r.since <= arrived and not r.answer for r in self._requests)

    def answer(self, arrived: float, text: str) -> None:
        """Any thread may call this."""
        for request in self._requests:
            if request.since <= arrived:
                request.answer = request.answer or text
        self._answered.trigger()

    def tick(self) -> None:
        """Call it ten times a second."""
        overdue = time.monotonic() - _PATIENCE
        ended = [r for r in self._requests if r.answer or r.since < overdue]
        self._requests = tuple(r for r in self._requests if r not in ended)
        for request in ended:
            request.done.set_result(None)

    async def _serve(self, _request: Trigger.Request, _: Trigger.Response) -> Trigger.Response:
        if refusal := self._refusal():
            return Trigger.Response(success=False, message=refusal)
        request = _Request()
        self._requests += (request,)
        await request.done
        if request.answer:
            return Trigger.Response(success=True, message=request.answer)
        cause = f"no usable frame came in {_PATIENCE:.0f} s: {self._why_none(request.since)}"
        return Trigger.Response(success=False, message=cause)
