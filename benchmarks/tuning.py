"""What `train` gains in a rendered cell that is unlike the training scenes, with true labels."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.camera import Camera
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation.panoptic import Matches, object_scores
from rgbd_segmentation.io import coco
from rgbd_segmentation.jobs.tuning import tune_scene_model
from rgbd_segmentation.synthetic.raycast import View
from rgbd_segmentation.training.kinds import Kind
from training.rendering.layouts import Layout
from training.rendering.materials import SIDE, Material, Materials
from training.rendering.meshes import box, lathe
from training.rendering.placing import placed
from training.rendering.sensors import measured, photographed
from training.rendering.shading import Studio
from training.rendering.things import Part, Thing

from .common import print_table

_CAMERA, _SHAPE = Camera(600, 600, 319.5, 239.5), (480, 640)
_REACH = np.array([0.24, 0.16])


def _painted(color: tuple[int, int, int], *meshes: object) -> Thing:
    return [Part(mesh, Material(np.full((SIDE, SIDE, 3), color, np.uint8))) for mesh in meshes]  # type: ignore[arg-type]


def cell_frame(seed: int) -> Sample:
    """Couplings of two halves and brackets, on a plate with pegs and clamps that are no objects."""
    rng = np.random.default_rng([seed, 8])
    peg = lathe([(0.012, 0), (0.012, 0.025), (0, 0.025)])
    plate = _painted((90, 100, 110), box((2, 2, 0.02), (0, 0, -0.01)))
    pegs = _painted(
        (220, 200, 40),
        *(peg.moved((x, y, 0)) for x in np.linspace(-0.3, 0.3, 7) for y in (-0.21, 0.21)),
    )
    clamps = _painted(
        (200, 60, 40),
        *(box((0.04, 0.07, 0.04), (x, y, 0.02)) for x in (-0.3, 0.3) for y in (-0.1, 0.1)),
    )
    ring = lathe([(0.03, 0), (0.03, 0.03), (0.018, 0.03), (0.018, 0)])
    coupling = _painted((40, 70, 170), ring.moved((-0.029, 0, 0)))
    coupling += _painted((230, 230, 225), box((0.055, 0.05, 0.018), (0.027, 0, 0.009)))
    bracket = _painted(
        (150, 150, 155),
        box((0.09, 0.03, 0.008), (0, 0, 0.004)),
        box((0.01, 0.03, 0.04), (0.04, 0, 0.02)),
    )
    parts = [(coupling, bracket)[kind] for kind in rng.integers(2, size=rng.integers(5, 11))]
    regions = [(Kind.SUPPORT, plate), (Kind.OTHER, pegs + clamps)]
    regions += [(Kind.OBJECT, part) for part in placed(parts, "apart", _REACH, rng)]
    grey = [np.full((SIDE, SIDE, 3), 128, np.uint8)]
    studio = Studio(Layout(regions, "table", _REACH), Materials(rng, grey, grey), rng)
    view = View.towards(rng.normal((0, -0.3, 0.65), 0.03), rng.normal(0, 0.01, 3))
    picture = studio.shoot(view, _CAMERA, _SHAPE)
    truth = np.where(picture.kinds == Kind.OBJECT, picture.labels, 1)
    return Sample(
        str(seed), photographed(picture, rng), measured(picture, 600, rng), _CAMERA, truth
    )


def write_dataset(folder: Path, samples: list[Sample]) -> None:
    coco.make_folders(folder / "cell")
    images, annotations = [], []
    for number, sample in enumerate(samples):
        frame, truth = (
            Frame.of(sample.color, sample.depth, sample.camera),
            np.asarray(sample.labels),
        )
        images.append(coco.write_frame(folder / "cell", f"{number:04d}", frame) | {"id": number})
        masks = (truth == label for label in np.unique(truth[truth >= coco.FIRST_OBJECT]))
        annotations += [coco.annotation(mask) | {"image_id": number} for mask in masks]
    document = {"images": images, "annotations": annotations, "categories": [coco.CATEGORY]}
    (folder / coco.ANNOTATIONS).write_text(json.dumps(document))


def quality(samples: list[Sample], model: Path | str) -> float:
    def matches(sample: Sample) -> Matches:
        pipeline = rs.Pipeline(scene_model=model)
        result = pipeline.process(sample.color, sample.depth, sample.camera, wanted=["objects"])
        return Matches.of(np.asarray(result.object_labels), np.asarray(sample.labels))

    return object_scores(map(matches, samples))["pq"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=14)
    minutes, others = parser.parse_args().minutes, list(map(cell_frame, range(1000, 1030)))
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name, "data"), Path(name, "cell.onnx")
        write_dataset(folder, list(map(cell_frame, range(100))))
        print(tune_scene_model([folder], model, rs.Settings(), minutes=minutes))
        before, after = quality(others, ""), quality(others, model)
    closed = f"{(after - before) / (1 - before):.0%}"
    print_table(
        ("Minutes", "PQ before", "After", "Gap closed"), [(f"{minutes:g}", before, after, closed)]
    )


if __name__ == "__main__":
    main()
