"""Using the second core, and timing stages that run side by side."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache


def both[First, Second](
    first: Callable[[], First], second: Callable[[], Second], threads: int
) -> tuple[First, Second]:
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


@contextmanager
def in_background(backlog: int = 4) -> Iterator[Callable[..., None]]:
    """Yields `later(job, *arguments)`. Jobs run in order, and all have run when the block ends.

    A job's error is raised by a later call, or at the end.
    """
    jobs: deque[Future[object]] = deque()

    def later(job: Callable[..., object], *arguments: object) -> None:
        jobs.append(thread.submit(job, *arguments))
        if len(jobs) > backlog:
            jobs.popleft().result()

    with ThreadPoolExecutor(1, "background") as thread:
        try:
            yield later
        finally:
            for job in jobs:
                job.result()


@contextmanager
def timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    """Adds the block's time to `seconds[stage]`."""
    start = time.perf_counter()
    yield
    seconds[stage] = seconds.get(stage, 0) + time.perf_counter() - start


@cache
def _helper(_process: int) -> ThreadPoolExecutor:
    """The one thread that the whole package shares. A forked process gets a new one."""
    return ThreadPoolExecutor(1, "segmentation helper")
