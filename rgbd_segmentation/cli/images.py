"""`rgbd-segmentation images`."""

import sys
from argparse import Namespace

from tqdm import tqdm

from ..bags.pictures import write_pictures
from ..errors import FrameError
from ..evaluation.folders import FrameFiles, find_frames, name_of
from ..frame.depth import to_millimetres
from ..frame.files import write_png
from ..parallel import in_background
from ..pipeline import Pipeline
from ..preparation import NO_DEPTH
from ..process import stop_on_signals
from ..staging import staged
from .main import DAMAGED_INPUT, DONE, INTERRUPTED
from .options import camera_of, load_kernels, settings_of


def run(options: Namespace) -> int:
    settings, source = settings_of(options), options.input
    if source.is_dir() and options.depth:
        raise FrameError(f"give a folder or two image files, not {source} and {options.depth}")
    frames = (
        find_frames(source)
        if source.is_dir()
        else [FrameFiles(name_of(source), source, options.depth)]
    )
    if not source.exists():
        raise FrameError(f"there is no file or folder {source}")
    found = len(frames)
    if any(files.depth for files in frames) and not settings.estimate_depth:
        frames = [files for files in frames if files.depth]
    camera = camera_of(source if source.is_dir() else source.parent, settings)
    load_kernels(settings)
    pipeline, done, stop = None, 0, stop_on_signals()
    inputs = [frames[0].color, frames[0].depth or source, source]
    with (
        staged(
            options.output, overwrite=options.overwrite, inputs=inputs, marker="*_overlay.png"
        ) as folder,
        in_background() as later,
    ):
        for files in tqdm(frames, unit="frame", disable=None):
            if stop.is_set():
                break
            if pipeline is None or not options.sequence:
                pipeline = Pipeline(settings)
                if options.box or options.point:
                    pipeline.choose(box=options.box, point=options.point)
            try:
                sample = files.read(camera, needs_depth=not settings.estimate_depth)
                result = pipeline.process(sample.color, sample.depth, camera)
            except FrameError as error:
                tqdm.write(f"{files.name}: {error}", sys.stderr)
                continue
            if not result.frame.valid.any():
                tqdm.write(f"{files.name}: {NO_DEPTH}", sys.stderr)
            later(write_pictures, folder, files.name, result)
            if settings.estimate_depth:
                write_png(
                    folder / f"{files.name}_estimated.png", to_millimetres(result.depth_filled)
                )
            done += 1
        if not done:
            raise FrameError("no frame could be processed")
    print(f"{done} of {len(frames)} frames done, {found - len(frames)} colour images unpaired")
    print(f"Wrote {options.output}")
    return INTERRUPTED if stop.is_set() else DONE if done == len(frames) else DAMAGED_INPUT
