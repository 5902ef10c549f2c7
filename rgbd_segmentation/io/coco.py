"""Data sets in COCO's format, with each picture's depth and camera beside it.

A picture's name ends in a key, which is a digest of the frame. Labelling tools drop unknown
entries and rename files, but the key stays in the name, and leads to the frame's files.
"""

import hashlib
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import pycocotools.mask

from ..core.camera import Camera, Shape, size_text
from ..core.depth import to_millimetres
from ..core.frame import Frame
from ..core.images import read_array, read_color
from ..core.paths import input_file
from ..core.sample import Sample
from ..errors import FrameError
from .pictures import write_png

ANNOTATIONS = "annotations.json"
UNKNOWN, BACKGROUND, FIRST_OBJECT = 0, 1, 2
CATEGORY = {"id": 1, "name": "object", "supercategory": "object"}
_KEY_LENGTH = 12
_KEYS = re.compile(f"(?=([0-9a-f]{{{_KEY_LENGTH}}}))")
_NO_OBJECTS = {"ignore": UNKNOWN, "unknown": UNKNOWN, "background": BACKGROUND}

type Entry = dict[str, Any]


def write_frame(folder: Path, name: str, frame: Frame) -> Entry:
    """Saves a frame in a data set's subfolder, and gives its image entry, less the id."""
    key = hashlib.sha256(name.encode())
    key.update(frame.color.data)
    stem, (height, width) = f"{name}_{key.hexdigest()[:_KEY_LENGTH]}", frame.shape
    picture, depth, calibration = _files(folder, stem)
    PIL.Image.fromarray(frame.color).save(picture, quality=95, subsampling=0)
    camera = frame.camera
    intrinsics = {"fx": camera.fx, "fy": camera.fy, "cx": camera.cx, "cy": camera.cy}
    lens = {"distortion_model": "equidistant" if camera.fisheye else "plumb_bob"}
    size = {"width": width, "height": height}
    calibration.write_text(json.dumps(size | intrinsics | lens | {"d": camera.distortion}))
    paths = {"file_name": picture, "camera_file_name": calibration}
    if not frame.estimated:
        write_png(depth, to_millimetres(frame.depth * frame.measured))
        paths["depth_file_name"] = depth
    names = {key: path.relative_to(folder.parent).as_posix() for key, path in paths.items()}
    return names | size | {"intrinsics": intrinsics}


def make_folders(folder: Path) -> None:
    for file in _files(folder, ""):
        file.parent.mkdir(parents=True)


def annotation(mask: np.ndarray) -> Entry:
    """An object's annotation, less the ids."""
    runs = pycocotools.mask.encode(np.asfortranarray(mask, np.uint8))
    return {
        "category_id": CATEGORY["id"],
        "segmentation": {"size": runs["size"], "counts": runs["counts"].decode()},
        "bbox": pycocotools.mask.toBbox(runs).tolist(),
        "area": int(pycocotools.mask.area(runs)),
        "iscrowd": 0,
    }


@dataclass(frozen=True)
class LabelledFrame:
    """One image of a COCO file. `source` names the recording that it came from."""

    picture: Path
    shape: Shape
    annotations: Sequence[tuple[int | None, Entry]]  # each after its label, or None for an object

    @property
    def source(self) -> str:
        return self.picture.parent.parent.name

    def read(self) -> Sample:
        """Labels are 0 for unknown, 1 for background, and from 2 for objects."""
        _, depth, calibration = _files(self.picture.parent.parent, self.picture.stem)
        color = read_color(self.picture)
        if color.shape[:2] != self.shape:
            raise FrameError(
                f"{self.picture} is {size_text(color.shape)}, and was labelled at "
                f"{size_text(self.shape)}: export the labels without resizing"
            )
        camera = Camera.from_yaml(calibration, rectified=False)
        measured = read_array(depth) if depth.exists() else None
        return Sample(self.picture.stem, color, measured, camera, self._labels())

    def _labels(self) -> np.ndarray:
        try:
            masks = [(label, _mask(entry, self.shape)) for label, entry in self.annotations]
        except (KeyError, TypeError, ValueError, IndexError) as cause:
            raise FrameError(f"an annotation of {self.picture} is damaged: {cause}") from cause
        labels = np.full(self.shape, BACKGROUND, np.uint16)
        painted = [
            (number if label is None else label, mask)
            for number, (label, mask) in enumerate(masks, FIRST_OBJECT)
        ]
        # Objects lie on top of the rest, and smaller ones on top of larger ones.
        for label, mask in sorted(painted, key=lambda p: (p[0] >= FIRST_OBJECT, -p[1].sum())):
            labels[mask] = label
        return labels


def find_labelled(path: Path) -> list[LabelledFrame]:
    """The frames of a data set's folder, or of a COCO file anywhere inside that folder.

    An annotation of the category `ignore` or `unknown`, or with a box alone, marks unknown pixels.
    """
    file = input_file(path / ANNOTATIONS if path.is_dir() else path, FrameError)
    try:
        return list(_labelled(file, json.loads(file.read_bytes())))
    except FrameError:
        raise
    except (KeyError, TypeError, ValueError, RecursionError) as cause:
        reason = f"it lacks {cause}" if isinstance(cause, KeyError) else cause
        raise FrameError(f"{file} is not in COCO's format: {reason}") from cause


def read_coco(path: Path) -> Iterator[Sample]:
    """The frames that `find_labelled` lists, each read when it is asked for."""
    return (frame.read() for frame in find_labelled(path))


def _labelled(file: Path, document: Entry) -> Iterator[LabelledFrame]:
    images, of_image = document["images"], defaultdict(list)
    kinds = {c["id"]: _NO_OBJECTS.get(str(c["name"]).lower()) for c in document["categories"]}
    for entry in document["annotations"]:
        label = kinds.get(entry["category_id"]) if entry.get("segmentation") else UNKNOWN
        of_image[entry["image_id"]].append((label, entry))
    pictures = _pictures_around(file)
    for image in images:
        keys = [key for key in _KEYS.findall(image["file_name"]) if key in pictures]
        if not keys:
            raise FrameError(
                f"{file} lists {image['file_name']}, which is no picture of the data set around "
                "it: keep the file in the folder that `dataset` wrote, and the pictures' names"
            )
        shape = (int(image["height"]), int(image["width"]))
        yield LabelledFrame(pictures[keys[-1]], shape, of_image[image["id"]])


def _pictures_around(file: Path) -> dict[str, Path]:
    """Each picture by its key, in the nearest data set that holds `file`."""
    for folder in file.absolute().parents:
        if cameras := list(folder.glob("*/cameras/*.json")):
            return {c.stem[-_KEY_LENGTH:]: _files(c.parent.parent, c.stem)[0] for c in cameras}
    return {}


def _files(folder: Path, stem: str) -> tuple[Path, Path, Path]:
    return (
        folder / "images" / f"{stem}.jpg",
        folder / "depth" / f"{stem}.png",
        folder / "cameras" / f"{stem}.json",
    )


def _mask(entry: Entry, shape: Shape) -> np.ndarray:
    """From compressed or plain run lengths, from polygons, or else from the box."""
    outline = entry.get("segmentation")
    if not outline:
        x, y, width, height = entry["bbox"]
        outline = [[x, y, x + width, y, x + width, y + height, x, y + height]]
    if isinstance(outline, dict):
        if tuple(outline["size"]) != shape:
            raise ValueError(f"its mask is {size_text(outline['size'])}, not {size_text(shape)}")
        plain = isinstance(outline["counts"], list)
        if plain and sum(outline["counts"]) != shape[0] * shape[1]:
            raise ValueError("its run lengths do not add up to the picture")
        runs = pycocotools.mask.frPyObjects(outline, *shape) if plain else outline
    else:
        # pycocotools crashes on NaN and on far corners, and takes four numbers for a box.
        corners = (np.asarray_chkfinite(points, float) for points in outline if points[5:])
        polygons = [points.clip(-2 * max(shape), 2 * max(shape)).tolist() for points in corners]
        if not polygons:
            return np.zeros(shape, bool)
        runs = pycocotools.mask.merge(pycocotools.mask.frPyObjects(polygons, *shape))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pycocotools' own, under NumPy 2
        mask = pycocotools.mask.decode(runs) > 0
    if mask.sum() != pycocotools.mask.area(runs):  # it does not clear what follows the last run
        raise ValueError("its run lengths are cut off")
    return mask
