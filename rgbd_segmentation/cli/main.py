"""The `rgbd-segmentation` executable."""

import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from ..core.process import tune_process
from ..errors import Error, NoDepthWarning
from .parser import parse

DONE, FAILED, DAMAGED_INPUT, INTERRUPTED = 0, 1, 3, 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a job tidies up
    try:
        # The player starts sooner without the methods' libraries.
        module = import_module(".play" if options.command == "play" else ".commands", __package__)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NoDepthWarning)  # each job says it in its own way
            report = getattr(module, options.command.replace("-", "_"))(options)
    except (Error, OSError) as error:
        print(f"rgbd-segmentation: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    if report.damage:
        print(f"{report.damage}: the rest was used", file=sys.stderr)
    if report.interrupted:
        outcome = "the output holds the frames until then" if report.written else "nothing changed"
        print(f"Interrupted: {outcome}", file=sys.stderr)
        return INTERRUPTED
    return DAMAGED_INPUT if report.damage else DONE
