import numpy as np
import pytest

from rgbd_segmentation.ros.pace import Pace


def simulate(period, full, cheap, frames=300):
    """The share of frames that are carried, and the longest wait, if none is dropped."""
    pace, free, carried, waits = Pace(), 0, [], []
    for arrival in np.arange(frames) * period:
        pace.arrived(arrival)
        waits.append(max(free - arrival, 0))
        carried.append(hurry := pace.must_hurry(waits[-1]))
        seconds = cheap if hurry else full
        pace.answered(seconds, hurried=hurry, carried=hurry)
        free = arrival + waits[-1] + seconds
    return np.mean(carried), max(waits[100:]), pace.can_catch_up


@pytest.mark.parametrize("full", [5, 20, 32])
def test_a_node_that_keeps_up_carries_nothing(full):
    assert simulate(33, full, 8) == (0, 0, False)


@pytest.mark.parametrize("full", [18, 25, 33, 45])
def test_no_more_is_carried_than_it_takes_to_keep_up(full):
    share, wait, can_catch_up = simulate(17, full, 8)
    least = (full - 17) / (full - 8)
    assert least - 0.03 < share < least + 0.2 and wait < 2 * 17 and can_catch_up


def test_no_frames_queue_behind_hurried_ones_that_are_slow_too():
    assert not simulate(17, 40, 20)[2]
