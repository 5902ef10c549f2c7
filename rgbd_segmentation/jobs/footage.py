"""The frames of a bag or of a folder, for jobs that take either."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.frame import Frame
from ..errors import FrameError
from ..io.folders import find_frames
from ..io.pairs import Pair, PairReader
from ..io.recording import is_bag
from ..io.topics import CameraTopics
from ..messages.intake import SetupError
from ..messages.stream import Stream
from ..pipeline import Pipeline
from ..preprocess.preparation import prepare
from ..result import Result
from ..settings import Settings
from .inputs import folder_camera, input_files, open_camera, read_sample
from .reports import SILENT, Progress


@dataclass
class Shot:
    """`find_objects` runs the frame through `pipeline`, which all shots of an input share."""

    name: str
    frame: Frame
    pipeline: Pipeline
    find_objects: Callable[[], Result]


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
        pipeline = Pipeline(settings)
        for files in self._progress.track(self._frames, len(self._frames)):
            try:
                sample = read_sample(files, camera, settings)
                arrays = sample.color, sample.depth, sample.camera
                find = partial(pipeline.process, *arrays, wanted=["objects"])
                yield Shot(files.name, prepare(*arrays, settings), pipeline, find)
            except FrameError as error:
                self._skip(error)
                if files.depth or settings.estimate_depth:
                    self.damage = f"some image files could not be used ({error})"

    def _of_bag(self) -> Iterator[Shot]:
        with open_camera(self._source, self._topics, self._settings) as opened:
            recording, topics, settings = opened
            stream = Stream(settings, (topics.color, topics.depth))
            reader = PairReader(recording, topics, settings, stream.intake)
            number, total = -1, recording.topics[topics.color].count
            for number, pair in enumerate(self._progress.track(reader.pairs(), total)):
                try:
                    yield _shot(f"{number:06d}", pair, stream)
                except SetupError:
                    raise
                except FrameError as error:
                    self._skip(error)
            self.damage, self.skipped = recording.damage, self.skipped + reader.corrupt
            if number < 0:
                self.last_error = reader.why_unpaired()

    def _skip(self, error: FrameError) -> None:
        self.last_error, self.skipped = str(error), self.skipped + 1
        self._progress.say(f"frame skipped: {error}")


def _shot(name: str, pair: Pair, stream: Stream) -> Shot:
    settings, place = stream.pipeline.settings, pair.place
    if place and place.to_output is None and (settings.robot_frames or settings.workspace):
        raise FrameError(place.trouble)  # the robot, or what is out of reach, would be labelled
    source = stream.intake.read(pair.color, pair.depth, settings)
    frame = prepare(source.color, source.depth, source.camera, settings, source.stamp / 1e9 or None)

    def find_objects() -> Result:
        return stream.answer(pair.color, pair.depth, (), place, parts=["objects"]).result

    return Shot(name, frame, stream.pipeline, find_objects)
