"""Threads and signals of a process that this package owns: the node, or a command."""

import os
import signal
import sys
import threading


def tune_process() -> None:
    """Call before NumPy or OpenCV is imported. The user's own environment variables win."""
    # On two cores, the libraries' thread pools only take time from the two methods.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    # A thread that returns from a kernel should not wait 5 ms for the GIL.
    sys.setswitchinterval(0.0005)


def stop_on_signals() -> threading.Event:
    """An event that SIGINT and SIGTERM set, in place of ending the process."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop
