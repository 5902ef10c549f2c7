import threading
from collections import deque
from functools import partial

import numpy as np
import pytest

from rgbd_segmentation.ros.pace import Pace
from rgbd_segmentation.ros.worker import Worker


def simulate(rate, full, cheap, most_carried=5, frames=600):
    """The shares of frames that are answered and carried, and the longest wait in milliseconds
    while the camera runs."""
    pace, coming, waiting = Pace(), deque(np.arange(frames) / rate), deque()
    now, room, in_a_row, answers = 0, 1, 0, []
    while coming or waiting:
        now = now if waiting else max(now, coming[0])
        while coming and coming[0] <= now:
            pace.arrived(coming[0])
            waiting = deque(
                [*waiting, coming.popleft()] if len(waiting) < room else [coming.popleft()]
            )
        room, arrival = pace.room, waiting.popleft()
        hurry = pace.must_hurry(now - arrival)
        in_a_row = in_a_row + 1 if hurry and in_a_row < most_carried else 0
        if arrival >= 100 / rate:
            answers.append((in_a_row > 0, 1000 * (now - arrival) if coming else 0))
        seconds = (cheap if in_a_row else full) / 1000
        pace.answered(seconds, hurried=hurry, carried=in_a_row > 0)
        now += seconds
    carried, waits = np.transpose(answers)
    return len(answers) / (frames - 100), carried.mean(), waits.max()


@pytest.mark.parametrize("full", [5, 20, 32])
def test_a_node_that_keeps_up_carries_nothing(full):
    assert simulate(30, full, 8) == (1, 0, 0)


@pytest.mark.parametrize(
    ("rate", "full"), [(30, 45), (30, 70), (30, 100), (60, 18), (60, 25), (60, 33), (60, 55)]
)
def test_every_frame_is_answered_and_no_more_are_carried_than_that_takes(rate, full):
    answered, carried, wait = simulate(rate, full, 8)
    least = (full - 1000 / rate) / (full - 8)
    assert answered == 1 and least - 0.03 < carried < least + 0.2 and wait < full


@pytest.mark.parametrize(
    ("full", "cheap", "most_carried", "longest"),
    [(45, 20, 5, 17), (45, 10, 1, 67), (400, 10, 5, 117)],
)
def test_the_wait_is_bounded_when_carrying_is_not_enough(full, cheap, most_carried, longest):
    answered, _, wait = simulate(60, full, cheap, most_carried)
    assert answered < 1 and wait < longest


def test_an_overflow_leaves_one_gap():
    worker, busy, ended, done = Worker(pytest.fail), threading.Event(), threading.Event(), []
    worker.room = 3
    worker.send(busy.wait)
    for number in range(4):
        worker.offer(partial(done.append, number))
    worker.offer(ended.set)
    busy.set()
    assert ended.wait(30) and done == [3] and worker.dropped == 3
