"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
import difflib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import __version__
from ..settings import DEFAULTS, METHOD, RULES, STREAM

_DESCRIPTION = "Scene segmentation and object extraction for RGB-D cameras."
_STATUSES = (
    "Exit status: 0 done, 1 failed, 2 bad usage, 3 done but for damaged input, 130 interrupted."
)
SAM = "facebook/sam2.1-hiera-tiny"
_OF_METHODS = [name for name, rule in RULES.items() if rule.scope == METHOD]
_OF_STREAMS = [name for name, rule in RULES.items() if rule.scope == STREAM]
_OF_FILES = ["calibration", "lens", "max_pair_gap"]


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "rgbd-segmentation", description=_DESCRIPTION, epilog=_STATUSES
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, declare in _COMMANDS.items():
        text = declare.__doc__
        declare(
            commands.add_parser(
                name, help=text, description=text, epilog=_STATUSES, allow_abbrev=False
            )
        )
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        command = commands.choices[options.command]
        word = next((word for word in unknown if word.startswith("-")), unknown[0]).split("=")[0]
        close = difflib.get_close_matches(word, re.findall(r"--[\w-]+", command.format_help()), 1)
        command.exit(
            2,
            f"{command.prog}: unknown argument {word}"
            + "".join(f": did you mean {c}?" for c in close)
            + "\n",
        )
    return options


def _demo(parser: argparse.ArgumentParser) -> None:
    """Play a rendered room, or your bag, through the node and save pictures."""
    parser.add_argument("--bag", type=_path, help="a recording to use in place of the rendered one")
    parser.add_argument("-o", "--output", type=_path, default=Path("demo_output"), metavar="FOLDER")
    _add_topics(parser)
    _add_settings(parser, _OF_METHODS + _OF_STREAMS)


def _images(parser: argparse.ArgumentParser) -> None:
    """Process one pair of image files, or a folder of them."""
    parser.add_argument("input", type=_path, help="a colour image, or a folder of frames")
    parser.add_argument("depth", type=_path, nargs="?", help="the colour image's depth image")
    parser.add_argument("-o", "--output", type=_path, required=True, metavar="FOLDER")
    parser.add_argument("--sequence", action="store_true", help="track from each frame to the next")
    _add_overwrite(parser)
    _add_choice(parser)
    _add_settings(parser, _OF_METHODS + _OF_FILES)


def _bag(parser: argparse.ArgumentParser) -> None:
    """Process every pair of a ROS 1 or ROS 2 recording into a new bag. Needs no ROS."""
    parser.add_argument("input", type=_path, help="a bag folder, or a .mcap, .db3 or .bag file")
    parser.add_argument("output", type=_path, help="a bag folder, or a single .mcap file")
    parser.add_argument(
        "--png", type=_path, metavar="FOLDER", help="also save each frame's pictures"
    )
    parser.add_argument(
        "--video", type=_path, metavar="FILE", help="also save an overlay video (.mp4)"
    )
    _add_overwrite(parser)
    _add_bag_options(parser)


def _batch(parser: argparse.ArgumentParser) -> None:
    """Run `bag` on many recordings. A rerun redoes only what is missing or has changed."""
    _add_many(parser, "bags, or folders that hold them")
    parser.add_argument("--png", action="store_true", help="also save each frame's pictures")
    parser.add_argument("--video", action="store_true", help="also save overlay videos")
    _add_bag_options(parser)


def _dataset(parser: argparse.ArgumentParser) -> None:
    """Label the objects in bags and folders of frames, as a data set in COCO's format."""
    _add_many(parser, "bags, folders of frames, or folders that hold them")
    parser.add_argument("--yolo", action="store_true", help="also write YOLO segmentation labels")
    parser.add_argument(
        "--refine", action="store_true", help="sharpen masks with SAM 2.1; needs the extra [refine]"
    )
    parser.add_argument(
        "--refine-model",
        default="",
        metavar="NAME",
        help=f"the name or folder of another model than {SAM}; implies --refine",
    )
    parser.add_argument(
        "--min-change",
        type=_share,
        default=0.0002,
        metavar="SHARE",
        help="skip a frame unless this share of it differs from the last one kept; "
        "0 keeps all (default: %(default)s)",
    )
    parser.add_argument(
        "--sequence",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="track objects from each frame to the next (default: yes)",
    )
    _add_topics(parser)
    _add_settings(parser, _OF_METHODS + _OF_STREAMS)


def _play(parser: argparse.ArgumentParser) -> None:
    """Replay a bag over ROS 2, where rosbag2 is absent."""
    parser.add_argument("input", type=_path)
    parser.add_argument("--rate", type=_positive, default=1.0, help="times the recorded speed")
    parser.add_argument("--loop", action="store_true")
    parser.add_argument("--clock", action="store_true", help="publish /clock, for use_sim_time")
    parser.add_argument("--wait", action="store_true", help="start once an image has a subscriber")
    parser.add_argument(
        "--ros-args", nargs=argparse.REMAINDER, default=[], help="remappings and such"
    )


def _evaluate(parser: argparse.ArgumentParser) -> None:
    """Score the methods on frames with true labels or masks."""
    parser.add_argument(
        "input", type=_path, help="a folder of frames with <id>_labels or <id>_mask"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with each frame's scores")
    parser.add_argument(
        "--objects",
        action=argparse.BooleanOptionalAction,
        help="score a list of objects, with label 1 as background (default: if it covers most)",
    )
    parser.add_argument(
        "--sheet", type=_path, metavar="FILE", help="save a PNG of the worst frames"
    )
    _add_overwrite(parser)
    _add_settings(parser, _OF_METHODS + _OF_FILES)


def _train(parser: argparse.ArgumentParser) -> None:
    """Tune the scene model to your own data sets. A stopped run goes on where it was."""
    parser.add_argument(
        "inputs", type=_path, nargs="+", metavar="DATASET", help="its folder, or a COCO file in it"
    )
    parser.add_argument("-o", "--output", type=_path, required=True, metavar="MODEL")
    parser.add_argument("--minutes", type=_positive, default=15, help="(default: %(default)s)")
    _add_overwrite(parser)
    _add_settings(parser, ["scene_model"])


def _train_depth(parser: argparse.ArgumentParser) -> None:
    """Train the single-image depth model on your own bag or frames."""
    parser.add_argument("input", type=_path, help="a bag, or a folder of frames")
    parser.add_argument("output", type=_path, help="the model file to write")
    _add_overwrite(parser)
    _add_topics(parser)
    _add_settings(parser, ["depth_scale", *_OF_STREAMS])


_COMMANDS = {
    "demo": _demo,
    "images": _images,
    "bag": _bag,
    "batch": _batch,
    "dataset": _dataset,
    "play": _play,
    "evaluate": _evaluate,
    "train": _train,
    "train-depth": _train_depth,
}


def _add_many(parser: argparse.ArgumentParser, inputs: str) -> None:
    parser.add_argument("inputs", type=_path, nargs="+", metavar="INPUT", help=inputs)
    parser.add_argument("-o", "--output", type=_path, required=True, metavar="FOLDER")
    parser.add_argument("--overwrite", action="store_true", help="also redo what is up to date")
    group = parser.add_argument_group("workers, which need the extra [cluster]")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--jobs", type=_count, default=0, metavar="N", help="processes to start")
    either.add_argument("--scheduler", default="", metavar="ADDRESS", help="a Dask scheduler")


def _add_bag_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--outputs",
        nargs="+",
        default=["labels", "object/mask", "object/state", "object/pose", "object/box"],
        metavar="NAME",
        help="the node's outputs to write, or 'all' (default: %(default)s)",
    )
    _add_choice(parser)
    _add_topics(parser)
    _add_settings(parser, _OF_METHODS + _OF_STREAMS)


def _add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="replace this command's own earlier output"
    )


def _add_choice(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("which object").add_mutually_exclusive_group()
    group.add_argument("--box", type=float, nargs=4, metavar=("X", "Y", "WIDTH", "HEIGHT"))
    group.add_argument("--point", type=float, nargs=2, metavar=("X", "Y"))


def _add_topics(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("topics, which are found unless that is ambiguous")
    for name in ("color", "depth", "info", "depth-info"):
        group.add_argument(f"--{name}-topic", default="", metavar="TOPIC")
    group.add_argument(
        "--camera", metavar="NAME", help="use a driver's settings, as the launch file does"
    )


def _add_settings(parser: argparse.ArgumentParser, names: list[str]) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument(
        "--params", type=_path, metavar="FILE", help="a parameter file; options win over it"
    )
    for name in names:
        rule, default = RULES[name], DEFAULTS[name]
        form: dict[str, Any] = {
            "choices": rule.choices or None,
            "metavar": None if rule.choices else "TEXT",
        }
        if isinstance(default, bool):
            form = {"action": argparse.BooleanOptionalAction}
        elif name == "robot_frames":
            form = {"nargs": "+", "metavar": "FRAME"}
        elif name == "workspace":
            form = {"type": float, "nargs": 6, "metavar": ("X0", "Y0", "Z0", "X1", "Y1", "Z1")}
        elif isinstance(default, tuple):
            form = {"type": float, "nargs": 3, "metavar": ("X", "Y", "Z")}
        elif rule.limits:
            form = {"type": float, "metavar": "N"}
        text = rule.meaning + (f" (default: {default})" if default not in ("", ()) else "")
        group.add_argument(
            f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, help=text, **form
        )


def _path(text: str) -> Path:
    """A shell leaves `~` as it is in `--png=~/pictures`, and in `~name` if that is no user."""
    path = os.path.expanduser(text)
    if not path:
        raise argparse.ArgumentTypeError("the path is empty")
    if path.startswith("~") and not os.path.exists(path.split("/")[0]):
        raise argparse.ArgumentTypeError(
            f"{text} names the home of an unknown user: write ~/{text[1:]} or ./{text}"
        )
    return Path(path).absolute() if str(Path(path)).startswith("~") else Path(path)


def _positive(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
    return float(text)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text}")
    return int(text)


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"must be from 0 to 1, not {text}")
    return float(text)
