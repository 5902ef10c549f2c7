import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import rgbd_segmentation as rs
from support.frames import arrays, covering, f_score, room
from support.messages import metres

PRESETS = ("default", "paper")


@pytest.mark.parametrize("preset", PRESETS)
def test_equal_input_in_any_form_gives_equal_output(preset):
    color, depth, camera = arrays(room())
    frozen = np.asfortranarray(color), depth.astype(">u2")
    frozen[0].flags.writeable = frozen[1].flags.writeable = False
    for function, kind in ((rs.segment, np.uint16), (rs.extract_object, bool)):
        expected = function(color, depth, camera, preset=preset)
        assert (expected.shape, expected.dtype) == (depth.shape, kind)
        for form in (frozen, (color, metres(depth)), (color, metres(depth, np.inf).astype(float))):
            assert (function(*form, camera, preset=preset, threads=1) == expected).all()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", range(16))
def test_any_frame_gives_a_whole_result_and_is_left_unchanged(preset, seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.choice([1, 2, 7, 33, 120, 701], 2))
    color = rng.integers(0, rng.choice([1, 256]), (*shape, 3), np.uint8)
    depth = rng.integers(1, rng.choice([2, 65536]), shape, np.uint16)
    depth.flat[1:] *= rng.random(depth.size - 1) < rng.choice([0, 0.5, 1])
    before = color.copy(), depth.copy()
    labels = rs.segment(color, depth, preset=preset)
    assert labels.shape == shape and labels.min() >= 1
    for prompt in ({}, {"point": (shape[1] - 1, 0)}, {"box": (0, shape[0] - 1, 1, 1)}):
        assert rs.extract_object(color, depth, preset=preset, **prompt).shape == shape
    pipeline = rs.Pipeline(preset=preset)
    for _ in range(2):
        result = pipeline.process(color, depth, wanted=("region_boxes", "object_box"))
        assert result.overlay().shape == color.shape
    assert (color == before[0]).all() and (depth == before[1]).all()


@pytest.mark.parametrize("function", [rs.segment, rs.extract_object])
def test_no_valid_depth_gives_nothing_and_a_warning(function):
    with pytest.warns(rs.NoDepthWarning, match="no valid pixel"):
        assert not function(room().color, 0 * room().depth).any()


def test_registered_depth_may_have_another_resolution():
    sample = room((480, 640))
    assert covering(rs.segment(sample.color, room().depth, sample.camera), sample.labels) > 0.85
    assert f_score(rs.extract_object(sample.color, room().depth), sample.mask) > 0.95


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c, d: (c / 255, d), "RGB uint8"),
        (lambda c, d: (c[..., 0], d), "RGB uint8"),
        (lambda c, d: (c, c), "colourised"),
        (lambda c, d: (c, c[..., 0]), "8-bit"),
        (lambda c, d: (c, d.T), "320x240 but depth is 240x320"),
        (lambda c, d: (c, d, np.eye(3)), "must be a Camera"),
    ],
)
def test_bad_arrays_name_the_cause(change, cause):
    with pytest.raises(rs.FrameError, match=cause):
        rs.segment(*change(room().color, room().depth))


def test_the_library_imports_no_ros():
    code = "import sys, rgbd_segmentation as r; r.Pipeline, r.segment; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rclpy", "rosbags", "sensor_msgs"} & set(modules)


def test_the_shipped_models_are_small():
    sizes = [file.stat().st_size for file in Path(rs.__file__).parent.glob("models/*.onnx")]
    assert len(sizes) == 3 and sum(sizes) < 15e6


@pytest.mark.parametrize("keyword", [dict(sync="exact"), dict(max_rate=5), dict(frame_axes="link")])
def test_settings_that_mean_nothing_for_arrays_are_refused(keyword):
    calls = [partial(function, *arrays(room())) for function in (rs.segment, rs.extract_object)]
    for call in (*calls, rs.Pipeline, rs.Pipeline().configure):
        with pytest.raises(rs.SettingError, match=f"{min(keyword)} is for the node"):
            call(**keyword)
    assert rs.Pipeline(rs.Settings(**keyword)).settings == rs.Settings(**keyword)


WITHOUT_EXTRAS = """
import sys
sys.modules["maxflow"] = None
import numpy as np, rgbd_segmentation as rs
color = np.zeros((48, 64, 3), np.uint8)
rs.Pipeline().process(color, None).overlay()
assert "torch" not in sys.modules
try:
    rs.Pipeline(preset="paper")
except rs.SettingError as error:
    print(error)
"""


def test_only_the_papers_object_method_needs_pymaxflow():
    assert b"install PyMaxflow" in subprocess.check_output([sys.executable, "-c", WITHOUT_EXTRAS])
