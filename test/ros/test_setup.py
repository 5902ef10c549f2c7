"""The parts of the node that need no ROS."""

import pytest

from rgbd_segmentation.errors import SettingError
from rgbd_segmentation.io.resources import camera_preset
from rgbd_segmentation.messages.pairing import COLOR, DEPTH
from rgbd_segmentation.messages.wire import stamp_of
from rgbd_segmentation.ros import launching, topic_search
from rgbd_segmentation.ros.synchronizer import Synchronizer
from rgbd_segmentation.settings import DEFAULTS, Settings
from support import messages as m
from support.frames import room

MS = 10**6
REALSENSE = ("color/image_raw", "aligned_depth_to_color/image_raw", "color/camera_info")


def test_every_setting_is_a_launch_argument():
    defaults = {name: value for name, value in DEFAULTS.items() if value != ""}
    values = launching.parameters({name: str(value) for name, value in DEFAULTS.items()})
    assert values.keys() == defaults.keys() and Settings().changed(**values) == Settings()


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("max_depth", "1.5", 1.5),
        ("depth_scale", "1e-4", 0.0001),
        ("threads", "1", 1),
        ("aligned", "True", True),
        ("depth_offset", "[-0.025, 0, 0]", [-0.025, 0.0, 0.0]),
        ("optical_frame", "true", "true"),
        ("calibration", "a: [b].yaml", "a: [b].yaml"),
    ],
)
def test_an_argument_takes_its_settings_type(name, text, value):
    assert repr(launching.parameters({name: text})) == repr({name: value})


@pytest.mark.parametrize("name", ["max_depth", "aligned", "depth_offset", "mode", "use_sim_time"])
def test_a_bad_argument_is_refused_by_name(name):
    with pytest.raises(SettingError, match=f"{name} must be"):
        launching.parameters({name: "1, 2"})


def search_for(camera, namespace, **fixed):
    given = {role: f"{namespace}/{own}" for role, own in launching.TOPICS.items()} | fixed
    return topic_search.TopicSearch(camera_preset(camera), namespace, given, fixed)


def found(search, *published):
    search.update(lambda _, topic: topic in published)
    return list(search.topics[:3])


def under(place, names=REALSENSE):
    return [f"{place}/{name}" for name in names]


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(topic_search, "_GRACE", -1)


@pytest.mark.parametrize(
    "place", ["/robot/head/camera/camera", "/robot/head/camera", "/robot/head", "/camera/camera"]
)
def test_a_driver_is_found_wherever_it_was_launched(no_grace, place):
    assert found(search_for("realsense", "/robot/head"), *under(place)) == under(place)


def test_an_older_zed_is_found():
    topics = under("/zed/zed_node", ("rgb/image_rect_color", "depth/depth_registered"))
    assert found(search_for("zed", "/"), *topics) == [*topics, "/zed/zed_node/rgb/camera_info"]


def test_the_nodes_own_camera_wins_and_is_never_given_up(no_grace):
    search, own, other = search_for("realsense", "/head"), under("/head"), under("/camera/camera")
    assert found(search, *other) == other
    assert found(search, *other, *own) == own
    assert found(search, *other) == own


def test_a_camera_elsewhere_is_not_taken(no_grace):
    assert found(search_for("realsense", "/head"), *under("/hand/camera"))[0].startswith("/head")
    search = search_for("default", "/head")
    assert found(search, "/rgb/image_rect_color")[0] == "/head/rgb/image_rect_color"


def test_a_named_topic_stays(no_grace):
    search = search_for("realsense", "/head", info="/mine")
    assert found(search, *under("/head/camera")) == [*under("/head/camera")[:2], "/mine"]


def synchronized(images, **settings):
    """`images` are (side, stamp, arrival). Returns the synchronizer and its pairs' stamps."""
    pairs, draft = [], m.image(room().depth[:2, :2], "16UC1")
    synchronizer = Synchronizer(
        Settings().changed(**settings),
        lambda *pair: pairs.append([stamp_of(image) for image in pair]),
    )
    for side, stamp, arrival in sorted(images, key=lambda image: image[2]):
        synchronizer.add(side, draft.stamped(stamp).message(), arrival)
    return synchronizer, pairs


def camera(period, offset=0, delay=0, clock=0):
    stamps = range(m.START, m.START + 200 * period, period)
    depths = [(DEPTH, at + offset + clock, at + offset + delay) for at in stamps]
    return [(COLOR, at, at) for at in stamps] + depths


@pytest.mark.parametrize("sync", ["auto", "approximate", "nearest", "arrival", "exact"])
def test_a_lost_image_costs_one_frame_at_60_hz(sync):
    images = camera(16 * MS)
    del images[50]
    pairs = synchronized(images, sync=sync)[1]
    assert len(pairs) == 199 and all(color == depth for color, depth in pairs)


def test_a_lone_pair_is_answered_after_a_wait():
    synchronizer, pairs = synchronized([(COLOR, 100 * MS, 0), (DEPTH, 105 * MS, 0)])
    synchronizer.tick()
    assert not pairs
    for _ in range(5):
        synchronizer.tick()
    assert pairs == [[100 * MS, 105 * MS]]


@pytest.mark.parametrize(
    ("images", "settings", "words"),
    [
        (camera(33 * MS, delay=3000 * MS), {}, "/depth comes 3.0 s later than /color"),
        (camera(33 * MS, delay=-2000 * MS), {}, "/color comes 2.0 s later than /depth"),
        (camera(33 * MS, clock=-(10**15)), {}, "differ by 1000000 s"),
        (camera(100 * MS, 30 * MS), {}, "30 ms apart. Raise max_pair_gap"),
        (camera(30 * MS, 15 * MS), {}, "15 ms apart. That is half a frame period"),
        (camera(30 * MS, MS // 50), {"sync": "exact"}, "0.02 ms apart. Set sync to approximate"),
    ],
)
def test_it_says_why_nothing_pairs(images, settings, words):
    end = min(max(at for side, _, at in images if side == own) for own in (COLOR, DEPTH))
    synchronizer, pairs = synchronized([i for i in images if i[2] <= end], **settings)
    assert not pairs and words in synchronizer.why_unpaired(["/color", "/depth"])


def test_a_flawless_stream_pairs_as_in_message_filters():
    filters = pytest.importorskip("message_filters", reason="comes with a ROS 2 installation")
    from sensor_msgs.msg import Image

    images, expected = camera(33 * MS, 7 * MS), []
    sources = [filters.SimpleFilter(), filters.SimpleFilter()]
    oracle = filters.ApproximateTimeSynchronizer(sources, queue_size=10, slop=0.02)
    oracle.registerCallback(lambda *pair: expected.append([stamp_of(image) for image in pair]))
    for side, stamp, _ in sorted(images, key=lambda image: image[2]):
        image = Image()
        image.header.stamp.sec, image.header.stamp.nanosec = divmod(stamp, m.SECOND)
        sources[side].signalMessage(image)
    assert len(expected) == 200 and synchronized(images)[1] == expected
