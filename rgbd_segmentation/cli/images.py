"""`rgbd-segmentation images`."""

import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from ..core.parallel import in_background
from ..core.process import stop_on_signals
from ..errors import FrameError
from ..io.folders import FrameFiles, find_frames, name_of
from ..io.pictures import PICTURES, write_pictures
from ..io.staging import staged
from ..pipeline import Pipeline
from ..preprocess.preparation import NO_DEPTH
from .main import DAMAGED_INPUT, DONE, INTERRUPTED
from .options import camera_of, choose, load_kernels, settings_of


def run(options: Namespace) -> int:
    settings, source = settings_of(options), options.input
    frames = found = _frames(source, options.depth)
    if any(files.depth for files in found) and not settings.estimate_depth:
        frames = [files for files in found if files.depth]
    camera = camera_of(source if source.is_dir() else source.parent, settings)
    inputs = [source, frames[0].color, frames[0].depth or source]
    output = staged(options.output, overwrite=options.overwrite, inputs=inputs, own=PICTURES)
    with output as folder, in_background() as later:
        load_kernels(settings)
        pipeline, done, stop = None, 0, stop_on_signals()
        for files in tqdm(frames, unit="frame", disable=None):
            if pipeline is None or not options.sequence:
                pipeline = Pipeline(settings)
                choose(pipeline, options)
            try:
                sample = files.read(camera, needs_depth=not settings.estimate_depth)
                result = pipeline.process(sample.color, sample.depth, camera)
            except FrameError as error:
                tqdm.write(f"{files.name}: {error}", sys.stderr)
                continue
            if not result.frame.valid.any():
                tqdm.write(f"{files.name}: {NO_DEPTH}", sys.stderr)
            later(write_pictures, folder, files.name, result)
            done += 1
            if stop.is_set():
                break
        if not done:
            raise FrameError("no frame could be processed")
    print(f"{done} of {len(frames)} frames done, {len(found) - len(frames)} colour images unpaired")
    print(f"Wrote {options.output}")
    if stop.is_set():
        return INTERRUPTED
    return DONE if done == len(frames) else DAMAGED_INPUT


def _frames(source: Path, depth: Path | None) -> list[FrameFiles]:
    if not source.exists():
        raise FrameError(f"there is no file or folder {source}")
    if source.is_dir() and depth:
        raise FrameError(f"give a folder or two image files, not {source} and {depth}")
    return find_frames(source) if source.is_dir() else [FrameFiles(name_of(source), source, depth)]
