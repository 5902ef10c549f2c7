"""What the scripts that train a model have in common."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import cv2
import torch

from rgbd_segmentation.training.loop import Plan


def parsed(parser: ArgumentParser, usual: Plan) -> tuple[Namespace, Plan]:
    """Adds the common options, parses the command line, and seeds PyTorch."""
    parser.description = f"{parser.description} {Plan.__doc__}"
    parser.add_argument("folders", type=Path, nargs="+", help="of labelled or rendered frames")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--start", type=Path, help="a model from this script to go on from")
    parser.add_argument("--plain", type=int, default=1000, help="frames from the plain renderer")
    for name, value in asdict(usual).items():
        parser.add_argument(f"--{name}", type=Path if value is None else type(value), default=value)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.manual_seed(options.seed)
    return options, Plan(**{name: getattr(options, name) for name in asdict(usual)})
