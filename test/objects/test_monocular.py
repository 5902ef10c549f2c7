import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.evaluation.scenes import mimic_scene
from rgbd_segmentation.models.files import FORMAT_VERSION, load_model, save_model
from rgbd_segmentation.preprocess.depth_training import train_depth_model
from support.frames import arrays, f_score, room


def test_estimates_are_metres_at_the_images_size():
    metres = rs.estimate_depth(room().color)
    assert (metres.shape, metres.dtype) == ((240, 320), np.float32)
    assert 0.5 < metres[-40:].mean() < metres[60:120].mean() < 10


def test_the_object_is_found_without_a_depth_camera():
    assert f_score(rs.extract_object(room().color, None), room().mask) > 0.7


def test_a_model_learns_a_fixed_scene(tmp_path):
    scenes = [mimic_scene(seed, thing=1, backdrop=1) for seed in range(26)]
    frames = [Frame.of(*arrays(scene.shoot((120, 160)))) for scene in scenes]
    save_model(tmp_path / "own.npz", "depth", train_depth_model(frames[:20])[0])
    mean = np.mean([frame.filled for frame in frames[:20]], axis=0)
    own = [rs.estimate_depth(f.color, depth_model=tmp_path / "own.npz") for f in frames[20:]]
    truth = np.array([frame.filled for frame in frames[20:]])
    assert np.square(own - truth).mean() < 0.8 * np.square(mean - truth).mean()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_model_of_the_scene_rejects_mimics(preset, tmp_path):
    scenes = [mimic_scene(seed, thing=seed % 3, backdrop=2, crowded=True) for seed in range(30)]
    samples, model = [scene.shoot((240, 320)) for scene in scenes], tmp_path / "own.npz"
    save_model(model, "depth", train_depth_model(Frame.of(*arrays(s)) for s in samples[6:])[0])
    estimated, color_only = (
        np.mean(
            [
                f_score(rs.extract_object(s.color, None, preset=preset, **own), s.mask)
                for s in samples[:6]
            ]
        )
        for own in (dict(depth_model=model), dict(object_depth_weight=0, background_depth_weight=0))
    )
    assert estimated > color_only + (0.15 if preset == "paper" else 0)


def test_bad_model_files_name_the_cause(tmp_path):
    model = load_model("depth")
    save_model(tmp_path / "good.npz", "depth", model)
    (tmp_path / "cut.npz").write_bytes((tmp_path / "good.npz").read_bytes()[:5000])
    np.savez(tmp_path / "new.npz", kind="depth", format_version=FORMAT_VERSION + 1, **model)
    np.savez(tmp_path / "foreign.npz", values=np.zeros(3))
    save_model(tmp_path / "scene.npz", "scene", model)
    save_model(tmp_path / "part.npz", "depth", {"centre": model["centre"]})
    causes = dict(cut="damaged", new="newer", foreign="not a model", scene="is a scene model")
    for name, cause in (causes | dict(part="damaged", absent="cannot read")).items():
        with pytest.raises(rs.ModelError, match=cause):
            rs.Pipeline(depth_model=tmp_path / f"{name}.npz")


@pytest.mark.parametrize("kind", ["scene", "object"])
def test_a_network_that_lacks_a_layer_is_refused(kind, tmp_path):
    model = {name: array for name, array in load_model(kind).items() if name != "up1"}
    save_model(tmp_path / "own.npz", kind, model)
    with pytest.raises(rs.ModelError, match="damaged"):
        rs.Pipeline(**{f"{kind}_model": tmp_path / "own.npz"})
