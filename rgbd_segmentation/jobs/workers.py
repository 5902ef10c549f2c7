"""Where tasks run: in this process, or on Dask's workers."""

import ctypes
import logging
import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..errors import Error
from ..extras import require_extra

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h

type Task = Callable[[], Any]
type Runner = Callable[[Iterable[Task]], Iterator[tuple[Any, Any]]]


@dataclass(frozen=True)
class Workers:
    """So many new processes (`jobs`), or those of a `scheduler`. With neither, this process."""

    jobs: int = 0
    scheduler: str = ""

    def __post_init__(self) -> None:
        if self.on_dask:
            require_extra("cluster", "--jobs" if self.jobs else "--scheduler", "distributed")

    @property
    def on_dask(self) -> bool:
        return bool(self.jobs or self.scheduler)

    @contextmanager
    def started(self, tasks: int, say: Callable[[str], None]) -> Iterator[Runner]:
        """Yields what runs tasks, and gives each one with its result or its error as it ends."""
        if not self.on_dask:
            yield _run_here
            return
        from distributed import Client, LocalCluster
        from distributed.comm import CommClosedError

        with ExitStack() as stack:
            address = self.scheduler or stack.enter_context(
                LocalCluster(
                    n_workers=min(self.jobs, tasks),
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                    memory_limit=0,  # Dask would kill a worker for more than its even share
                    silence_logs=logging.CRITICAL,
                )
            )
            try:
                client = stack.enter_context(Client(address))
            except (OSError, ValueError) as cause:
                raise Error(f"cannot reach a Dask scheduler at {address}: {cause}") from cause
            if not client.nthreads():
                say(f"Waiting for a worker to join {address}")
            try:
                yield lambda tasks: _run_on(client, iter(tasks))
            except (CancelledError, CommClosedError) as cause:
                raise Error(f"lost the scheduler at {address}: a rerun does the rest") from cause


def _run_here(tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
    for task in tasks:
        try:
            yield task, task()
        except Exception as error:  # one input must not end the rest
            yield task, error


def _on_worker(task: Task) -> Any:
    """Dask tells glibc to hand freed memory back at once, and every image would be faulted in."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 32 << 20)
    return task()


def _run_on(client: Any, tasks: Iterator[Task]) -> Iterator[tuple[Task, Any]]:
    """No task waits on a worker, as Dask would blame it too if its neighbour killed that worker."""
    from distributed import wait

    running: dict[Any, Task] = {}
    while True:
        free = max(sum(client.nthreads().values()), 1) - len(running)
        running |= {
            client.submit(_on_worker, task, pure=False): task
            for task in islice(tasks, max(free, 0))
        }
        if not running:
            return
        try:
            done = wait(list(running), timeout=1, return_when="FIRST_COMPLETED").done
        except TimeoutError:
            continue  # workers may have joined
        for future in done:
            yield running.pop(future), future.exception() or future.result()
