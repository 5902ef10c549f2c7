"""The default scene method: a learned border map, its watershed, and learned merging."""

import numpy as np

from ..core.frame import HALF_VGA, Frame, resize_nearest
from ..models.files import load_model
from ..networks.unet import Weights, frame_map, pixel_logits, run_unet
from ..settings import Settings
from .graph import Graph
from .merging import merge_rounds, round_count
from .regions import Partition, commonest
from .watershed import superpixels


def partition(frame: Frame, settings: Settings, earlier: np.ndarray | None = None) -> Partition:
    """`earlier` is the previous frame's ids, moved to this one. It settles close decisions."""
    small, weights = frame.at_area(HALF_VGA), load_model("scene", settings.scene_model)
    # Estimated depth is too rough to show a border, and would only invent some.
    parts, graph = over_segment(
        small.at_depth(1) if small.estimated else small, weights, settings.threads
    )
    groups = np.arange(len(graph.regions))
    habits = None if earlier is None else commonest(parts, resize_nearest(earlier, small.shape))
    for step in merge_rounds(graph, weights, round_count(settings.detail), habits):
        groups = step.region_of[groups]
    return Partition(small, parts, groups)


def over_segment(frame: Frame, weights: Weights, threads: int = 1) -> tuple[np.ndarray, Graph]:
    """Superpixels and their graph, for a frame at the working size."""
    cues = frame_map(frame)
    output = run_unet(weights, cues, threads=threads)
    parts = superpixels(pixel_logits(output), frame.normals, frame.voids)
    return parts, Graph.of(frame, parts, cues, output)
