"""Depth from one image: on unseen rooms, and the paper's experiment on rendered scenes."""

import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.sample import Sample
from rgbd_segmentation.evaluation.scenes import mimic_scene
from rgbd_segmentation.io.folders import read_folder
from rgbd_segmentation.models.files import save_model
from rgbd_segmentation.preprocess.depth_training import train_depth_model

from .common import ours, parser_for, print_table
from .objects import COLOR_ONLY, mean_f

_TRAINING_POSES, _TEST_POSES = 12, 4


def _rmse(estimates: list[np.ndarray], samples: list[Any]) -> float:
    errors = ((e - s.depth / 1000)[s.depth > 0] for e, s in zip(estimates, samples, strict=True))
    return float(np.mean([np.sqrt(np.square(error).mean()) for error in errors]))


def _poses(first: int, count: int) -> list[Sample]:
    """Four objects before four backgrounds, each in `count` poses."""
    cases = enumerate(product(range(count), range(4), range(4)), first)
    return [
        mimic_scene(seed, thing=thing, backdrop=backdrop, crowded=True).shoot(seed=seed)
        for seed, (_, thing, backdrop) in cases
    ]


def main() -> None:
    rooms = parser_for(__doc__).parse_args().data / "rooms"
    known: list[Any] = [sample.depth for sample in read_folder(rooms / "train")]
    mean = sum(d / 1000 for d in known) / np.maximum(sum(d > 0 for d in known), 1)
    unseen = read_folder(rooms / "val")
    baseline = _rmse([mean] * len(unseen), unseen)
    own = _rmse([rs.estimate_depth(sample.color) for sample in unseen], unseen)
    print_table(
        ("Mean depth image: RMSE (m)", "`estimate_depth`", "Gain"),
        [(baseline, own, f"{1 - own / baseline:.1%}")],
    )

    frames = (Frame.of(s.color, s.depth, None) for s in _poses(1000, _TRAINING_POSES))
    test = _poses(0, _TEST_POSES)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "depth.onnx")
        save_model(model, "depth", train_depth_model(frames)[0])
        depths: Any = (COLOR_ONLY, dict(estimate_depth=True, depth_model=model), {})
        print_table(
            ("Preset", "F, colour only", "Estimated depth", "Measured depth"),
            (
                (f"`{p}`", *(mean_f(ours(rs.extract_object, preset=p, **d), test) for d in depths))
                for p in ("paper", "default")
            ),
        )


if __name__ == "__main__":
    main()
