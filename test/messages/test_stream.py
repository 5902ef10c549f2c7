from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import FrameError, Settings
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.messages.pairing import COLOR
from rgbd_segmentation.messages.stream import Stream
from rgbd_segmentation.messages.wire import stamp_of
from support import messages as m
from support.frames import f_score, room, wall


def published(color=None, depth=None, depth_camera=None, **settings):
    color = color or m.image(room().color, "rgb8").stamped()
    depth = depth or m.image(room().depth, "16UC1").stamped(m.START + 5)
    return m.published(color, depth, room().camera, depth_camera, **settings)


def test_outputs_carry_the_colour_images_header():
    outputs = published()
    assert outputs.keys() == OUTPUTS.keys()
    stamped = [*outputs["markers"].markers, *(o for o in outputs.values() if hasattr(o, "header"))]
    assert {(stamp_of(message), message.header.frame_id) for message in stamped} == {
        (m.START, m.FRAME)
    }


@pytest.mark.parametrize(("stamp", "seconds"), [(5 * m.SECOND // 2, 2.5), (0, None)])
def test_the_frame_has_the_stamp_in_seconds(stamp, seconds):
    drafts = m.image(room().color, "rgb8"), m.image(room().depth, "16UC1")
    stream = Stream(Settings(), ("color", "depth"))
    stream.intake.add_info(COLOR, m.info(room().camera).message())
    answer = stream.answer(*(draft.stamped(stamp).message() for draft in drafts), ())
    assert answer.result.frame.stamp == seconds


def test_an_empty_header_takes_the_depths_stamp_and_the_configured_frame():
    color = m.image(room().color, "rgb8").stamped(0, "")
    labels = published(color, optical_frame="eye", aligned=True)["labels"]
    assert (stamp_of(labels), labels.header.frame_id) == (m.START + 5, "eye")


@pytest.mark.parametrize("encoding", ["16UC1", "mono16", "32FC1"])
def test_filled_depth_keeps_its_encoding_and_every_measurement(encoding):
    values, measured = m.metres(room().depth) if "F" in encoding else room().depth, room().depth > 0
    outputs = published(depth=m.image(values, encoding).stamped())
    filled = m.pixels_of(outputs["depth_filled"])
    assert outputs["depth_filled"].encoding == encoding
    assert (filled[measured] == values[measured]).all() and (filled > 0).all()
    assert (m.pixels_of(outputs["depth_valid"]) == 255 * measured).all()


@pytest.mark.parametrize("settings", [{}, {"depth_offset": (1e-6, 0, 0)}])
@pytest.mark.parametrize(("kind", "encoding", "scale"), [("u2", "16UC1", 4), ("f4", "32FC1", 1)])
def test_depth_scale_applies_once_and_filled_depth_keeps_its_units(kind, encoding, scale, settings):
    values, measured = (room().depth * scale).astype(kind), room().depth > 0
    depth = m.image(values, encoding).stamped()
    outputs = published(None, depth, room().camera, depth_scale=0.001 / scale, **settings)
    assert outputs["depth_filled"].encoding == encoding
    np.testing.assert_allclose(
        m.pixels_of(outputs["depth_filled"])[measured], values[measured], 1e-6
    )
    distances = outputs["cloud"].data.view("<f4")[2::5].reshape(values.shape)
    np.testing.assert_allclose(distances, m.metres(room().depth), 1e-6)


@pytest.mark.parametrize("factor", [3, 6, 7])
def test_a_realsenses_decimated_depth_loses_its_padding(factor):
    camera, (height, width) = room().camera, (side // factor for side in room().depth.shape)
    small = np.arange(1000, 1000 + height * width, dtype=np.uint16).reshape(height, width)
    padded = np.pad(small, ((0, -height % 4), (0, -width % 4)))
    depth_camera = replace(camera.moved(0, 0, 1 / factor, 1 / factor), shape=padded.shape)
    filled = published(None, m.image(padded, "16UC1").stamped(), depth_camera)["depth_filled"]
    blocks = small.repeat(factor, axis=0).repeat(factor, axis=1)
    assert (m.pixels_of(filled)[: height * factor, : width * factor] == blocks).all()


def test_sparse_depth_is_published_as_it_was_measured():
    sparse = np.zeros_like(room().depth)
    sparse[::2, ::2] = room().depth[::2, ::2]
    outputs = published(depth=m.image(sparse, "16UC1").stamped())
    assert (m.pixels_of(outputs["depth_valid"]) == 255 * (sparse > 0)).all()
    assert (np.isnan(outputs["cloud"].data.view("<f4")[2::5]) == (sparse == 0).ravel()).all()
    assert f_score(m.pixels_of(outputs["object/mask"]), room().mask) > 0.9


def test_without_an_object_markers_are_deleted_and_no_pose_is_sent():
    color, depth = wall()
    outputs = published(m.image(color, "rgb8").stamped(), m.image(depth, "32FC1").stamped())
    assert "object/pose" not in outputs and outputs["object/cloud"].width == 0
    assert [marker.action for marker in outputs["markers"].markers] == [3, 0]
    assert (outputs["object/box"].action, outputs["object/state"].data) == (3, "none")


def test_the_box_has_the_pose_the_size_and_the_region():
    outputs = published()
    box = outputs["object/box"]
    assert box.pose == outputs["object/pose"].pose
    assert max(box.scale.x, box.scale.y, box.scale.z) == pytest.approx(0.54, abs=0.04)
    assert np.mean(m.pixels_of(outputs["labels"])[room().mask] == box.id) > 0.9


def test_unregistered_depth_is_never_taken_for_registered():
    with pytest.raises(FrameError, match=r"frame ids.*depth_offset.*aligned"):
        published(depth=m.image(room().depth, "16UC1").stamped(frame_id="depth"))
    with pytest.raises(FrameError, match="another field of view"):
        published(depth_camera=replace(room().camera, fx=290))
