"""Labels the frames of one bag or folder, as one part of a data set."""

import json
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
from ..pipeline import Pipeline
from ..refinement.choice import refined
from ..settings import Settings
from .fleet import plain_name
from .footage import Footage
from .reports import Progress, Report

if TYPE_CHECKING:
    from ..refinement.sam import Sam

PART = "part.json"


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
    footage, pipeline = Footage(source, topics, settings, progress), Pipeline(settings)
    sam = refine and sam_of(refine, settings)
    report, takes = PartReport(written=(folder,)), 0
    images: list[coco.Entry] = []
    kept: Frame | None = None
    with Staging(footage.files, overwrite=True) as staging:
        staged = staging.add(folder, "data set", folder=True)
        coco.make_folders(staged)
        for shot in footage:
            frame = shot.frame
            if not frame.valid.any():
                report.bad += 1
                continue
            if kept and changed_share(kept, frame) < min_change:
                report.repeats += 1
                continue
            kept = frame
            if not sequence or shot.after_time_jump:
                pipeline, takes = Pipeline(settings), takes + 1
            # With no stamp, as the frames that were skipped are no pause in the video.
            result = pipeline.process(*shot.arrays, wanted=["objects"])
            labels = np.asarray(result.object_labels)
            scores = {found.id: found.score for found in result.objects}
            if sam and scores:
                labels = refined(labels, scores, sam.propose(frame.color, labels))
            masks = {number: mask for number in scores if (mask := labels == number).any()}
            image = coco.write_frame(staged, f"{folder.name}_{plain_name(shot.name)}", frame)
            if with_yolo:
                yolo.write_labels(staged.parent / image["file_name"], masks.values())
            annotations = [
                coco.annotation(mask)
                | {"score": round(scores[number], 4), "track": f"{takes}/{number}"}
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


def sam_of(model: str | Path, settings: Settings) -> "Sam":
    require_extra("refine", "--refine", "torch", "torchvision", "transformers")
    from ..refinement.sam import load_sam

    return load_sam(model, settings.threads)
