"""The object network's mask, from measured depth, estimated depth or colour alone."""

import numpy as np

from ...core.frame import QUARTER_VGA, Frame, resize_nearest, resize_smooth, window
from ...core.perception import Saliency, Seen
from ...core.prompts import Prompt
from ...models.files import load_model
from ...settings import ObjectSettings
from .search import Prediction, Search

_AGREEMENT = 0.6  # the share of a mask from estimated depth that colour alone must confirm


class LearnedObject:
    """A depth model of the user's own scene can tell mimics apart, which is `trust_estimates`."""

    def __init__(self, settings: ObjectSettings, device: str, *, trust_estimates: bool) -> None:
        self._network = load_model("object", settings.object_model, device)["view"]
        self._shipped = not settings.object_model  # a model of the user's own decides alone
        self._color_only, self._trust_estimates = settings.color_only, trust_estimates

    def __call__(
        self,
        frame: Frame,
        prompt: Prompt,
        excluded: np.ndarray,
        saliency: Saliency | None,
        threads: int,
    ) -> Seen:
        def mask_of(found: Prediction | None) -> np.ndarray:
            mask = np.zeros(frame.shape, bool)
            if found:
                mask[window(found.view)] = resize_smooth(found.odds, found.view[:1:-1]) > 0
            return mask

        def search(shown: Frame) -> Search:
            return Search(shown, self._network, excluded, threads)

        if self._color_only or frame.estimated:
            mask = mask_of(search(frame.at_depth(0)).find(prompt))
            if self._trust_estimates and not self._color_only:
                solid = mask_of(search(frame).find(prompt))
                if np.count_nonzero(solid & mask) > _AGREEMENT * np.count_nonzero(solid):
                    mask &= solid
            return Seen(mask=mask)
        if prompt:
            return Seen(mask=mask_of(search(frame).find(prompt)))
        # Unasked, an area with no return is a window or the sky. Asked for, it may be a glass.
        excluded = (
            excluded | resize_nearest(frame.at_most(QUARTER_VGA).voids, frame.shape) & ~frame.valid
        )
        found = (foreground := search(frame)).find(prompt)
        mask = mask_of(found)
        if not self._shipped:
            return Seen(mask=mask)
        return Seen(mask=mask, doubtful=not (found and foreground.is_one_thing(found)))
