"""Each driver as it really behaves, and each transport, over DDS."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.depth import to_millimetres
from rgbd_segmentation.evaluation.scenes import OBJECT, demo_room
from rgbd_segmentation.ros import launching
from rgbd_segmentation.synthetic.raycast import cast
from support import messages as m
from support.frames import SMALL, arrays, f_score, room
from support.rig import TOPICS, drafts, qos

NO_HEADER = {"stamp": {"sec": 0, "nanosec": 0}, "frame_id": ""}
BALL = 16
LENS = (0.4, -0.3, 0.001, 0.0, 0.05, 0.1, -0.2, 0.03)


def seen_by(camera, shift=0.0):
    """Colour, millimetres and the object's mask, from `shift` metres to the right."""
    scene = demo_room()
    view = replace(scene.view, position=scene.view.position + shift * scene.view.axes[:, 0])
    color, depth, labels = cast(scene.bodies, view, scene.light, camera, camera.shape)
    return color.clip(0, 255).astype(np.uint8), to_millimetres(depth), labels == OBJECT


def as_driver(start, camera, topics, **settings):
    """A node set up as the launch argument `camera` does, and a peer on the driver's topics."""
    rig = start(**launching.camera_parameters({"camera": camera}), **settings)
    rig.topics = list(topics)
    return rig


def in_link_frame(point):
    right, down, forward = point
    return np.array([forward, -right, -down])


def in_frame(frame_id, *parts):
    return [part.but(header={"frame_id": frame_id}) for part in parts]


def assert_finds_the_bottle(rig, parts, truth, depth_lag=0, link_frame=False):
    mask, pose = rig.ask(parts, ("object/mask", "object/pose"), depth_lag)
    assert f_score(m.pixels_of(mask), truth) > 0.93
    at, centre = pose.pose.position, demo_room().centre_of(OBJECT)
    if link_frame:
        centre = in_link_frame(centre)
    assert np.linalg.norm(centre - (at.x, at.y, at.z)) < 0.1  # the camera sees only its front
    return mask


def test_openni2_with_differing_stamps_and_either_unit(start):
    names = ("rgb/image_raw", "depth_raw/image", "rgb/camera_info")
    rig = as_driver(start, "openni2", [f"camera/{name}" for name in names])
    color, depth, info = drafts()
    for form in (depth, m.image(m.metres(room().depth), "32FC1")):
        assert_finds_the_bottle(rig, [color, form, info], room().mask, depth_lag=-14_000_000)


def test_an_older_openni2_in_the_nodes_own_namespace(start):
    rig = as_driver(start, "openni2", ("rgb/image_raw", "depth/image_raw", "rgb/camera_info"))
    assert_finds_the_bottle(rig, drafts(), room().mask)


def kinect_v1_frame():
    infrared = replace(room().camera, fx=290, fy=290)
    color, _, info = drafts()
    header = {"frame_id": "kinect_depth"}
    depth = m.image(seen_by(infrared, -0.025)[1], "16UC1").but(header=header)
    return [color.but(header=NO_HEADER), depth, info.but(header=NO_HEADER), m.info(infrared)]


def test_kinect_v1_with_no_stamp_and_unregistered_depth(start):
    topics = ("image_raw", "depth/image_raw", "camera_info", "depth/camera_info")
    rig = as_driver(start, "kinect_v1", [f"kinect/{topic}" for topic in topics])
    mask = assert_finds_the_bottle(rig, kinect_v1_frame(), room().mask)
    assert mask.header.frame_id == "kinect_rgb"
    (filled,) = rig.ask(kinect_v1_frame(), ["depth_filled"])
    errors = abs(m.pixels_of(filled).astype(int) - seen_by(room().camera)[1])
    assert np.mean(errors[cv2.dilate(room().mask.view("u1"), np.ones((9, 9))) > 0] < 30) > 0.93


@pytest.mark.parametrize(("size", "suffix"), [("qhd", ".tif"), ("hd", ".png"), ("sd", None)])
def test_kinect2_bridge_with_bgr_and_plain_compressed_depth(start, size, suffix):
    sample = room({"qhd": (540, 960), "hd": (1080, 1920), "sd": (424, 512)}[size])
    names = ("image_color_rect", "image_depth_rect" + "/compressed" * bool(suffix), "camera_info")
    rig = as_driver(
        start,
        "kinect_v2" if size == "qhd" else f"kinect_v2_{size}",
        [f"kinect2/{size}/{name}" for name in names],
        depth_image_transport="compressed" if suffix else "raw",
    )
    _, depth, info = drafts(sample)
    depth = m.compressed(m.encoded(sample.depth, suffix), "16UC1") if suffix else depth
    assert_finds_the_bottle(
        rig, [m.image(sample.color[..., ::-1], "bgr8"), depth, info], sample.mask
    )


def test_azure_kinect_with_bgra_and_a_distorting_lens(start):
    camera = replace(room().camera, distortion=LENS)
    color, depth, truth = seen_by(camera)
    topics = ("rgb/image_raw", "depth_to_rgb/image_raw", "rgb/camera_info")
    parts = [
        m.image(m.with_alpha(color[..., ::-1]), "bgra8"),
        m.image(depth, "16UC1"),
        m.info(camera, distortion_model="rational_polynomial"),
    ]
    rig = as_driver(start, "azure_kinect", topics)
    assert_finds_the_bottle(rig, parts, truth)
    points = np.frombuffer(rig.ask(parts, ["cloud"])[0].data, "f4").reshape(*SMALL, 5)
    assert camera.project(points[10:11, 10, :3])[0] == pytest.approx((10, 10), abs=0.1)


def test_realsense_once_alignment_is_on(start):
    names = ("color/image_raw", "aligned_depth_to_color/image_raw", "color/camera_info")
    topics = [f"/robot/camera/camera/{name}" for name in names]
    rig = as_driver(start, "realsense", topics, namespace="/robot/head")
    color, _, info = drafts()
    rig.says(f"nothing publishes {topics[1]}", lambda: rig.send([color, None, info]))
    assert_finds_the_bottle(rig, drafts(), room().mask)


def test_orbbec_once_it_is_registered_and_calibrated(start):
    names = ("color/image_raw", "depth/image_raw", "color/camera_info")
    rig = as_driver(start, "orbbec", [f"camera/{name}" for name in names])
    rig.listen("object/mask")
    color, depth, info = drafts()
    unregistered = depth.but(header={"frame_id": "camera_depth_optical_frame"})
    rig.says("set aligned to true", lambda: rig.send([color, unregistered, info]))
    broken = info.but(k=np.full(9, np.nan), p=np.zeros(12))
    rig.says("not calibrated", lambda: rig.send([color, depth, broken]))
    assert not rig.heard["object/mask"]
    assert_finds_the_bottle(rig, drafts(), room().mask)


def test_gazebo_with_infinities_and_simulated_time(start):
    names = ("image", "depth_image", "camera_info")
    rig = as_driver(start, "gazebo", [f"rgbd_camera/{name}" for name in names])
    rig.stamp, (color, _, info), depth = 0, drafts(), m.metres(room().depth, np.inf)
    depth[-20:, :30] = -np.inf
    parts = [color, m.image(depth, "32FC1"), info]
    assert_finds_the_bottle(rig, parts, room().mask)  # with an <optical_frame_id>
    parts = in_frame("camera_link", *parts)
    assert_finds_the_bottle(rig, parts, room().mask, link_frame=True)
    point = dict(zip("xyz", in_link_frame(demo_room().centre_of(BALL)), strict=True))
    kind, header = "geometry_msgs/msg/PointStamped", {"frame_id": "camera_link"}
    rig.tell("select_point", kind, point=point, header=header)
    rig.until(lambda: "following the object" in rig.log)
    assert f_score(m.pixels_of(rig.ask(parts)[1]), room().labels == BALL) > 0.9


def bgra_and_metres():
    color = m.image(m.with_alpha(room().color[..., ::-1]), "bgra8")
    return color, m.image(m.metres(room().depth), "32FC1"), drafts()[2]


def test_zed_with_metres_or_millimetres(start):
    names = ("rgb/color/rect/image", "depth/depth_registered", "rgb/color/rect/camera_info")
    rig = as_driver(start, "zed", [f"zed/zed_node/{name}" for name in names])
    color, depth, info = bgra_and_metres()
    for form in (depth, m.image(room().depth, "mono16")):
        parts = in_frame("zed_left_camera_frame_optical", color, form, info)
        assert_finds_the_bottle(rig, parts, room().mask)


def test_oak_with_bgr_and_differing_stamps(start):
    names = ("rgb/image_raw", "stereo/image_raw", "rgb/camera_info")
    rig = as_driver(start, "oak", [f"oak/{name}" for name in names])
    color = m.image(room().color[..., ::-1], "bgr8")
    parts = in_frame("oak_rgb_camera_optical_frame", color, *drafts()[1:])
    assert_finds_the_bottle(rig, parts, room().mask, depth_lag=-9_000_000)


def test_webots_with_two_link_frames(start):
    topics = ("camera/image_color", "range_finder/image", "camera/camera_info")
    rig, (color, depth, info) = as_driver(start, "webots", topics), bgra_and_metres()
    parts = [
        *in_frame("camera", color),
        *in_frame("range_finder", depth),
        *in_frame("camera", info),
    ]
    assert_finds_the_bottle(rig, parts, room().mask, link_frame=True)


def test_isaac_sim_with_camera_info_faster_than_its_images(start):
    rig = as_driver(start, "isaac_sim", ("rgb", "depth", "camera_info"))
    parts = in_frame("sim_camera", drafts()[0], *bgra_and_metres()[1:])
    assert_finds_the_bottle(rig, parts, room().mask)
    seen = len(rig.heard["diagnostics"])
    rig.until(
        lambda: len(rig.heard["diagnostics"]) > seen + 4,
        lambda: [rig.send(own) for own in (parts, *3 * [[None, None, parts[2]]])],
    )
    assert not any("being lost" in status.message for status in rig.heard["diagnostics"][-2:])


def test_raw_forms_of_one_frame_give_the_same_result(rig):
    color, depth, camera = arrays(room())
    for parts in (
        [m.image(color[..., ::-1], "bgr8", padding=4), m.image(depth, "mono16", big_endian=True)],
        [m.image(m.with_alpha(color), "rgba8"), m.image(m.metres(depth), "32FC1", padding=8)],
    ):
        rig.stamp -= 1000 * m.SECOND  # a jump back, so that tracking starts afresh
        (mask,) = rig.ask([*parts, m.info(camera)], ["object/mask"])
        assert (m.pixels_of(mask) == 255 * rs.extract_object(color, depth, camera)).all()
    for draft in (m.yuv(color, "yuv422"), m.bayer(color, "grbg"), m.image(color[..., 1], "mono8")):
        rig.stamp -= 1000 * m.SECOND
        assert_finds_the_bottle(rig, [draft, *drafts()[1:]], room().mask)


def test_resolution_binning_and_roi_may_change_in_mid_stream(rig):
    large = room((480, 640))
    assert_finds_the_bottle(rig, drafts(large), large.mask)
    assert_finds_the_bottle(
        rig, [*drafts()[:2], m.info(large.camera, binning_x=2, binning_y=2)], room().mask
    )
    assert_finds_the_bottle(rig, [drafts(large)[0], drafts()[1], m.info(large.camera)], large.mask)
    roi, part = dict(x_offset=200, y_offset=40, width=400, height=400), np.s_[40:440, 200:600]
    parts = [m.image(large.color[part], "rgb8"), m.image(large.depth[part], "16UC1")]
    assert_finds_the_bottle(rig, [*parts, m.info(large.camera, roi=roi)], large.mask[part])


def test_compressed_transports(start):
    rig = start(image_transport="compressed", depth_image_transport="compressedDepth")
    rig.topics[:2] = f"{TOPICS[0]}/compressed", f"{TOPICS[1]}/compressedDepth"
    color, depth, camera = arrays(room())
    picture = m.compressed(m.encoded(color, ".png"), "rgb8; png compressed bgr8")
    for codec in ("png", "rvl"):
        parts = [picture, m.compressed_depth(depth, codec), m.info(camera)]
        filled, overlay = map(m.pixels_of, rig.ask(parts, ["depth_filled", "overlay"]))
        assert (filled == depth)[depth > 0].all() and overlay.shape == color.shape
    inverse = np.nan_to_num(10100 / m.metres(depth) - 1009).round().astype(np.uint16)
    parts[0] = m.compressed(m.encoded(color, ".jpg"), "rgb8; jpeg compressed bgr8")
    parts[1] = m.compressed_depth(inverse, "png", "32FC1", 10100, -1009)
    assert_finds_the_bottle(rig, parts, room().mask)


def test_the_zstd_transport(start):
    rig, (color, depth, info) = (
        start(image_transport="zstd", depth_image_transport="zstd"),
        drafts(),
    )
    rig.topics[:2] = f"{TOPICS[0]}/zstd", f"{TOPICS[1]}/zstd"
    assert_finds_the_bottle(rig, [m.zstd(color), m.zstd(depth), info], room().mask)


def test_camera_info_that_was_sent_once_before_the_start(start):
    rig = start()
    rig.qos = qos.QoSProfile(depth=1, durability=qos.DurabilityPolicy.TRANSIENT_LOCAL)
    rig.publish(TOPICS[2], drafts()[2].stamped())
    rig.qos = 10
    assert_finds_the_bottle(rig, drafts()[:2], room().mask)


def test_a_calibration_file_in_place_of_camera_info(start, tmp_path):
    rig, file = start(), tmp_path / "camera.yaml"
    rig.says("set calibration to a file", lambda: rig.send(drafts()[:2]))
    file.write_text(f"camera_matrix: {room().camera.matrix.ravel().tolist()}")
    assert rig.set("calibration", str(file)).successful
    assert_finds_the_bottle(rig, drafts()[:2], room().mask)
