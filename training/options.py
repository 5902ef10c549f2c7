"""What the scripts that train a model have in common."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import cv2
import torch

BATCH = 8


def parsed(parser: ArgumentParser, steps: int) -> Namespace:
    """Adds the common options, parses the command line, and seeds PyTorch."""
    parser.add_argument("folders", type=Path, nargs="+", help="of labelled or rendered frames")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--start", type=Path, help="a format 1 model to go on from")
    parser.add_argument("--checkpoint", type=Path, help="saved as it goes, and resumed from")
    parser.add_argument("--steps", type=int, default=steps, help="for the U-Net")
    parser.add_argument("--plain", type=int, default=300, help="frames from the plain renderer")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.manual_seed(options.seed)
    return options
