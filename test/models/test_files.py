"""`format1/` holds seeded models that version 0.1.0 wrote, and that version's results."""

import io
import multiprocessing
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.prompts import Prompt
from rgbd_segmentation.models import vetting
from rgbd_segmentation.models.cues import frame_cues
from rgbd_segmentation.models.files import FORMAT_VERSION, INTERFACES, load_model, save_model
from rgbd_segmentation.objects.learned.views import prompted_cues
from rgbd_segmentation.pipeline import PARTS
from support.frames import covering, f_score, room

FOLDER = Path(__file__).with_name("format1")
RELEASED = dict(np.load(FOLDER / "results.npz"))
COLOR, DEPTH = RELEASED["color"], RELEASED["depth"]
FRAME = Frame.of(COLOR, DEPTH, None)


def weights(kind):
    return dict(np.load(FOLDER / f"{kind}.npz"))


def close(found, name):
    np.testing.assert_allclose(found, RELEASED[name], atol=2e-3)


@pytest.fixture(params=["as written", "as format 2"])
def own(request, tmp_path):
    """Each kind's file, under a name that tells nothing of its format."""
    for kind in INTERFACES:
        if request.param == "as written":
            shutil.copy(FOLDER / f"{kind}.npz", tmp_path / kind)
        else:
            save_model(tmp_path / kind, kind, weights(kind))
    return {kind: tmp_path / kind for kind in INTERFACES}


def test_format_1_networks_give_what_they_gave(own):
    scene = load_model("scene", own["scene"])
    outputs = scene["cues"](frame_cues(FRAME)[None])
    close(outputs["border"][0, 0], "border")
    close(outputs["embedding"][0, :, ::4, ::4], "embedding")
    rows = np.pad(RELEASED["evidence"], ((0, 0), (0, 14)), constant_values=9)  # of no weight here
    close(scene["evidence"](rows)["merge"][:, 0], "merge")
    view = prompted_cues(FRAME, Prompt(box=(20, 10, 30, 30)))
    close(load_model("object", own["object"])["view"](view[None])["mask"][0, 0, ::3, ::3], "odds")
    close(rs.estimate_depth(COLOR, depth_model=own["depth"])[::2, ::2], "metres")


def test_objects_are_still_found_beside_a_format_1_scene_model(own):
    pipelines = rs.Pipeline(scene_model=own["scene"]), rs.Pipeline()
    old, new = (p.process(room().color, room().depth, wanted=PARTS) for p in pipelines)
    assert old.objects and (old.object_labels == new.object_labels).all()
    assert (old.labels != new.labels).any()


def test_format_1_models_decide_the_result(own):
    assert covering(rs.segment(COLOR, DEPTH, scene_model=own["scene"]), RELEASED["labels"]) > 0.9
    assert covering(rs.segment(COLOR, DEPTH), RELEASED["labels"]) < 0.5
    mask = rs.extract_object(COLOR, DEPTH, object_model=own["object"])
    assert f_score(mask, rs.extract_object(COLOR, DEPTH)) < 0.5


def test_the_models_that_were_released_give_what_they_gave(tmp_path):
    for kind in INTERFACES:
        command = ["git", "show", f"2e5209d:rgbd_segmentation/models/{kind}.npz"]
        shown = shutil.which("git") and subprocess.run(command, capture_output=True, cwd=FOLDER)
        if not shown or shown.returncode:
            pytest.skip("the released models are only in the repository's history")
        (tmp_path / kind).write_bytes(shown.stdout)
    labels = rs.segment(COLOR, DEPTH, scene_model=tmp_path / "scene")
    assert covering(labels, RELEASED["shipped_labels"]) > 0.99
    mask = rs.extract_object(COLOR, DEPTH, object_model=tmp_path / "object")
    assert f_score(mask, RELEASED["shipped_mask"]) > 0.95
    close(rs.estimate_depth(COLOR, depth_model=tmp_path / "depth")[::2, ::2], "shipped_metres")


@pytest.mark.parametrize("kind", INTERFACES)
def test_shipped_networks_pass_the_checks_and_ignore_threads(kind):
    rng = np.random.default_rng(0)
    for name, interface in INTERFACES[kind].items():
        network = load_model(kind)[name]
        vetting.check_graph(network.graph)
        vetting.try_out(network, interface.example)
        for shape in [interface.example, *[(1, 40, 120, 160)] * (name == "cues")]:
            values = rng.standard_normal(shape, "f4")
            np.testing.assert_equal(network(values, 1), network(values, 2))


def refused(path, cause, kind="depth"):
    with pytest.raises(rs.ModelError, match=cause):
        rs.Pipeline(**{f"{kind}_model": path})


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        ("depth", {"format_version": FORMAT_VERSION + 1}, "newer"),
        ("depth", {"format_version": None}, "not a model"),
        ("depth", {"format_version": [1, 2]}, "not a model"),
        ("depth", {"kind": "scene"}, "kind 'scene', not 'depth'"),
        ("depth", {"limits": None}, "lacks 'limits'"),
        ("depth", {"centre": np.zeros(5)}, "damaged"),
        ("depth", {"centre": np.array([{}])}, "damaged"),
        ("depth", {"centre": np.array(["text"])}, "damaged"),
        ("depth", {"centre": np.full(193, np.nan)}, "NaN"),
        ("scene", {"up1": None}, "lacks 'up1'"),
        ("scene", {"merge0": np.zeros((36, 64))}, "damaged"),
        ("object", {"up1": np.zeros(3)}, "damaged"),
        ("object", {"up1": np.zeros((3, 3, 32, 48))}, "damaged"),
    ],
)
def test_bad_arrays_name_the_cause(kind, change, cause, tmp_path):
    np.savez(
        tmp_path / "a.npz", **{k: v for k, v in (weights(kind) | change).items() if v is not None}
    )
    refused(tmp_path / "a.npz", cause, kind)


def test_false_and_huge_sizes_are_refused(tmp_path, monkeypatch):
    header = io.BytesIO()
    claim = dict(descr="<f4", fortran_order=False, shape=(10**6, 10**6))
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "false.npz", "w") as archive:
        archive.writestr("centre.npy", header.getvalue())
    refused(tmp_path / "false.npz", "claims more than it holds")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", vetting.MOST_BYTES + 1)
    refused(tmp_path / "huge", "may have 128 MB")
    monkeypatch.setattr(vetting, "MOST_BYTES", 10**6)
    np.savez_compressed(tmp_path / "packed.npz", centre=np.zeros(10**6))
    refused(tmp_path / "packed.npz", "claims 8 MB")


def test_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "absent", tmp_path, tmp_path / "pipe", "~nobody_here/model"):
        refused(path, "cannot read")


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_or_scrambled_file_is_refused_or_works(own, seed):
    rng, content = np.random.default_rng(seed), bytearray(own["depth"].read_bytes())
    cut = own["depth"].with_name("cut")
    cut.write_bytes(content[: rng.integers(len(content) - 50) * bool(seed)])
    refused(cut, "damaged")
    for at in rng.integers(-700, 700, 2):  # the two ends hold the structure
        content[at] = rng.integers(256)
    own["depth"].write_bytes(content)
    try:
        assert np.isfinite(rs.estimate_depth(COLOR, depth_model=own["depth"])).all()
    except rs.ModelError as error:
        assert str(own["depth"]) in str(error)


MEAN = "a = Constant<value_ints=[2]>() depth = ReduceMean<keepdims=0>(features, a)"


def depth_model(path, body=MEAN, source="float[h,w,193] features", **label):
    header = '<ir_version: 8, opset_import: ["" : 18]>'
    model = onnx.parser.parse_model(f"{header} g ({source}) => (float[h,w] depth) {{ {body} }}")
    onnx.helper.set_model_props(model, {"kind": "depth", "format_version": "2"} | label)
    path.write_bytes(model.SerializeToString())
    return model


def test_layers_are_free_and_a_changed_file_is_read_again(tmp_path):
    depth_model(tmp_path / "own")
    first = rs.estimate_depth(COLOR, depth_model=tmp_path / "own")
    depth_model(tmp_path / "own", MEAN.replace("Mean", "Sum"))
    second = rs.estimate_depth(COLOR, depth_model=tmp_path / "own")
    np.testing.assert_allclose(second, 193 * first, rtol=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (dict(format_version="3"), "newer"),
        (dict(kind="object"), "kind 'object'"),
        (dict(body=MEAN.replace("features", "x"), source="float[h,w,193] x"), "lacks 'features'"),
        (dict(source="float[h,w,5] features"), "damaged"),
        (dict(body=MEAN.replace("[2]", "[0]")), r"`depth` as float32 of shape \(30, 40\)"),
        (dict(body="depth = Nonsense(features)"), "Nonsense"),
        (
            dict(
                body="s = Constant<value_ints=[9999999,30,40,193]>() e = Expand(features, s) "
                "a = Constant<value_ints=[0,3]>() depth = ReduceMean<keepdims=0>(e, a)"
            ),
            "million values",
        ),
        (
            dict(
                body="depth = Loop<body = b (int64 i, bool c, float[] x) => (bool d, float[] y) "
                '{ d = Identity(c) y = Identity(x) }>("", "", features)'
            ),
            "loops",
        ),
    ],
)
def test_bad_graphs_name_the_cause(change, cause, tmp_path):
    depth_model(tmp_path / "own", **change)
    refused(tmp_path / "own", cause)


def test_external_data_is_refused(tmp_path):
    save_model(tmp_path / "own", "depth", weights("depth"))
    onnx.save(onnx.load(tmp_path / "own"), tmp_path / "own", save_as_external_data=True)
    refused(tmp_path / "own", "external data")


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_an_absent_device_is_named(preset):
    with pytest.raises(rs.SettingError, match=r"'quantum' is not .* has .*cpu"):
        rs.segment(COLOR, DEPTH, preset=preset, device="quantum")
    assert rs.Pipeline(device="CPUExecutionProvider").process(COLOR, DEPTH).labels.all()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_runs_the_networks():
    expected = rs.segment(COLOR, DEPTH)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(rs.segment, (COLOR, DEPTH)).get(60) == expected).all()


def test_onnx_runtime_is_told_not_to_report_home():
    code = "import os, rgbd_segmentation.models; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    others = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", code], env=others) == b"1\n"
