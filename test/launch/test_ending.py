import pytest

from support import bags
from support.launching import included, launch


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_replay_ends_with_its_bag(tmp_path, preset):
    bag, statuses = bags.write_bag(tmp_path / "bag", bags.camera_records()), []
    note = launch.event_handlers.OnProcessExit(
        on_exit=lambda end, _: statuses.append(end.returncode)
    )
    service = launch.LaunchService()
    service.include_launch_description(
        launch.LaunchDescription(
            [
                launch.actions.RegisterEventHandler(note),
                included("replay.launch.py", bag=bag, preset=preset),
            ]
        )
    )
    assert (service.run(), statuses) == (0, [0, 0])
