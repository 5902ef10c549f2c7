"""The demo's pictures and summary, from the messages that came out."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import PIL.Image

from ..core.sample import Sample
from ..evaluation.scores import mask_scores, scene_scores
from ..io.pictures import write_png
from ..messages.encodings import decode_color, decode_depth
from ..messages.wire import stamp_of

PICTURES = ("overlay.gif", "overlay.png", "labels.png", "mask.png")
_MOST_PICTURES = 40
_ANIMATION_WIDTH = 480


class DemoReport:
    """`truth` has the rendered frames by stamp, and is empty for a user's bag."""

    OUTPUTS = ("labels", "object/mask", "overlay")

    def __init__(self, frames: int, truth: dict[int, Sample]) -> None:
        self._frames, self._truth = frames, truth
        self._kept: defaultdict[str, list[Any]] = defaultdict(list)
        self._counts: defaultdict[str, int] = defaultdict(int)

    @property
    def answered(self) -> int:
        return self._counts["overlay"]

    def add(self, name: str, message: Any) -> None:
        if self._counts[name] % (self._frames // _MOST_PICTURES + 1) == 0:
            self._kept[name].append(message)
        self._counts[name] += 1

    def save(self, folder: Path) -> list[str]:
        """Writes the pictures, and returns the summary's lines."""
        labels = {stamp_of(m): decode_depth(m) for m in self._kept["labels"]}
        masks = {stamp_of(m): decode_color(m)[..., 0] > 0 for m in self._kept["object/mask"]}
        overlays = [decode_color(message) for message in self._kept["overlay"]]
        for name, images in (
            ("labels", labels.values()),
            ("mask", masks.values()),
            ("overlay", overlays),
        ):
            if images:
                write_png(folder / f"{name}.png", list(images)[len(images) // 2])
        _write_animation(folder / "overlay.gif", overlays)

        lines = [f"Frames answered   {self.answered} of {self._frames}"]
        if labels:
            lines.append(
                f"Regions a frame   {fmean(len(np.unique(image)) for image in labels.values()):.0f}"
            )
        if masks:
            share = fmean(mask.mean() for mask in masks.values())
            lines.append(f"Object's size     {share:.1%} of the image")
        for title, found, score, key, part in (
            ("Region IoU       ", labels, scene_scores, "region_iou", "labels"),
            ("Object's F       ", masks, mask_scores, "f", "mask"),
        ):
            if found and self._truth:
                values = (
                    score(image, getattr(self._truth[at], part))[key] for at, image in found.items()
                )
                lines.append(f"{title} {fmean(values):.3f} against the rendered truth")
        return lines


def _write_animation(path: Path, overlays: list[np.ndarray]) -> None:
    height, width = overlays[0].shape[:2]
    size = (_ANIMATION_WIDTH, round(_ANIMATION_WIDTH * height / width))
    pictures = [PIL.Image.fromarray(overlay).resize(size) for overlay in overlays]
    palette = pictures[len(pictures) // 2].quantize(64)
    first, *rest = (
        picture.quantize(palette=palette, dither=PIL.Image.Dither.NONE) for picture in pictures
    )
    first.save(path, save_all=True, append_images=rest, duration=100, loop=0)
