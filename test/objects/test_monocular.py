import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.evaluation.scenes import mimic_scene
from rgbd_segmentation.models.files import save_model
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
    if preset == "default":
        assert estimated > max(0.8, color_only)
    else:  # saliency keeps it under 0.8 here even with measured depth, so that is the bar
        scores = [
            f_score(rs.extract_object(*arrays(s), preset=preset), s.mask) for s in samples[:6]
        ]
        assert estimated > max(np.mean(scores) - 0.05, color_only + 0.15)
