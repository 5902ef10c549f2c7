"""The frames of a bag or of a folder, for jobs that take either."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.camera import Camera
from ..core.frame import Frame
from ..errors import FrameError
from ..io.folders import find_frames
from ..io.pairs import PairReader
from ..io.recording import is_bag
from ..io.topics import CameraTopics
from ..messages.intake import Intake, SetupError
from ..preprocess.preparation import prepare
from ..settings import Settings
from .inputs import folder_camera, input_files, open_camera, read_sample
from .reports import SILENT, Progress


@dataclass
class Shot:
    """`arrays` are what a pipeline takes, and `frame` is what it makes of them."""

    name: str
    arrays: tuple[np.ndarray, np.ndarray | None, Camera | None]
    frame: Frame
    after_time_jump: bool = False


class Footage:
    """Iterates over `Shot`s. After that, `damage` says what the input lacked."""

    def __init__(
        self, source: Path, topics: CameraTopics, settings: Settings, progress: Progress = SILENT
    ) -> None:
        self._source, self._topics, self._settings = source, topics, settings
        self._progress = progress
        self._frames = [] if is_bag(source) else find_frames(source, settings.max_pair_gap)
        self.files = input_files(source, settings, self._frames)
        self.damage = self.last_error = ""
        self.skipped = 0

    def __iter__(self) -> Iterator[Shot]:
        return self._of_folder() if self._frames else self._of_bag()

    def _of_folder(self) -> Iterator[Shot]:
        settings, camera = self._settings, folder_camera(self._source, self._settings)
        for files in self._progress.track(self._frames, len(self._frames)):
            try:
                sample = read_sample(files, camera, settings)
                arrays = sample.color, sample.depth, sample.camera
                yield Shot(files.name, arrays, prepare(*arrays, settings))
            except FrameError as error:
                self._skip(error)
                if files.depth or settings.estimate_depth:
                    self.damage = f"some image files could not be used ({error})"

    def _of_bag(self) -> Iterator[Shot]:
        with open_camera(self._source, self._topics, self._settings) as opened:
            recording, topics, settings = opened
            intake, last_stamp = Intake((topics.color, topics.depth)), 0
            pairs = PairReader(recording, topics, settings, intake).pairs()
            total = recording.topics[topics.color].count
            for number, pair in enumerate(self._progress.track(pairs, total)):
                try:
                    source = intake.read(pair.color, pair.depth, settings)
                    arrays = source.color, source.depth, source.camera
                    frame = prepare(*arrays, settings, source.stamp / 1e9 or None)
                    jumped, last_stamp = source.stamp < last_stamp, source.stamp
                    yield Shot(f"{number:06d}", arrays, frame, jumped)
                except SetupError:
                    raise
                except FrameError as error:
                    self._skip(error)
            self.damage = recording.damage

    def _skip(self, error: FrameError) -> None:
        self.last_error, self.skipped = str(error), self.skipped + 1
        self._progress.say(f"frame skipped: {error}")
