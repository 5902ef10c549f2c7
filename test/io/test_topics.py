import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.errors import BagError
from rgbd_segmentation.io.recording import Recording
from rgbd_segmentation.io.topics import CameraTopics, find_topics, stated_settings
from support import messages as m
from support.bags import write_bag, write_ros1_bag

RGB = m.image(np.zeros((6, 8, 3), np.uint8), "rgb8")
MONO, INTEGER = (m.image(np.ones((6, 8), np.uint16), kind) for kind in ("mono16", "16UC1"))
FLOAT = m.image(np.ones((6, 8), np.float32), "32FC1")
INFO = m.info(rs.Camera.nominal((6, 8)))
CAMERA = {"/cam/rgb/image": RGB, "/cam/rgb/camera_info": INFO}


@pytest.fixture
def find(tmp_path):
    def topics_of(drafts, frames=None, given=None, **settings):
        frames = frames or {}
        records = [
            (t, m.START, d.stamped(m.START, frames.get(t, "eye"))) for t, d in drafts.items()
        ]
        path = write_bag(tmp_path / f"bag{len(list(tmp_path.iterdir()))}", records)
        with Recording(path) as recording:
            return find_topics(recording, given or CameraTopics(), rs.Settings(**settings))

    return topics_of


@pytest.mark.parametrize("depth", [MONO, INTEGER, FLOAT], ids=["mono16", "16UC1", "32FC1"])
@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("confidence/confidence_map", FLOAT),
        ("depth/depth_confidence", INTEGER),
        ("disparity/image", FLOAT),
        ("infra1/image_rect_raw", INTEGER),
        ("rgb/image_ir", MONO),
        ("rgb/object_mask", INTEGER),
        ("depth/labels", INTEGER),
        ("rgb/quality", FLOAT),
    ],
)
def test_other_images_are_not_taken_for_depth(find, depth, name, other):
    found = find(CAMERA | {f"/cam/{name}": other, "/cam/depth/depth_registered": depth})
    assert (found.color, found.depth) == ("/cam/rgb/image", "/cam/depth/depth_registered")


@pytest.mark.parametrize(
    "name", ["/cam/stereo/image_raw", "/cam/aligned_depth_to_infra1/image", "/ir_rig/depth/image"]
)
def test_depth_is_found_under_any_name_that_says_nothing_else(find, name):
    assert find(CAMERA | {name: MONO, "/cam/confidence": FLOAT}).depth == name


@pytest.mark.parametrize("images", [{"/cam/confidence": FLOAT}, {"/cam/a": MONO, "/cam/b": FLOAT}])
def test_doubtful_depth_is_a_question_that_the_user_can_answer(find, images):
    with pytest.raises(BagError, match="--depth-topic"):
        find(CAMERA | images)
    name = next(iter(images))
    assert find(CAMERA | images, given=CameraTopics(depth=name)).depth == name


def test_the_zstd_transport_is_found_by_what_it_packs(find):
    drafts = {
        "/cam/rgb/image/compressed": m.compressed(b"", "rgb8; jpeg compressed bgr8"),
        "/cam/rgb/image/zstd": m.zstd(RGB),
        "/cam/stereo/image/zstd": m.zstd(INTEGER),
        "/cam/rgb/camera_info": INFO,
    }
    assert find(drafts) == CameraTopics(*list(drafts)[1:])
    assert find(drafts | {"/cam/stereo/image": INTEGER}).depth == "/cam/stereo/image"


def test_a_picture_of_labels_is_not_taken_for_colour(find):
    images = {"/cam/segmentation/colored_map": RGB, "/cam/depth/image": FLOAT}
    assert find(CAMERA | images).color == "/cam/rgb/image"


@pytest.mark.parametrize("frame", ["wide", ""])
@pytest.mark.parametrize("info", ["/wide/camera_info", "/cam/ir/camera_info"])
def test_another_cameras_info_is_refused_unless_named(find, info, frame):
    drafts = {"/cam/rgb/image": RGB, "/cam/depth/image": FLOAT, info: INFO}
    with pytest.raises(BagError, match=f"(?s)--calibration.*--info-topic.*{info}"):
        find(drafts, {info: frame})
    assert find(drafts, {info: frame}, CameraTopics(info=info)).info == info
    assert find(drafts, {info: frame}, estimate_depth=True).info == ""


@pytest.mark.parametrize(
    ("info", "frame"),
    [("/cam/rgb/camera_info", "link"), ("/calibration/info", "/eye"), ("/cam/camera_info", "")],
)
def test_a_namespace_or_a_frame_id_ties_info_to_its_camera(find, info, frame):
    jpeg = m.compressed(b"", "rgb8; jpeg compressed bgr8")
    drafts = {"/cam/rgb/image/compressed": jpeg, "/cam/depth/image": FLOAT, info: INFO}
    assert find(drafts, {info: frame}).info == info


@pytest.mark.parametrize("option", ["Depth Units", "Depth_Units"])
def test_a_realsense_bag_states_its_depth_scale(tmp_path, option):
    def units(sensor, value):
        draft = m.Draft("std_msgs/msg/Float32", {"data": value})
        return f"/device_0/{sensor}/option/{option}/value", m.START, draft

    path = write_ros1_bag(tmp_path / "in.bag", [units("sensor_1", 0.5), units("sensor_0", 0.00025)])
    topics = CameraTopics(depth="/device_0/sensor_0/Depth_0/image/data")
    with Recording(path) as recording:
        assert stated_settings(recording, topics, rs.Settings()).depth_scale == 0.00025
        assert stated_settings(recording, topics, rs.Settings(depth_scale=0.1)).depth_scale == 0.1
        assert stated_settings(recording, CameraTopics(depth="/d"), rs.Settings()) == rs.Settings()


def test_the_sdks_own_bag_is_understood(data):
    (path,) = data.glob("bags/librealsense*")
    with Recording(path) as recording:
        topics = find_topics(recording, CameraTopics(), rs.Settings())
        assert topics.info == "/device_0/sensor_1/Color_0/info/camera_info"
        assert topics.depth_info == "/device_0/sensor_0/Depth_0/info/camera_info"
        assert stated_settings(recording, topics, rs.Settings()).depth_scale == 0.001
