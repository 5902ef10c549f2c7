"""A learned border map, its watershed, and learned merging."""

import numpy as np

from ...core.frame import HALF_VGA, Frame, resize_nearest
from ...core.labels import Partition, commonest
from ...models.cues import frame_cues, sigmoid
from ...models.files import load_model
from ...models.network import Network
from ...settings import LearnedSceneSettings
from .graph import Graph
from .merging import merge_rounds, round_count
from .watershed import superpixels


class LearnedScene:
    area = HALF_VGA

    def __init__(self, settings: LearnedSceneSettings, device: str) -> None:
        self._model = load_model("scene", settings.scene_model, device)
        self._rounds = round_count(settings.detail)

    def __call__(self, small: Frame, previous: np.ndarray | None, threads: int) -> Partition:
        """`previous` is the last frame's regions, moved to this one. It settles close decisions."""
        # Estimated depth is too rough to show a border, and would only invent some.
        seen = small.at_depth(1) if small.estimated else small
        parts, graph = over_segment(seen, self._model["cues"], threads)
        groups = np.arange(len(graph.regions))
        if previous is not None:
            previous = commonest(parts, resize_nearest(previous, small.shape))
        for step in merge_rounds(graph, self._score, self._rounds, previous):
            groups = step.region_of[groups]
        return Partition(small, parts, groups)

    def _score(self, evidence: np.ndarray) -> np.ndarray:
        return self._model["evidence"](evidence)["merge"][:, 0]


def over_segment(frame: Frame, network: Network, threads: int = 1) -> tuple[np.ndarray, Graph]:
    """Superpixels and their graph, for a frame at the working size."""
    cues = frame_cues(frame)
    outputs = network(cues[None], threads)
    logits = outputs["border"][0, 0]
    parts = superpixels(logits, frame.normals, frame.voids)
    return parts, Graph.of(frame, parts, cues, sigmoid(logits), outputs["embedding"][0])
