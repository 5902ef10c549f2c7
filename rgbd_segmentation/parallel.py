"""One helper thread, which the whole package shares."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

Value = TypeVar("Value")


def both(
    first: Callable[[], Value], second: Callable[[], Value], threads: int
) -> tuple[Value, Value]:
    """The two results. With 2 `threads`, the helper takes `second` if it is free in time."""
    if threads < 2:
        return first(), second()
    job = _helper(os.getpid()).submit(second)
    try:
        result = first()
    finally:
        if not (taken_back := job.cancel()):
            wait([job])
    return result, second() if taken_back else job.result()


@cache
def _helper(_process: int) -> ThreadPoolExecutor:
    """A forked process has no threads, and gets a new one."""
    return ThreadPoolExecutor(1, "segmentation helper")
