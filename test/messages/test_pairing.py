import numpy as np
import pytest

from rgbd_segmentation.messages.pairing import COLOR, DEPTH, Pairer


def paired(events, gap=20):
    pairer = Pairer(gap)
    return [pairer.add(side, time, time) for side, time in events]


def test_a_pair_goes_out_as_soon_as_both_halves_are_in():
    events = [(COLOR, 0), (DEPTH, 5), (DEPTH, 30), (DEPTH, 63), (COLOR, 60), (COLOR, 99)]
    assert paired(events) == [None, (0, 5), None, None, (60, 63), None]


def test_the_gap_is_inclusive():
    assert paired([(COLOR, 0), (DEPTH, 20)])[1] == (0, 20)
    assert paired([(COLOR, 0), (DEPTH, 21)])[1] is None


def test_a_full_queue_does_not_block_the_next_lap():
    events = [(COLOR, 1000 + 30 * n) for n in range(20)] + [(COLOR, 0), (DEPTH, 1)]
    assert paired(events)[-1] == (0, 1)


@pytest.mark.parametrize("seed", range(20))
def test_pairs_are_close_in_order_and_use_no_image_twice(seed):
    rng = np.random.default_rng(seed)
    events = [(side, 33 * n + rng.integers(15)) for n in range(100) for side in (COLOR, DEPTH)]
    lag = rng.integers(-100, 100)
    arrived = sorted((e for e in events if rng.random() < 0.9), key=lambda e: e[1] + lag * e[0])
    pairs = np.array([pair for pair in paired(arrived) if pair])
    assert len(pairs) > 65
    assert (abs(np.diff(pairs, axis=1)) <= 20).all()
    assert (np.diff(pairs, axis=0) > 0).all()
