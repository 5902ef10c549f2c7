"""Segments a pair of image files, or a folder of them, into pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.parallel import in_background
from ..errors import FrameError
from ..io.folders import find_frames, single_frame
from ..io.frame_files import FrameFiles
from ..io.pictures import write_pictures
from ..io.staging import Staging
from ..messages.warm_up import COMPILING, warm_up
from ..pipeline import PICTURED, Pipeline
from ..preprocess.preparation import NO_DEPTH
from ..settings import Settings
from .inputs import folder_camera, input_files, read_sample
from .reports import SILENT, Progress, Report


@dataclass
class ImagesReport(Report):
    frames: int
    unpaired: int
    done: int = 0

    def __str__(self) -> str:
        return f"{self.done} of {self.frames} frames done, {self.unpaired} colour images unpaired"


def process_images(
    source: Path,
    output: Path,
    settings: Settings,
    *,
    depth: Path | None = None,
    sequence: bool = False,
    box: Sequence[float] | None = None,
    point: Sequence[float] | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> ImagesReport:
    """`source` is a folder, or the colour image of `depth`. A `sequence` is tracked."""
    frames = found = _frames(source, depth, settings.max_pair_gap)
    if any(files.depth for files in found) and not settings.estimate_depth:
        frames = [files for files in found if files.depth]
    camera = folder_camera(source if source.is_dir() else source.parent, settings)
    report, pipeline, bad = ImagesReport(len(frames), len(found) - len(frames)), None, 0
    with Staging(input_files(source, settings, found), overwrite=overwrite) as staging:
        folder = staging.add(output, "pictures", folder=True)
        warm_up(settings, lambda: progress.say(COMPILING))
        with in_background() as later:
            for files in progress.track(frames, len(frames)):
                if pipeline is None or not sequence:
                    pipeline = Pipeline(settings)
                    if box or point:
                        pipeline.choose(box=box, point=point)
                try:
                    sample = read_sample(files, camera, settings)
                    result = pipeline.process(
                        sample.color, sample.depth, sample.camera, wanted=PICTURED
                    )
                except FrameError as error:
                    progress.say(f"{files.name}: {error}")
                    bad += 1
                    continue
                if not result.frame.valid.any():
                    progress.say(f"{files.name}: {NO_DEPTH}")
                later(write_pictures, folder, files.name, result)
                report.done += 1
        report.interrupted = progress.interrupted
        report.damage = f"{bad} frames of {source} could not be used" if bad else ""
        if not (report.done or report.interrupted):
            raise FrameError("no frame could be processed")
        if report.done and staging.commit(report.damage, interrupted=report.interrupted):
            report.written = (output,)
    return report


def _frames(source: Path, depth: Path | None, max_pair_gap: float) -> list[FrameFiles]:
    if not source.exists():
        raise FrameError(f"there is no file or folder {source}")
    if source.is_dir() and depth:
        raise FrameError(f"give a folder or two image files, not {source} and {depth}")
    return find_frames(source, max_pair_gap) if source.is_dir() else [single_frame(source, depth)]
