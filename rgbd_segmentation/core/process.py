"""Threads and signals of a process that this package owns: the node, or a command."""

import os
import signal
import sys
import threading
from contextlib import suppress


def tune_process() -> None:
    """Call before NumPy or OpenCV is imported. The user's own environment variables win."""
    # On two cores, the libraries' thread pools only take time from the two methods.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    # A thread that returns from a kernel should not wait 5 ms for the GIL.
    sys.setswitchinterval(0.0005)


class Stop:
    """An event for one waiter. A `threading.Event` can deadlock when a signal handler sets it."""

    def __init__(self) -> None:
        self._is_set = False
        self._gate = threading.Lock()
        self._gate.acquire()

    def set(self) -> None:
        self._is_set = True
        with suppress(RuntimeError):  # set before
            self._gate.release()

    def is_set(self) -> bool:
        return self._is_set

    def wait(self, seconds: float) -> bool:
        return self._is_set or self._gate.acquire(timeout=seconds)


def stop_on_signals() -> Stop:
    """An event that SIGINT and SIGTERM set, in place of ending the process."""
    stop = Stop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop
