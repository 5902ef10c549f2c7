"""The thread that does the work, always on the newest frames."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

Job = Callable[[], None]


class Worker:
    """Runs commands and frames in order. When more than `room` frames wait, only the newest stays.

    One gap costs less than many, as optical flow seldom bridges any.
    """

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self.period = 0.0  # the least time between two frames' starts; set it in a command
        self.room, self.dropped = 1, 0
        self._on_error = on_error
        self._changed = threading.Condition()
        self._commands: deque[Job] = deque()
        self._frames: deque[Job] = deque()
        self._busy, self._started = False, -math.inf
        threading.Thread(target=self._run, name="segmentation", daemon=True).start()

    def offer(self, frame: Job, *, urgent: bool = False) -> None:
        """An `urgent` frame does not wait for the period to end."""
        with self._changed:
            self._started = -math.inf if urgent else self._started
            if len(self._frames) >= self.room:
                self.dropped += len(self._frames)
                self._frames.clear()
            self._frames.append(frame)
            self._changed.notify_all()

    def send(self, command: Job) -> None:
        with self._changed:
            self._commands.append(command)
            self._changed.notify_all()

    def settle(self, timeout: float | None = None) -> bool:
        """Drops the waiting frames, and waits for all other work to end."""
        with self._changed:
            self._frames.clear()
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
                if self._frames and wait <= 0:
                    self._commands.append(self._frames.popleft())
                    self._started = time.monotonic()
                else:
                    self._changed.wait(wait if self._frames else None)
            self._busy = True
            return self._commands.popleft()
