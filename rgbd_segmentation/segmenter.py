"""Perceiving: the stages of a preset, run on one frame."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np

from .core.frame import VGA, Frame
from .core.labels import Partition
from .core.parallel import both, timed
from .core.perception import Prompts, Saliency, Seen
from .core.prompts import Prompt
from .core.upsampling import upsample_labels
from .errors import SettingError
from .models.network import provider_of
from .objects.learned.method import LearnedObject
from .objects.limits import ruled_out
from .scene.learned.method import LearnedScene
from .settings import (
    LearnedSceneSettings,
    LimitSettings,
    ObjectSettings,
    PaperSceneSettings,
    Settings,
)


class SceneStage(Protocol):
    """Splits a frame of about `area` pixels."""

    area: int

    def __call__(self, small: Frame, previous: np.ndarray | None, threads: int) -> Partition: ...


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
        small = self._scene and frame.at_area(self._scene.area)
        return small and (small.lab, small.normals)

    def __call__(self, frame: Frame, prompts: Prompts) -> Seen:
        threads, seconds = self._settings.threads, dict[str, float]()
        together = prompts.regions and prompts.object is not None
        each = 1 if together else threads

        def scene() -> Seen:
            if self._scene is None or not prompts.regions:
                return Seen()
            with timed(seconds, "scene"):
                return Seen(self._scene(frame.at_area(self._scene.area), prompts.previous, each))

        def thing() -> Seen:
            if prompts.object is None:
                return Seen()
            with timed(seconds, "object"):
                return self._mask(frame, prompts.object, prompts.saliency, each)

        first, second = both(scene, thing, threads if together else 1)
        return replace(second, regions=first.regions, seconds=seconds)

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
