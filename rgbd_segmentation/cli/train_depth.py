"""`rgbd-segmentation train-depth`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

from tqdm import tqdm

from ..core.frame import Frame
from ..errors import FrameError
from ..io.folders import FrameFiles, find_frames
from ..io.pairs import Pair, PairReader
from ..io.recording import Recording, is_bag
from ..io.staging import staged
from ..io.topics import CameraTopics, find_topics
from ..messages.intake import Intake, SetupError
from ..models.files import save_model
from ..preprocess.depth_training import train_depth_model
from ..settings import Settings
from .main import DONE
from .options import named_topics, settings_of

Readers = Iterator[Callable[[], Frame]]


def run(options: Namespace) -> int:
    settings = settings_of(options).changed(estimate_depth=False)
    with staged(options.output, overwrite=options.overwrite, inputs=[options.input]) as path:
        readers = _of_bag(options, settings) if is_bag(options.input) else _of_folder(options)
        model, count, error = train_depth_model(_readable(readers))
        save_model(path, "depth", model)
    print(f"Trained on {count} frames. RMSE on the last fifth, when held out: {error:.3f} m")
    print(f"Wrote {options.output}; use it with the setting depth_model")
    return DONE


def _of_folder(options: Namespace) -> Readers:
    def read(files: FrameFiles) -> Frame:
        sample = files.read(None, needs_depth=True)
        return Frame.of(sample.color, sample.depth, None)

    return (partial(read, files) for files in find_frames(options.input))


def _of_bag(options: Namespace, settings: Settings) -> Readers:
    def read(pair: Pair) -> Frame:
        source = intake.read(pair.color, pair.depth, settings)
        return Frame.of(source.color, source.depth, source.camera)

    with Recording(options.input) as recording:
        topics = find_topics(recording, CameraTopics(*named_topics(options)), settings)
        intake = Intake((topics.color, topics.depth))
        yield from (
            partial(read, pair) for pair in PairReader(recording, topics, settings, intake).pairs()
        )


def _readable(readers: Readers) -> Iterator[Frame]:
    for read in tqdm(readers, unit="frame", disable=None, leave=False):
        try:
            yield read()
        except SetupError:
            raise
        except FrameError as error:
            tqdm.write(f"frame skipped: {error}", sys.stderr)
