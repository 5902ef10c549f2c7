"""Labels the frames of one bag or folder, as one part of a data set."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.change import changed_share
from ..core.frame import Frame
from ..errors import FrameError
from ..extras import require_extra
from ..io import coco, yolo
from ..io.staging import Staging
from ..io.topics import CameraTopics
from ..refinement.choice import refined
from ..settings import Settings
from .fleet import plain_name
from .footage import Footage, Shot
from .reports import Progress, Report

if TYPE_CHECKING:
    from ..refinement.sam import Sam

PART = "part.json"
_LONGEST_GAP = 1.0  # seconds; the tracker would take a long run of repeats for a pause


@dataclass
class PartReport(Report):
    kept: int = 0
    repeats: int = 0
    bad: int = 0

    def __str__(self) -> str:
        return f"{self.kept} frames kept, {self.repeats} skipped as repeats, {self.bad} unusable"


def label_input(
    source: Path,
    folder: Path,
    settings: Settings,
    *,
    topics: CameraTopics,
    min_change: float,
    sequence: bool,
    with_yolo: bool,
    refine: str | Path,
    progress: Progress,
) -> PartReport:
    """Writes each kept frame's files, and `PART`, which lists them with their annotations."""
    footage, report = Footage(source, topics, settings, progress), PartReport(written=(folder,))
    sam = refine and sam_of(refine, settings)
    images: list[coco.Entry] = []
    with Staging(footage.files, overwrite=True) as staging:
        staged = staging.add(folder, "data set", folder=True)
        coco.make_folders(staged)
        for shot in _distinct(footage, min_change, report):
            if not sequence:
                shot.pipeline.reset()
            frame, result = shot.frame, shot.find_objects()
            labels = np.asarray(result.object_labels)
            scores = {found.id: found.score for found in result.objects}
            if sam and scores:
                labels = refined(labels, scores, sam.propose(frame.color, labels))
            masks = {number: mask for number in scores if (mask := labels == number).any()}
            image = coco.write_frame(staged, f"{folder.name}_{plain_name(shot.name)}", frame)
            if with_yolo:
                yolo.write_labels(staged.parent / image["file_name"], masks.values())
            annotations = [
                coco.annotation(mask) | {"score": round(scores[number], 4), "track_id": number}
                for number, mask in masks.items()
            ]
            where = {"frame": shot.name, "stamp": frame.stamp}
            images.append(image | where | {"annotations": annotations})
        if not images:
            cause = footage.last_error or footage.damage or "no colour image has valid depth"
            raise FrameError(f"no frame could be labelled: {cause}")
        video = {"source": str(source), "refined_by": str(refine) or None}
        (staged / PART).write_text(json.dumps({"video": video, "images": images}))
        staging.commit(footage.damage)
    report.kept, report.damage = len(images), footage.damage
    report.bad += footage.skipped
    return report


def _distinct(footage: Footage, min_change: float, report: PartReport) -> Iterator[Shot]:
    kept: Frame | None = None
    tracked_at = 0.0
    for shot in footage:
        frame, stamp = shot.frame, shot.frame.stamp or 0.0
        if not frame.valid.any():
            report.bad += 1
        elif kept is None or changed_share(kept, frame) >= min_change:
            kept, tracked_at = frame, stamp
            yield shot
        else:
            report.repeats += 1
            if abs(stamp - tracked_at) >= _LONGEST_GAP:
                tracked_at = stamp
                shot.find_objects()


def sam_of(model: str | Path, settings: Settings) -> "Sam":
    require_extra("refine", "--refine", "torch", "torchvision", "transformers")
    from ..refinement.sam import load_sam

    return load_sam(model, settings.threads)
