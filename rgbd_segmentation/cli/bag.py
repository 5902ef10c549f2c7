"""`rgbd-segmentation bag`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path

import yaml
from tqdm import tqdm

from .. import __version__
from ..core.process import stop_on_signals
from ..errors import SettingError
from ..io.pictures import PICTURES, Video, write_pictures
from ..io.recording import Recording
from ..io.staging import staged
from ..io.topics import CameraTopics, find_topics
from ..io.writer import BagWriter
from ..jobs.bag import BagJob
from ..messages.outputs import OUTPUTS
from ..messages.stream import Answer
from ..settings import Settings
from .main import DAMAGED_INPUT, DONE, INTERRUPTED
from .options import choose, load_kernels, named_topics, settings_of


def run(options: Namespace) -> int:
    settings = settings_of(options)
    outputs = list(OUTPUTS) if "all" in options.outputs else options.outputs
    if unknown := set(outputs) - set(OUTPUTS):
        raise SettingError(f"--outputs are {', '.join(OUTPUTS)}; not {', '.join(sorted(unknown))}")
    with Recording(options.input) as recording, ExitStack() as files:
        topics = find_topics(recording, CameraTopics(*named_topics(options)), settings)
        job = BagJob(recording, topics, settings)
        choose(job.stream.pipeline, options)
        # The bag is staged first and closed first, so that nothing is kept unless all is.
        folder = files.enter_context(_staged_bag(options))
        also = _side_outputs(options, recording.rate(topics.color), files)
        writer = files.enter_context(BagWriter(folder, {"rgbd_segmentation": _described(settings)}))
        print(f"Reading {', '.join(filter(None, asdict(topics).values()))}", file=sys.stderr)
        load_kernels(settings)
        stop = stop_on_signals()
        with closing(job.run(writer, outputs, also)) as steps:
            total, quiet = recording.topics[topics.color].count, not sys.stderr.isatty()
            for _ in tqdm(steps, total=total, unit="frame", mininterval=5 if quiet else 0.2):
                if stop.is_set():
                    break
    print(f"{job.tally}\nWrote {options.output}")
    if stop.is_set() or recording.damage:
        print(
            f"{recording.damage or 'Interrupted'}: the output holds the frames until then",
            file=sys.stderr,
        )
    return INTERRUPTED if stop.is_set() else DAMAGED_INPUT if recording.damage else DONE


@contextmanager
def _staged_bag(options: Namespace) -> Iterator[Path]:
    own = ("metadata.yaml", "*.mcap")
    with staged(
        options.output, overwrite=options.overwrite, inputs=[options.input], own=own
    ) as path:
        if path.suffix.lower() != ".mcap":
            yield path
        else:
            yield path.parent / "bag"
            (path.parent / "bag" / "bag.mcap").rename(path)


def _side_outputs(
    options: Namespace, rate: float, files: ExitStack
) -> Callable[[Answer], None] | None:
    def stage(target: Path | None) -> Path | None:
        if target is None:
            return None
        if options.output.resolve() in (target.resolve(), *target.resolve().parents):
            raise SettingError(f"{target} must lie outside the output bag")
        inputs = [options.input, options.output]
        return files.enter_context(
            staged(target, overwrite=options.overwrite, inputs=inputs, own=PICTURES)
        )

    folder, video_path, numbers = stage(options.png), stage(options.video), count()
    video = files.enter_context(closing(Video(video_path, rate))) if video_path else None
    if folder:
        folder.mkdir()

    def save(answer: Answer) -> None:
        if folder:
            write_pictures(folder, f"{next(numbers):06d}", answer.result)
        if video:
            video.add(answer.result)

    return save if folder or video else None


def _described(settings: Settings) -> str:
    """A parameter file, which `--params` reads."""
    values = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(settings).items()}
    return f"# rgbd_segmentation {__version__}\n" + yaml.safe_dump(values, sort_keys=False)
