"""Perceiving: the stages of a preset, run on one frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np

from .core.frame import VGA, Frame
from .core.parallel import both, timed
from .core.perception import Detections, Prompts, Saliency, Seen
from .core.prompts import Prompt
from .core.upsampling import upsample_labels
from .errors import SettingError
from .models.network import provider_of
from .objects.learned.method import LearnedObject
from .objects.limits import ruled_out
from .objects.prominence import single_object
from .scene.learned.method import LearnedScene
from .settings import (
    LearnedSceneSettings,
    LimitSettings,
    ObjectSettings,
    PaperSceneSettings,
    Settings,
)


class SceneStage(Protocol):
    """Splits a frame of about `area` pixels. One that `detects` gives objects and planes too.

    `infer` may use both cores. `decode` takes its answer, and leaves one to the object stage.
    """

    area: int
    detects: bool

    def preprocess(self, small: Frame) -> object: ...

    def infer(self, small: Frame, threads: int) -> Any: ...

    def decode(self, small: Frame, maps: Any, prompts: Prompts) -> Seen: ...


class ObjectStage(Protocol):
    """Gives the mask of one object, outside `excluded`, in a frame of 640x480 or less."""

    def __call__(
        self,
        frame: Frame,
        prompt: Prompt,
        excluded: np.ndarray,
        saliency: Saliency | None,
        threads: int,
    ) -> Seen: ...


def _learned_scene(settings: Settings) -> SceneStage:
    return LearnedScene(settings.group(LearnedSceneSettings), settings.device)


def _learned_object(settings: Settings) -> ObjectStage:
    own, trusted = settings.group(ObjectSettings), bool(settings.depth_model)
    return LearnedObject(own, settings.device, trust_estimates=trusted)


def _paper_scene(settings: Settings) -> SceneStage:
    from .scene.paper.method import PaperScene  # scikit-learn takes half a second to import

    return PaperScene(settings.group(PaperSceneSettings))


def _paper_object(settings: Settings) -> ObjectStage:
    if not find_spec("maxflow"):
        raise SettingError("preset 'paper' finds objects with PyMaxflow: pip install PyMaxflow")
    from .objects.paper.method import PaperObject  # PyMaxflow is under the GPL

    return PaperObject(settings.group(ObjectSettings))


_PRESETS = {"default": (_learned_scene, _learned_object), "paper": (_paper_scene, _paper_object)}


class Segmenter:
    """Owns the models of the stages that the `mode` names, and keeps nothing between frames."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._limits = settings, settings.group(LimitSettings)
        provider_of(settings.device)  # an absent device is an error, even where no network runs
        scene, thing = _PRESETS[settings.preset]
        self._scene = None if settings.mode == "object" else scene(settings)
        self._object = None if settings.mode == "scene" else thing(settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return Segmenter, (self._settings,)

    def preprocess(self, frame: Frame) -> object:
        """Derives what the scene stage needs, which can be done before there are any prompts."""
        return self._scene and self._scene.preprocess(frame.at_area(self._scene.area))

    @property
    def detects_anyway(self) -> bool:
        """Whether objects and planes come from the pass that gives the regions."""
        return self._scene is not None and self._scene.detects

    @cached_property
    def _detector(self) -> SceneStage:
        own = self._settings.group(LearnedSceneSettings)
        detector = LearnedScene(own, self._settings.device)
        return (
            detector
            if detector.detects
            else LearnedScene(LearnedSceneSettings(), self._settings.device)
        )

    def __call__(self, frame: Frame, prompts: Prompts, known: Detections | None = None) -> Seen:
        """`known` is what an earlier call found in the same frame."""
        threads, seconds, prompt = self._settings.threads, dict[str, float](), prompts.object
        with timed(seconds, "scene"):
            steps = self._scene_steps(frame, prompts)

        def scene() -> list[Seen]:
            with timed(seconds, "scene"):
                return [step() for step in steps]

        def thing() -> Seen:
            if prompt is None:
                return Seen()
            with timed(seconds, "object"):
                return self._mask(frame, prompt, prompts.saliency, 1 if steps else threads)

        answers, seen = both(scene, thing, threads if steps and prompt is not None else 1)
        regions, found = (answers[0].regions, answers[-1].detections) if answers else (None, None)
        if found and (excluded := ruled_out(found.partition.frame, self._limits)).any():
            found = found.without(excluded)
        if found and (robot := found.partition.frame.ignored) is not None:
            found = found.without_planes(robot)
        if seen.doubtful and seen.mask is not None:
            with timed(seconds, "object"):
                objects = known or found or self(frame, Prompts(detections=True)).detections
                assert objects is not None
                excluded = ruled_out(frame, self._limits)
                seen = replace(seen, mask=single_object(frame, seen.mask, objects, excluded))
        return replace(seen, regions=regions, detections=found, seconds=seconds)

    def _scene_steps(self, frame: Frame, prompts: Prompts) -> list[Callable[[], Seen]]:
        """Runs the networks, and returns their decoding. The first step gives the regions."""
        stages = [(self._scene, prompts)] if self._scene and prompts.regions else []
        if prompts.detections and not (stages and self.detects_anyway):
            stages.append((self._detector, Prompts(detections=True)))
        steps: list[Callable[[], Seen]] = []
        for stage, asked in stages:
            small = frame.at_area(stage.area)
            steps.append(
                partial(stage.decode, small, stage.infer(small, self._settings.threads), asked)
            )
        return steps

    def _mask(self, frame: Frame, prompt: Prompt, saliency: Saliency | None, threads: int) -> Seen:
        """The stage works at 640x480 or less. A larger image's own edges guide the rest."""
        assert self._object is not None
        working = frame.at_most(VGA)
        down, across = np.divide(working.shape, frame.shape)
        prompt, excluded = prompt.moved(0, 0, across, down), ruled_out(working, self._limits)
        seen = self._object(working, prompt, excluded, saliency, threads)
        mask = np.asarray(seen.mask)
        if working is not frame:
            parts = mask.astype(np.int32)
            mask = upsample_labels(parts, np.arange(2), working.color, frame.color) > 0
            excluded = ruled_out(frame, self._limits)
        return replace(seen, mask=mask & ~excluded)
