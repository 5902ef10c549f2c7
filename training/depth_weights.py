"""Cross-validates the two depth weights of the object paper's Eq. 3."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.evaluation.scenes import mimic_scene
from rgbd_segmentation.evaluation.scores import mask_scores
from rgbd_segmentation.io.folders import read_folder
from rgbd_segmentation.training.scene_dataset import FIRST_TRAINING_SEED

_CANDIDATES = [(0, 0), *product((0.5, 1, 2, 3), (1, 2, 3, 5))]
_FOLDS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="frames with masks")
    samples = read_folder(parser.parse_args().objects)
    seeds = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + len(samples))
    samples += [mimic_scene(seed, crowded=True).shoot(seed=seed) for seed in seeds]
    f = np.zeros((len(samples), len(_CANDIDATES)))
    for (row, s), (column, (own, other)) in product(enumerate(samples), enumerate(_CANDIDATES)):
        weights = dict(object_depth_weight=own, background_depth_weight=other)
        mask = rs.extract_object(s.color, s.depth, s.camera, preset="paper", **weights)  # type: ignore[arg-type]
        f[row, column] = mask_scores(mask, np.asarray(s.mask))["f"]
    for fold in range(_FOLDS):
        held_out = np.arange(len(samples)) % _FOLDS == fold
        best = f[~held_out].mean(axis=0).argmax()
        print(
            f"fold {fold}: weights {_CANDIDATES[best]}, held-out F {f[held_out, best].mean():.3f}"
        )
    print("all frames:", *(f"{c} {v:.3f}" for c, v in zip(_CANDIDATES, f.mean(0), strict=True)))


if __name__ == "__main__":
    main()
