"""The thread that does the work, always on the newest frame."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

Job = Callable[[], None]


class Worker:
    """Runs commands in order, and of the frames that came meanwhile only the last."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self.period = 0.0  # the least time between two frames' starts; set it in a command
        self.dropped = 0
        self._on_error = on_error
        self._changed = threading.Condition()
        self._commands: deque[Job] = deque()
        self._frame: Job | None = None
        self._busy, self._started = False, -math.inf
        threading.Thread(target=self._run, name="segmentation", daemon=True).start()

    def offer(self, frame: Job, *, urgent: bool = False) -> None:
        """An `urgent` frame does not wait for the period to end."""
        with self._changed:
            self._started = -math.inf if urgent else self._started
            self.dropped += self._frame is not None
            self._frame = frame
            self._changed.notify_all()

    def send(self, command: Job) -> None:
        with self._changed:
            self._commands.append(command)
            self._changed.notify_all()

    def settle(self, timeout: float | None = None) -> bool:
        """Drops the waiting frame, and waits for all other work to end."""
        with self._changed:
            self._frame = None
            return self._changed.wait_for(lambda: not (self._busy or self._commands), timeout)

    def _run(self) -> None:
        while True:
            try:
                self._next()()
            except Exception as error:
                self._on_error(error)

    def _next(self) -> Job:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            while not self._commands:
                wait = self._started + self.period - time.monotonic()
                if self._frame is not None and wait <= 0:
                    self._commands.append(self._frame)
                    self._frame, self._started = None, time.monotonic()
                else:
                    self._changed.wait(None if self._frame is None else wait)
            self._busy = True
            return self._commands.popleft()
