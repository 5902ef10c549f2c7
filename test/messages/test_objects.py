"""The objects' messages, in a robot's own frame."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rgbd_segmentation import Settings
from rgbd_segmentation.core.prompts import bounds
from rgbd_segmentation.core.transforms import transformed
from rgbd_segmentation.evaluation.scenes import OBJECT, demo_room
from rgbd_segmentation.messages import wire
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.messages.pairing import COLOR
from rgbd_segmentation.messages.placing import place
from rgbd_segmentation.messages.stream import Stream
from rgbd_segmentation.messages.tf import TransformBuffer
from support import messages as m
from support.frames import room
from support.robot import BASE, COUNT, link, miss, mount, points_of, pose, table, xyz

FLAT = {"labels", "object/mask", "object/state", "objects/labels", "objects/detections_2d"}
FLAT |= {"overlay", "depth_filled", "depth_valid"}
TOOL = pose((0.1, 0.2, 0.9), (2, 1, 0.5))  # in base_link; its z is not up


class Robot:
    def __init__(self, **settings):
        self.stream, self.tf = Stream(Settings(**settings), ("color", "depth")), TransformBuffer()
        self.stream.intake.add_info(COLOR, m.info(table()[1].camera).message())
        self.stamp = m.START
        for fixed in (("odom", "base_link", BASE), ("base_link", m.FRAME, mount())):
            self.link(*fixed)

    def link(self, *arguments):
        self.tf.add(link(*arguments).message(), static=True)
        return self

    def look(self, sample=None):
        sample, self.stamp = sample or table()[1], self.stamp + m.SECOND // 10
        drafts = m.image(sample.color, "rgb8"), m.image(sample.depth, "16UC1")
        images = [draft.stamped(self.stamp).message() for draft in drafts]
        where = place(self.tf, *images, self.stream.pipeline.settings)
        self.answer = self.stream.answer(*images, OUTPUTS, where)
        decode = wire.TYPES.deserialize_cdr
        return {name: decode(data, OUTPUTS[name].typename) for name, data in self.answer.messages()}


@cache
def seen(target):
    robot = Robot(target_frame=target).link("base_link", "tool", TOOL)
    return robot.look(), json.loads(robot.answer.snapshot())


def centres(outputs):
    return {
        int(d.id): xyz(d.bbox.center.position) for d in outputs["objects/detections"].detections
    }


def markers(outputs, namespace, topic="objects/markers"):
    return {marker.id: marker for marker in outputs[topic].markers if marker.ns == namespace}


@pytest.mark.parametrize(
    ("target", "frame"), [("odom", pose()), ("base_link", BASE), ("tool", BASE @ TOOL)]
)
def test_every_3d_output_is_in_the_target_frame(target, frame):
    outputs, snapshot = seen(target)
    for name in outputs.keys() - {"object/state"}:
        message = outputs[name]
        for part in getattr(message, "markers", None) or [
            message,
            *getattr(message, "detections", ()),
        ]:
            assert part.header.frame_id == (m.FRAME if name in FLAT else target)
            assert wire.stamp_of(part) == m.START + m.SECOND // 10
    assert outputs.keys() == OUTPUTS.keys() and snapshot["frame_id"] == target
    assert np.median(miss([*centres(outputs).values()], frame)) < 0.015
    assert miss([xyz(outputs["object/pose"].pose.position)], frame).min() < 0.03
    for name in ("cloud", "object/cloud", "objects/cloud"):
        own, fixed = (points_of(o[name])[0] for o in (outputs, seen("odom")[0]))
        np.testing.assert_allclose(transformed(own, frame), fixed, atol=1e-5)
    top = next(s for s in snapshot["surfaces"] if s["kind"] == "support")
    np.testing.assert_allclose(frame[:3, :3] @ top["normal"], (0, 0, 1), atol=0.02)
    np.testing.assert_allclose(np.dot(top["outline"], top["normal"]), top["offset"], atol=1e-4)
    outline = np.array([*map(xyz, markers(outputs, "support", "surfaces")[top["id"]].points)])
    assert (outline[0] == outline[-1]).all() and abs(transformed(outline, frame)[:, 2]).max() < 0.01


def test_all_topics_tell_of_the_same_objects():
    outputs, snapshot = seen("base_link")
    labels, (points, ids) = (
        m.pixels_of(outputs["objects/labels"]),
        points_of(outputs["objects/cloud"]),
    )
    listed = {found["id"]: found for found in snapshot["objects"]}
    assert {*np.unique(labels)} - {0} == {*ids} == listed.keys() == centres(outputs).keys()
    pairs = outputs["objects/detections"].detections, outputs["objects/detections_2d"].detections
    for solid, flat in zip(*pairs, strict=True):
        number, size = int(solid.id), xyz(solid.bbox.size)
        own, (x, y, width, height) = listed[number], bounds(labels == number)
        assert flat.id == solid.id == markers(outputs, "objects/ids")[number].text
        assert solid.results[0].hypothesis.score == flat.results[0].hypothesis.score == own["score"]
        assert (
            solid.bbox.center
            == solid.results[0].pose.pose
            == markers(outputs, "objects")[number].pose
        )
        assert (size.tolist(), centres(outputs)[number].tolist()) == (own["size"], own["centre"])
        centre = flat.bbox.center.position
        assert (centre.x, centre.y) == (x + width / 2, y + height / 2)
        assert (flat.bbox.size_x, flat.bbox.size_y) == (width, height)
        reach = np.linalg.norm(points[ids == number] - own["centre"], axis=1).max()
        assert reach < np.linalg.norm(size) / 2 + 0.015


@pytest.mark.parametrize("typename", [wire.IMAGE, wire.POINT_CLOUD])
@pytest.mark.parametrize("size", range(5))
def test_bulk_is_serialised_as_rosbags_does(typename, size):
    fields = {"header": wire.header(7, "x" * size), "data": np.arange(3 * size, dtype="u1")}
    fields |= {"is_dense": True} if typename == wire.POINT_CLOUD else {}
    expected = wire.TYPES.serialize_cdr(wire.build(typename, fields), typename)
    assert wire.serialize(typename, fields) == expected


@pytest.mark.parametrize("settings", [{"mode": "scene"}, {"mode": "object"}])
def test_every_mode_lists_the_objects(settings):
    found = centres(Robot(target_frame="base_link", **settings).look())
    assert np.median(miss([*found.values()])) < 0.015


@pytest.mark.filterwarnings("ignore::rgbd_segmentation.NoDepthWarning")
def test_a_frame_without_depth_gives_empty_lists():
    sample = replace(table()[1], depth=np.zeros_like(table()[1].depth))
    outputs = Robot(target_frame="base_link", robot_frames=["base_link"]).look(sample)
    assert not (centres(outputs) or outputs["objects/detections_2d"].detections)
    assert outputs["obstacles"].width == outputs["objects/cloud"].width == 0


def test_without_its_transform_a_frame_gives_only_images():
    assert Robot(target_frame="nowhere").look().keys() == FLAT


def test_remembered_objects_stay_put_while_the_base_turns():
    robot, scene = Robot(target_frame="base_link"), table()[0]
    before = centres([robot.look() for _ in range(3)][-1])
    turned = BASE @ pose(turn=(0, 0, 2))
    camera = turned @ mount()
    away = replace(scene, view=replace(scene.view, position=camera[:3, 3], axes=camera[:3, :3]))
    faint = markers(
        robot.link("odom", "base_link", turned).look(away.shoot((240, 320))), "remembered"
    )
    assert faint.keys() == before.keys() and all(0 < box.color.a < 0.3 for box in faint.values())
    for number, box in faint.items():
        now = transformed(xyz(box.pose.position), turned)
        np.testing.assert_allclose(now, transformed(before[number], BASE), atol=0.01)


def test_ids_and_the_choice_outlast_a_late_start_of_odometry():
    robot = Robot(target_frame="base_link")
    robot.tf = TransformBuffer()
    before = centres(robot.link("base_link", m.FRAME, mount()).look())
    robot.stream.pipeline.choose(id=max(before))
    robot.look()
    pose_before, outputs = (
        robot.answer.result.frame.pose,
        robot.link("odom", "base_link", BASE).look(),
    )
    assert robot.answer.place.fixed_frame == "odom" and outputs["object/state"].data == "chosen"
    np.testing.assert_allclose(robot.answer.result.frame.pose, pose_before, atol=1e-9)
    for number, centre in centres(outputs).items():
        np.testing.assert_allclose(centre, before[number], atol=0.01)


def test_the_workspace_is_in_the_target_frame_and_not_the_fixed_one():
    across = sorted(centre[1] for centre in centres(seen("base_link")[0]).values())
    gap = np.diff(across).argmax()
    box = (-9, np.mean(across[gap : gap + 2]), 0.7, 9, 9, 9)
    inside = centres(Robot(target_frame="base_link", workspace=box).look()).values()
    np.testing.assert_allclose(sorted(centre[1] for centre in inside), across[gap + 1 :], atol=0.01)
    unknown = Robot(target_frame="nowhere", workspace=(-9, -9, -9, 9, 9, 9)).look()
    assert not m.pixels_of(unknown["objects/labels"]).any()


def test_what_is_near_the_robots_frames_is_no_object_and_no_obstacle():
    scene, sample = table()
    label = OBJECT + np.bincount(sample.labels.ravel())[OBJECT:].argmax()
    body = scene.body(label)
    radius = 1.1 * np.linalg.norm(body.half_size)
    robot = Robot(target_frame="odom", robot_frames=["elbow", "hand"], robot_radius=radius)
    robot.link("odom", "hand", pose(body.centre)).link("hand", "elbow", pose((0, 0, 0.5)))
    outputs = robot.look()
    assert m.pixels_of(seen("odom")[0]["objects/labels"])[sample.labels == label].mean() > 0.5
    assert m.pixels_of(outputs["objects/labels"])[sample.labels == label].mean() < 0.05
    assert 0 < len(centres(outputs)) < COUNT
    assert np.linalg.norm(points_of(outputs["obstacles"])[0] - body.centre, axis=1).min() > radius


def test_obstacles_are_all_but_the_floor_thinned():
    outputs = Robot(target_frame="odom").link("odom", m.FRAME, demo_room().view.pose).look(room())
    points, everything = (points_of(outputs[name])[0] for name in ("obstacles", "cloud"))
    assert np.mean(points[:, 2] < 0.01) < 0.01 and np.nanmean(everything[:, 2] < 0.01) > 0.2
    cells, raised = (
        {*map(tuple, np.floor(p / 0.05))} for p in (points, everything[everything[:, 2] > 0.1])
    )
    assert len(cells) == pytest.approx(len(points), abs=2) and len(cells & raised) > 0.9 * len(
        raised
    )
