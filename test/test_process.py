import sys

import pytest

from support.commands import background

# A timer stands in for the user, and hits the wait at a different instruction each time.
INTERRUPTED = """
import signal
from rgbd_segmentation.core.process import stop_on_signals
for _ in range({rounds}):
    stop = stop_on_signals()
    signal.signal(signal.SIGALRM, signal.getsignal(signal.SIGINT))
    signal.setitimer(signal.ITIMER_REAL, {delay})
    while not stop.wait({seconds}):
        pass
    signal.raise_signal(signal.SIGTERM)
    assert stop.is_set() and stop.wait(3600)
"""


@pytest.mark.parametrize(("rounds", "delay", "seconds"), [(3000, 2e-4, 1e-9), (1, 0.5, 3600)])
def test_a_signal_ends_a_wait_whenever_it_comes(rounds, delay, seconds):
    code = INTERRUPTED.format(rounds=rounds, delay=delay, seconds=seconds)
    with background([sys.executable, "-c", code]) as process:
        assert process.wait(60) == 0
