from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import FrameError
from rgbd_segmentation.messages.outputs import OUTPUTS
from rgbd_segmentation.messages.wire import stamp_of
from support import messages as m
from support.frames import room, wall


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
