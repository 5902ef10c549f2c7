"""A bag through replay.launch.py, paired by near and by equal stamps."""

import tempfile
import unittest
from pathlib import Path

import pytest

from rgbd_segmentation.messages.wire import stamp_of
from support import bags
from support import messages as m
from support.frames import covering, f_score, room
from support.launching import LaunchCase, included, launch, launch_testing, pixels

FRAMES = 12


@pytest.mark.launch_test
@launch_testing.parametrize("sync, lag", [("auto", 12_000_000), ("exact", 0)])
def generate_test_description(sync, lag):
    folder = tempfile.TemporaryDirectory()
    bag = bags.write_bag(Path(folder.name, "my bag"), bags.camera_records(FRAMES, depth_lag=lag))
    replay = included("replay.launch.py", bag=bag, sync=sync, loop=True)
    ready = launch_testing.actions.ReadyToTest()
    return launch.LaunchDescription([replay, ready]), {"folder": folder}


class TestReplay(LaunchCase):
    def test_stamps_labels_and_mask(self, proc_output, sync):
        peer = self.peer("/")
        peer.listen("labels", "object/mask")
        last = m.START + (FRAMES - 1) * bags.PERIOD
        peer.until(lambda: min(len(peer.heard[n]) for n in ("labels", "object/mask")) > 2 * FRAMES)
        proc_output.assertWaitFor(f"sync: {sync.replace('auto', 'approximate')}")
        stamps = [stamp_of(message) for message in peer.heard["labels"]]
        assert len(set(stamps)) > FRAMES / 2
        assert set(stamps) <= set(range(m.START, last + 1, bags.PERIOD))
        for message in peer.heard["labels"]:
            assert message.header.frame_id == m.FRAME
            assert covering(pixels(message, "mono16"), room().labels) > 0.85
        for message in peer.heard["object/mask"]:
            assert f_score(pixels(message, "mono8"), room().mask) > 0.95


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_both_processes_end_well(self, proc_info, folder):
        folder.cleanup()
        launch_testing.asserts.assertExitCodes(proc_info)
