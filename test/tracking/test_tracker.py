"""The tracker alone, on made-up answers."""

import cv2
import numpy as np
import pytest

from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.labels import Partition
from rgbd_segmentation.core.perception import Seen
from rgbd_segmentation.tracking.choice import Choice
from rgbd_segmentation.tracking.tracker import Tracker

SHAPE = (120, 160)
TEXTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (15, 30, 3), np.uint8), (240, 120))
COLUMNS = np.tile(np.arange(160, dtype=np.int32), (120, 1))


def panned(pixels):
    return Frame.of(TEXTURE[:, pixels : pixels + 160], np.ones(SHAPE, np.float32), None)


def ids(tracker, frame, parts):
    tracker.predict(frame, thing=False)
    parts = (parts - parts.min()).astype(np.int32)
    seen = Seen(Partition(frame, parts, np.arange(parts.max() + 1)))
    return tracker.update(frame, seen).ids[parts]


def test_ids_move_with_the_image():
    tracker = Tracker()
    first, *_, last = (ids(tracker, panned(x), (COLUMNS + x) // 8) for x in (0, 6, 12))
    assert (last[:, 20:120] == first[:, 32:132]).all()


def test_the_expected_mask_moves_with_the_image():
    tracker, mask = Tracker(), np.zeros(SHAPE, bool)
    mask[40:80, 60:100] = True
    tracker.predict(panned(0))
    tracker.update(panned(0), Seen(mask=mask))
    expected = tracker.predict(panned(6)).object.mask > 0.5
    assert np.mean(expected[np.roll(mask, -6, axis=1)]) > 0.95


def test_a_surface_that_splits_and_joins_keeps_its_id():
    tracker = Tracker()
    cuts = [COLUMNS * 0] * 3 + [COLUMNS > 85, COLUMNS > 30, COLUMNS * 0]
    assert [ids(tracker, panned(0), 1 * cut) for cut in cuts][-1].max() == 1


@pytest.mark.parametrize(("later", "kept"), [((190, 40, 35), True), ((30, 30, 200), False)])
def test_a_thing_of_another_colour_is_not_the_chosen_object(later, kept):
    tracker, mask = Tracker(), np.zeros(SHAPE, bool)
    mask[40:80, 60:100] = True
    tracker.follower.choose(Choice(point=(80, 60)))
    for paint in ((200, 30, 30), later):
        color = np.where(mask[..., None], paint, TEXTURE[:, :160]).astype(np.uint8)
        frame = Frame.of(color, np.where(mask, 1, 2).astype(np.float32), None)
        assert tracker.predict(frame).object
        tracked = tracker.update(frame, Seen(mask=mask))
    assert (tracked.mask is not None, tracked.retry) == (kept, None)
