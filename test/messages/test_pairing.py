import numpy as np
import pytest

from rgbd_segmentation.messages.pairing import COLOR, DEPTH, Pairer, pair_by_time

MS, SECOND = 10**6, 10**9
GAP = 20 * MS


def frames(rate, count=40, offset=0, lost=(), start=0):
    """{frame number: time} of one stream."""
    return {n: start + round(n * SECOND / rate) + offset for n in range(count) if n not in lost}


def arrivals(color, depth, depth_delay=0):
    """(side, time, frame number), in the order in which they arrive."""
    images = [(side, at, n) for side, own in enumerate((color, depth)) for n, at in own.items()]
    return sorted(images, key=lambda image: image[1] + depth_delay * image[0])


def paired(images, pairer=None):
    pairer = pairer or Pairer(GAP)
    return [pair for image in images for pair in pairer.add(*image)] + pairer.flush()


def true_pairs(color, depth):
    return [(n, n) for n in color if n in depth]


def test_equal_stamps_pair_at_once_from_the_first_frame():
    pairer = Pairer(GAP)
    for n, time in frames(60, 3).items():
        assert pairer.add(DEPTH, time, f"depth {n}") == []
        assert pairer.add(COLOR, time, f"colour {n}") == [(f"colour {n}", f"depth {n}")]


def test_a_small_offset_adds_no_wait_once_the_period_is_known():
    pairer, images = Pairer(GAP), arrivals(frames(30, 8), frames(30, 8, 5 * MS))
    assert [pairer.add(*image) for image in images][-4:] == [[], [(6, 6)], [], [(7, 7)]]


def test_a_lone_pair_waits_for_a_flush():
    pairer = Pairer(GAP)
    assert pairer.add(COLOR, 0, "colour") == pairer.add(DEPTH, 5 * MS, "depth") == []
    assert pairer.undecided
    assert pairer.flush() == [("colour", "depth")]
    assert not pairer.undecided


@pytest.mark.parametrize(("rate", "offset"), [(60, 0), (30, 14 * MS), (30, -14 * MS), (90, 3 * MS)])
@pytest.mark.parametrize("side", [COLOR, DEPTH])
@pytest.mark.parametrize("lost", [0, 1, 2, 20, 39])
def test_one_lost_image_costs_one_frame(rate, offset, side, lost):
    streams = [frames(rate), frames(rate, offset=offset)]
    del streams[side][lost]
    assert paired(arrivals(*streams)) == true_pairs(*streams)


@pytest.mark.parametrize("seed", range(150))
def test_no_false_pair_and_no_true_one_missed(seed):
    rng = np.random.default_rng(seed)
    rate = rng.uniform(5, 90)
    period, loss = SECOND / rate, rng.uniform(0, 0.3)
    offset = rng.uniform(-1, 1) * min(0.35 * period, 0.7 * GAP) * rng.integers(2)
    jitter = min(0.04 * period, 0.1 * GAP) * rng.integers(2)
    color, depth = (
        {
            n: round(time + shift + jitter * rng.uniform(-1, 1))
            for n, time in frames(rate, 100).items()
            if rng.random() > loss
        }
        for shift in (0, offset)
    )
    images = arrivals(color, depth, rng.uniform(-1, 1) * SECOND * rng.integers(2))
    assert paired(images, Pairer(GAP, 1500 * MS)) == true_pairs(color, depth)
    numbers = list(color), list(depth)
    indices = pair_by_time(list(color.values()), list(depth.values()), GAP)
    assert [(numbers[0][c], numbers[1][d]) for c, d in indices] == true_pairs(color, depth)


def test_free_running_streams_pair_with_the_nearest():
    color, depth = frames(30, 300), frames(29.5, 295, 3 * MS)
    pairs = paired(arrivals(color, depth))
    assert len(pairs) > 285
    assert all(c == min(color, key=lambda n: abs(color[n] - depth[d])) for c, d in pairs)


def test_the_faster_stream_sets_the_period():
    color, depth = frames(30, 10), frames(90, 30, lost=[15])
    assert paired(arrivals(color, depth)) == [(n, 3 * n) for n in range(10) if n != 5]


def test_the_rate_may_change():
    color = frames(15, 20) | {n + 20: at for n, at in frames(60, 20, start=2 * SECOND).items()}
    depth = dict(color)
    del color[21], color[30], depth[31]
    assert paired(arrivals(color, depth)) == true_pairs(color, depth)


def test_max_gap_is_a_further_cap():
    assert pair_by_time([0, SECOND], [GAP, SECOND + GAP + 1], GAP) == [(0, 0)]
    assert pair_by_time([0, SECOND], [1, SECOND], 0) == [(1, 1)]


def test_lists_may_be_unsorted_empty_or_hold_one_time():
    assert pair_by_time([2 * SECOND, 0, SECOND], [0, 2 * SECOND], GAP) == [(1, 0), (0, 1)]
    assert pair_by_time([], [0], GAP) == pair_by_time([0], [], GAP) == []
    assert pair_by_time([7, 7], [7, 7], GAP) == [(0, 0), (1, 1)]


@pytest.mark.parametrize("count", [1, 3, 40])
@pytest.mark.parametrize("offset", [0, 14 * MS])
def test_each_lap_of_a_loop_pairs(count, offset):
    lap = arrivals(frames(30, count), frames(30, count, offset))
    assert paired(3 * lap) == 3 * [(n, n) for n in range(count)]


def test_a_full_queue_does_not_block_the_next_lap():
    stale = arrivals(frames(30, 100, start=SECOND), {})
    assert paired([*stale, (COLOR, 0, 0), (DEPTH, 1, 0)]) == [(0, 0)]


def test_large_images_are_thinned_and_late_depth_still_pairs():
    pairer, held, answered = Pairer(GAP, 1500 * MS, max_bytes=500), set(), []

    class Image:
        def __init__(self, n):
            self.n = n
            held.add(id(self))

        def __del__(self):
            held.remove(id(self))

    for side, time, n in arrivals(frames(30, 150), frames(30, 150), SECOND):
        answered += [(c.n, d.n) for c, d in pairer.add(side, time, Image(n), size=100)]
        assert len(held) <= 10
    assert all(c == d for c, d in answered)
    assert len(answered) >= 20 and answered[-1][0] > 120


def test_the_true_stamps_of_a_kinect(data):
    lines = (data / "sequences" / "desk" / "stamps.txt").read_text().splitlines()
    stamps = np.array([line.split()[-2:] for line in lines if line[0] != "#"], float)
    color, depth = (stamps * 1e6).round().astype(np.int64).T * 1000
    assert pair_by_time(color.tolist(), depth.tolist(), GAP) == [(n, n) for n in range(60)]
