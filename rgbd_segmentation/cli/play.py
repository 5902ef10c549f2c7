"""`rgbd-segmentation play`."""

from argparse import Namespace

from ..core.process import stop_on_signals
from ..io.recording import Recording
from ..jobs.reports import Report
from ..ros.runtime import ros_node


def play(options: Namespace) -> Report:
    stop = stop_on_signals()
    arguments = ["play", "--ros-args", *options.ros_args]
    with Recording(options.input) as recording, ros_node("bag_player", arguments) as node:
        from ..ros.player import Player

        player = Player(node, recording, stop, clock=options.clock)
        player.wait_for_subscribers(patience=None if options.wait else 1.0)
        player.play(options.rate)
        while options.loop and not stop.is_set():
            player.play(options.rate)
        player.flush()
    return Report(damage=recording.damage)
