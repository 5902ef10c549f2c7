import json

import cv2
import numpy as np
import pytest

from rgbd_segmentation.core.camera import Camera
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.errors import FrameError
from rgbd_segmentation.io import coco, yolo

SHAPE = (12, 16)
CAMERA = Camera(20, 21, 7.5, 5.5, SHAPE, (0.1, 0.02, 0, 0.01), fisheye=True)
SQUARE = [[2, 2, 8, 2, 8, 8, 2, 8]]


@pytest.fixture
def labelled(tmp_path):
    """Writes a COCO file with nothing but the standard keys, for a data set of one frame."""
    frame = Frame(np.full((*SHAPE, 3), 90, np.uint8), np.full(SHAPE, 1.234, np.float32), CAMERA)
    coco.make_folders(tmp_path / "run")
    name = coco.write_frame(tmp_path / "run", "run_20260101120000", frame)["file_name"]

    def write(*annotations, rename=str, where="fixed.json", size=SHAPE):
        image = {"id": 7, "file_name": rename(name), "height": size[0], "width": size[1]}
        kinds = [{"id": n, "name": kind} for n, kind in enumerate(["mug", "Ignore", "background"])]
        entries = [{"image_id": 7, "category_id": 0} | entry for entry in annotations]
        (tmp_path / where).parent.mkdir(exist_ok=True)
        document = {"images": [image], "annotations": entries, "categories": kinds}
        (tmp_path / where).write_text(json.dumps(document))
        return tmp_path / where

    return write


@pytest.mark.parametrize(
    "rename",
    [
        str,
        lambda name: "images\\1/0a1b2c3d-" + name.split("/")[-1],
        lambda name: name.split("/")[-1].replace(".jpg", f"_jpg.rf.{'5e' * 16}.jpg"),
    ],
)
def test_depth_and_camera_are_found_by_the_pictures_name(labelled, rename):
    (frame,) = coco.find_labelled(labelled(rename=rename, where="export/instances.json"))
    sample = frame.read()
    assert (frame.source, sample.camera) == ("run", CAMERA)
    assert (sample.depth == 1234).all() and (sample.color == 90).all()
    assert (sample.labels == 1).all()


def test_every_form_of_mask_gives_the_same_labels(labelled):
    truth = np.ones(SHAPE, int)
    truth[2:8, 2:8] = 2
    plain = {"size": SHAPE, "counts": [26, *[6, 6] * 5, 6, 100]}
    for outline in (coco.annotation(truth == 2)["segmentation"], plain, [*SQUARE, [1, 1, 3, 3]]):
        (sample,) = coco.read_coco(labelled({"segmentation": outline, "iscrowd": 1}))
        assert np.array_equal(sample.labels, truth)


def test_small_objects_lie_on_top_and_boxes_and_ignored_areas_are_unknown(labelled):
    (sample,) = coco.read_coco(
        labelled(
            {"segmentation": [[3, 3, 5, 3, 5, 5, 3, 5]]},
            {"segmentation": SQUARE},
            {"segmentation": [], "bbox": [6, 6, 4, 4]},
            {"segmentation": [[12, 0, 1e12, 0, 1e12, 3, 12, 3]], "category_id": 1},
            {"segmentation": [[0, 0, 16, 0, 16, 12, 0, 12]], "category_id": 2},
        )
    )
    truth = np.ones(SHAPE, int)
    truth[6:10, 6:10], truth[:3, 12:], truth[2:8, 2:8], truth[3:5, 3:5] = 0, 0, 3, 2
    assert np.array_equal(sample.labels, truth)


@pytest.mark.parametrize(
    ("entry", "options", "cause"),
    [
        ({}, {"rename": lambda _: "frame_1.jpg"}, "frame_1.jpg, which is no picture"),
        ({}, {"size": (24, 32)}, "without resizing"),
        ({"segmentation": {"size": [9, 9], "counts": [81]}}, {}, "its mask is 9x9"),
        ({"segmentation": {"size": SHAPE, "counts": [5, 9000]}}, {}, "is damaged"),
        ({"segmentation": {"size": SHAPE, "counts": [5, 9]}}, {}, "is damaged"),
        ({"segmentation": [[1, 1, 5, 1, 5, "x"]]}, {}, "is damaged"),
        ({"segmentation": [[1, 1, 5, 1, 5, float("nan")]]}, {}, "is damaged"),
    ],
)
def test_bad_labels_are_refused(labelled, entry, options, cause):
    with pytest.raises(FrameError, match=cause):
        list(coco.read_coco(labelled(entry, **options)))


@pytest.mark.parametrize("text", ["[]", "{}", '{"images": [', '{"images": 3, "annotations": [1]}'])
def test_other_json_is_refused(tmp_path, text):
    (tmp_path / "annotations.json").write_text(text)
    with pytest.raises(FrameError, match="not in COCO's format"):
        coco.find_labelled(tmp_path)


@pytest.mark.parametrize("seed", range(10))
def test_a_yolo_polygon_keeps_pieces_and_holes(seed, tmp_path):
    noise = np.random.default_rng(seed).random((5, 6))
    mask = cv2.resize(noise, (320, 240), interpolation=cv2.INTER_CUBIC) > 0.45
    yolo.write_labels(tmp_path / "images" / "a.jpg", [mask])
    kind, *numbers = (tmp_path / "labels" / "a.txt").read_text().split()
    points = (np.array(numbers, float).reshape(-1, 2) * (320, 240)).astype(np.int32)
    drawn = cv2.fillPoly(np.zeros(mask.shape, np.uint8), [points], 1) > 0
    assert kind == "0" and (drawn != mask).sum() < 0.01 * mask.sum()
