from pathlib import Path

import pytest

from support import bags
from support.launching import included, launch


def run(name, **arguments):
    """The launch's status, and those of its processes."""
    statuses = []
    note = launch.event_handlers.OnProcessExit(
        on_exit=lambda end, _: statuses.append(end.returncode)
    )
    service = launch.LaunchService()
    service.include_launch_description(
        launch.LaunchDescription(
            [launch.actions.RegisterEventHandler(note), included(name, **arguments)]
        )
    )
    return service.run(), statuses


@pytest.fixture
def bag(tmp_path):
    return bags.write_bag(tmp_path / "bag", bags.camera_records())


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_replay_ends_with_its_bag(bag, preset):
    assert run("replay.launch.py", bag=bag, preset=preset) == (0, [0, 0])


def test_a_replay_fails_with_its_player_or_its_node(bag):
    assert run("replay.launch.py", bag="nope")[0] == 1
    assert run("replay.launch.py", bag=bag, calibration="nope.yaml")[0] == 1


@pytest.mark.parametrize("wrong", [{"params_file": "nope"}, {"max_depth": "far"}, {"camera": "no"}])
def test_a_bad_argument_starts_nothing(wrong):
    assert run("segmentation.launch.py", **wrong) == (1, [])
    log = Path(launch.logging.launch_config.log_dir, "launch.log").read_text()
    assert f"{next(iter(wrong))} must be" in log


def test_a_launch_fails_with_its_only_node():
    assert run("segmentation.launch.py", camera="kinect_v1", ignore_mask="nope.png") == (1, [1])
