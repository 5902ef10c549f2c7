"""Running `rgbd-segmentation`."""

import io
import signal
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

from rgbd_segmentation.cli.main import main

COMMAND = [sys.executable, "-m", "rgbd_segmentation"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@contextmanager
def background(command, **options):
    """A process that cannot outlast the block. One that ignores SIGTERM fails the test."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            try:
                process.terminate()
                process.send_signal(signal.SIGCONT)
                process.wait(20)
            finally:
                process.kill()


def run(*arguments):
    """In this process, which saves the start-up."""
    out, err = io.StringIO(), io.StringIO()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with redirect_stdout(out), redirect_stderr(err):
            status = main(list(map(str, arguments)))
    except SystemExit as stop:
        status = stop.code
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return Outcome(status, out.getvalue(), err.getvalue())


def succeeds(*arguments):
    outcome = run(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome.out


def fails(*arguments):
    outcome = run(*arguments)
    assert outcome.status in (1, 2), outcome
    return outcome.err
