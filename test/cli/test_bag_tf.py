"""`bag --target-frame`, which reads tf with no ROS."""

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from rgbd_segmentation.messages.wire import stamp_of
from support import bags
from support import messages as m
from support.commands import fails, run, succeeds
from support.robot import BASE, link, miss, mount, pose, table, xyz

OPTIONS = "--outputs", "labels", "objects/detections", "--target-frame"


def records(frames=3, transforms=3, late=0, space=""):
    """Each image lies between two transforms, of which neither is right for it."""
    sample = table()[1]
    images = {bags.COLOR: m.image(sample.color, "rgb8"), bags.DEPTH: m.image(sample.depth, "16UC1")}
    found = [(f"{space}/tf_static", m.START + 9 * m.SECOND, link("base_link", m.FRAME, mount()))]
    for stamp in range(m.START, m.START + frames * bags.PERIOD, bags.PERIOD):
        for topic, draft in (images | {bags.INFO: m.info(sample.camera)}).items():
            found.append((space + topic, stamp, draft.stamped(stamp)))
    for number in range(transforms + 1):
        stamp = m.START + number * bags.PERIOD - bags.PERIOD // 2
        swaying = BASE @ pose((0, 0, 0.2 * (-1) ** number))
        found.append((f"{space}/tf", stamp + late, link("odom", "base_link", swaying, stamp)))
    return sorted(found, key=lambda record: record[1])


@pytest.mark.parametrize("late", [0, m.SECOND])
def test_detections_are_interpolated_and_carry_their_definitions(tmp_path, late):
    other = [("/other/tf_static", m.START, link("odom", "base_link", pose()))]
    source = bags.write_bag(tmp_path / "in", other + records(late=late, space="/own"))
    succeeds("bag", source, tmp_path / "out", *OPTIONS, "odom")
    with AnyReader([tmp_path / "out"]) as reader:  # which knows no type of its own
        own = [c for c in reader.connections if c.topic.endswith("detections")]
        arrays = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(own)]
    assert [stamp_of(array) - m.START for array in arrays] == [0, bags.PERIOD, 2 * bags.PERIOD]
    for array in arrays:
        centres = [xyz(found.bbox.center.position) for found in array.detections]
        assert array.header.frame_id == "odom" and np.median(miss(centres, pose())) < 0.015


@pytest.mark.parametrize(
    ("target", "status", "placed", "cause"),
    [("odom", 0, 2, "'odom' to 'base_link' ends"), ("nowhere", 3, 0, "no frame 'nowhere'")],
)
def test_frames_without_a_transform_keep_their_images(tmp_path, target, status, placed, cause):
    source = bags.write_bag(tmp_path / "in", records(transforms=2))
    outcome = run("bag", source, tmp_path / "out", *OPTIONS, target)
    assert outcome.status == status and cause in outcome.out
    found = bags.read_bag(tmp_path / "out")
    assert (len(found["labels"]), len(found.get("objects/detections", ()))) == (3, placed)


def test_depth_that_is_recorded_too_late_is_named_as_that(tmp_path):
    color, depth = (m.image(np.zeros((8, 8), "u2"), kind) for kind in ("mono16", "16UC1"))
    found = [(bags.INFO, m.START, m.info(table()[1].camera).stamped())]
    for stamp in range(m.START, m.START + 30 * m.SECOND, bags.PERIOD):
        found += [(bags.COLOR, stamp, color.but(encoding="mono8").stamped(stamp))]
        if stamp < m.START + 15 * m.SECOND:
            found += [(bags.DEPTH, stamp + 12 * m.SECOND, depth.stamped(stamp))]
    source = bags.write_bag(tmp_path / "in", sorted(found, key=lambda record: record[1]))
    error = fails("bag", source, tmp_path / "out")
    assert "recorded 12.0 s apart" in error and "--max-pair-gap" not in error
