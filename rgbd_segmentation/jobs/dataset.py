"""Turns bags and folders into one training set."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import PIL.Image

from .. import __version__
from ..draw.sheet import contact_sheet
from ..errors import SettingError
from ..io import coco, yolo
from ..io.receipts import Receipt
from ..io.staging import Staging
from ..io.topics import CameraTopics
from ..settings import Settings
from .fleet import Fleet, FleetReport, run_on_each
from .inputs import ANY_TOPICS
from .labelling import PART, label_input, sam_of
from .reports import Progress

SHEET = "sheet.jpg"
_TILES = 60
_INFO = {
    "description": "Objects in RGB-D frames. All labels are model-labelled, and none was reviewed.",
    "contributor": f"rgbd_segmentation {__version__}",
    "labels": "model-labelled",
}


@dataclass
class DatasetReport(FleetReport):
    """`pictures` and `objects` count the whole data set, with the inputs of earlier runs."""

    pictures: int = 0
    objects: int = 0

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\n"
            f"The data set has {self.pictures} pictures, with {self.objects} model-labelled objects"
        )


def make_dataset(
    fleet: Fleet,
    settings: Settings,
    *,
    topics: CameraTopics = ANY_TOPICS,
    min_change: float,
    sequence: bool = True,
    with_yolo: bool = False,
    refine: str | Path = "",
) -> DatasetReport:
    """Labels the inputs, and then lists every whole part that the output holds.

    A frame is kept if `min_change` of its pixels differ from the last one kept. `refine` is
    the name or the folder of a SAM 2.1 model.
    """
    if settings.mode == "scene":
        raise SettingError("a data set holds objects, so mode cannot be 'scene'")
    if refine and (folder := Path(os.path.expanduser(refine))).is_dir():
        refine = folder.absolute()
    if refine and not fleet.workers.scheduler:
        fleet.progress.say(f"Loading {refine}")
        sam_of(refine, settings)  # it fails, or downloads, once and not for every input
    output = fleet.output
    with_yolo |= any((part.parent / "labels").is_dir() for part in output.glob(f"*/{PART}"))
    options = dict(
        topics=topics, min_change=min_change, sequence=sequence, with_yolo=with_yolo, refine=refine
    )
    names = [coco.ANNOTATIONS, SHEET, *yolo.FILES * with_yolo]
    with Staging([], overwrite=True) as trial:  # an edited file is refused before the work
        for name in names:
            trial.add(output / name, "index")
    done = run_on_each(fleet, label_input, settings, options)
    parts = list(_whole_parts(output, fleet.progress))
    with Staging([], overwrite=True) as staging:
        annotations, sheet, *lists = (staging.add(output / name, "index") for name in names)
        with annotations.open("w") as file:
            pictures, objects = _write_index(file, parts)
        tiles = _tiles(output, parts, pictures)
        PIL.Image.fromarray(contact_sheet(tiles)).save(sheet, quality=90)
        if lists:
            listed = (image["file_name"] for image in _images(parts))
            yolo.write_lists(lists, [n for n in listed if yolo.labels_of(output / n).exists()])
        staging.commit()
    report = DatasetReport(**vars(done), pictures=pictures, objects=objects)
    report.written = tuple(output / name for name in names)
    return report


def _whole_parts(output: Path, progress: Progress) -> Iterator[Path]:
    for part in sorted(output.glob(f"*/{PART}")):
        if Receipt.read(part.parent):
            yield part
        else:
            progress.say(f"{part.parent} is left out, as it is unfinished or was edited")


def _images(parts: list[Path]) -> Iterator[coco.Entry]:
    """Each image entry with its ids and its annotations. One part is in memory at a time."""
    image_ids, annotation_ids, track_ids = count(1), count(1), count(1)
    for video_id, part in enumerate(parts, 1):
        tracks: dict[int, int] = defaultdict(lambda: next(track_ids))
        for image in json.loads(part.read_bytes())["images"]:
            image |= {"id": next(image_ids), "video_id": video_id}
            for entry in image["annotations"]:
                entry |= {"id": next(annotation_ids), "image_id": image["id"]}
                entry["track_id"] = tracks[entry["track_id"]]
            yield image


def _write_index(file: TextIO, parts: list[Path]) -> tuple[int, int]:
    """Writes the COCO file an entry at a time, and counts its images and annotations."""

    def write_list(name: str, entries: Iterable[coco.Entry]) -> int:
        file.write(f',\n"{name}": [')
        total = 0
        for total, entry in enumerate(entries, 1):
            entry.pop("annotations", None)
            file.write("," * (total > 1) + "\n" + json.dumps(entry))
        file.write("]")
        return total

    file.write(f'{{"info": {json.dumps(_INFO)},\n"licenses": []')
    write_list("categories", [coco.CATEGORY])
    write_list("videos", (_video(number, part) for number, part in enumerate(parts, 1)))
    pictures = write_list("images", _images(parts))
    objects = write_list("annotations", (e for i in _images(parts) for e in i["annotations"]))
    file.write("}\n")
    return pictures, objects


def _video(number: int, part: Path) -> coco.Entry:
    return {"id": number, "name": part.parent.name} | json.loads(part.read_bytes())["video"]


def _tiles(output: Path, parts: list[Path], total: int) -> Iterator[tuple[Any, Any, str]]:
    """Frames from all over the data set, as they read back, with their objects' track ids."""
    chosen = set(np.linspace(1, total, _TILES).round().astype(int).tolist())
    for image in (image for image in _images(parts) if image["id"] in chosen):
        entries, shape = image["annotations"], (image["height"], image["width"])
        objects = [(None, entry) for entry in entries]
        sample = coco.LabelledFrame(output / image["file_name"], shape, objects).read()
        tracks = np.array([0] * coco.FIRST_OBJECT + [entry["track_id"] for entry in entries])
        yield sample.color, tracks[sample.labels], f"{image['id']}: {image['frame']}"
