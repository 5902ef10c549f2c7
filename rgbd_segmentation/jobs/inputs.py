"""What the jobs read: a camera in a bag, the frames of a folder, and the settings' files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from ..core.camera import Camera
from ..core.sample import Sample
from ..errors import BagError, Error
from ..io.folders import find_camera
from ..io.frame_files import FrameFiles
from ..io.recording import Recording
from ..io.topics import CameraTopics, find_topics, stated_settings
from ..settings import Settings

ANY_TOPICS = CameraTopics()
_FILE_SETTINGS = ("calibration", "_model", "_mask")  # how their names end
_IN_FOLDERS = (
    *(".mcap", ".db3", ".zstd", ".zst", ".bag", ".yaml"),
    *("camera.yml", "scene_camera.json", "rgb.txt", "depth.txt"),
)


@contextmanager
def open_camera(
    bag: Path, topics: CameraTopics, settings: Settings
) -> Iterator[tuple[Recording, CameraTopics, Settings]]:
    """The recording, all of the camera's topics, and the settings with what the bag states."""
    with Recording(bag) as recording:
        try:
            topics = find_topics(recording, topics, settings)
            yield recording, topics, stated_settings(recording, topics, settings)
        except Error as error:
            if recording.damage in str(error):
                raise
            raise BagError(f"{error}\n{recording.damage}") from error


def folder_camera(folder: Path, settings: Settings) -> Camera | None:
    if settings.calibration:
        return Camera.from_yaml(settings.calibration, rectified=settings.is_rectified())
    return find_camera(folder, rectified=settings.is_rectified())


def read_sample(files: FrameFiles, camera: Camera | None, settings: Settings) -> Sample:
    needs_depth = not settings.estimate_depth
    return files.read(camera, needs_depth=needs_depth, depth_scale=settings.depth_scale)


def input_files(
    source: Path | None, settings: Settings, frames: Iterable[FrameFiles] = ()
) -> list[Path]:
    """All that a job on a bag, or on these frames, may read."""
    files = list(_named_files(settings).values())
    for frame in frames:
        files += filter(None, (frame.color, frame.depth, frame.labels, frame.mask))
    if source:
        folder = source.parent if source.name == "metadata.yaml" else source
        files += [folder, *(f for f in folder.glob("*") if f.name.lower().endswith(_IN_FOLDERS))]
    return files


def with_absolute_paths(settings: Settings) -> Settings:
    """For a process that has another working folder."""
    return settings.changed(**{n: path.absolute() for n, path in _named_files(settings).items()})


def _named_files(settings: Settings) -> dict[str, Path]:
    named = {n: path for n, path in asdict(settings).items() if n.endswith(_FILE_SETTINGS) and path}
    return {name: Path(os.path.expanduser(path)) for name, path in named.items()}
