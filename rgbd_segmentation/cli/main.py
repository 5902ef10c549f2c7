"""The `rgbd-segmentation` executable."""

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
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NoDepthWarning)  # each command says it in its own way
            return import_module(f".{options.command.replace('-', '_')}", __package__).run(options)
    except (Error, OSError) as error:
        print(f"rgbd-segmentation: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
