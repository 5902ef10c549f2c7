"""One network pass, its watershed, and learned merging give regions, objects and planes."""

import numpy as np

from ...core.frame import HALF_VGA, Frame, resize_nearest
from ...core.labels import Partition, commonest
from ...core.perception import Detections, Prompts, Seen
from ...geometry.surfaces import find_planes
from ...models.cues import frame_cues
from ...models.files import load_model
from ...models.network import Network
from ...settings import LearnedSceneSettings
from .detection import candidates, ranked
from .graph import KINDS, OBJECTNESS, SIZE, Graph, Maps
from .merging import Scorer, merged_groups, round_count
from .watershed import superpixels

OBJECT_ROUNDS = round_count(LearnedSceneSettings().detail)


class LearnedScene:
    """A format 1 model knows only regions, and so never `detects`."""

    area = HALF_VGA

    def __init__(self, settings: LearnedSceneSettings, device: str) -> None:
        self._model = load_model("scene", settings.scene_model, device)
        self._rounds = round_count(settings.detail)
        self._merges = scorer(self._model["evidence"])
        self.detects = "traits" in self._model

    def preprocess(self, small: Frame) -> object:
        return small.estimated or (small.derived(frame_cues), small.voids)

    def infer(self, small: Frame, threads: int) -> Maps:
        # Estimated depth is too rough to show a border, and would only invent some.
        return maps_of(
            small.at_depth(1) if small.estimated else small, self._model["cues"], threads
        )

    def decode(self, small: Frame, maps: Maps, prompts: Prompts) -> Seen:
        """The last frame's regions, if the prompts have them, settle close decisions."""
        parts, graph = over_segment(maps)
        previous, regions = prompts.previous, None
        if prompts.regions:
            if previous is not None:
                previous = commonest(parts, resize_nearest(previous, small.shape))
            groups = merged_groups(graph, self._merges, self._rounds, previous)
            regions = Partition(small, parts, groups)
        if not (prompts.detections and self.detects):
            return Seen(regions)
        whole = regions
        if whole is None or self._rounds != OBJECT_ROUNDS:
            whole = Partition(small, parts, merged_groups(graph, self._merges, OBJECT_ROUNDS))
        return Seen(regions, detections=self._detections(whole, graph))

    def _detections(self, whole: Partition, graph: Graph) -> Detections:
        merged = graph.merged(whole.groups)
        links, traits = (scorer(self._model[name]) for name in ("pairs", "traits"))
        focal = 0 if whole.frame.estimated else whole.frame.camera.fx
        objects, scores = ranked(*candidates(merged, links, focal), traits)
        object_of = objects[whole.groups]
        # A superpixel's own evidence and its region's count alike.
        chances = _chances(graph.regions) + _chances(merged.regions)[whole.groups]
        background = (object_of == 0) & (chances[:, 0] < 1)
        planes, plane_of = find_planes(whole, chances[:, 1:] / 2, background)
        return Detections(whole, object_of, scores, plane_of, planes)


def scorer(network: Network) -> Scorer:
    """A small network's one logit for each row."""
    return lambda rows: next(iter(network(rows).values()))[:, 0]


def maps_of(frame: Frame, network: Network, threads: int = 1) -> Maps:
    """The network's pass over a frame at the working size."""
    cues, (height, width) = frame.derived(frame_cues), frame.shape
    outputs = {name: values[0] for name, values in network(cues[None], threads).items()}
    if "objectness" not in outputs:
        outputs["objectness"] = np.full((1, height, width), -20, np.float32)
        coarse = np.zeros((7, -(-height // 4), -(-width // 4)), np.float32)
        outputs["kinds"], outputs["votes"] = coarse[:4], coarse[4:]
    fine = outputs["border"][0], outputs["objectness"][0]
    return Maps(frame, cues, *fine, outputs["embedding"], outputs["kinds"], outputs["votes"])


def over_segment(maps: Maps) -> tuple[np.ndarray, Graph]:
    """Superpixels and their graph."""
    parts = superpixels(maps.border, maps.frame.normals, maps.frame.voids, maps.objectness > 0)
    return parts, Graph.of(parts, maps)


def _chances(sums: np.ndarray) -> np.ndarray:
    return sums[:, OBJECTNESS : KINDS + 4] / sums[:, SIZE, None]
