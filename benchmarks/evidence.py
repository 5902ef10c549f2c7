"""What each kind of evidence adds: the merge network is trained again without it, in PyTorch."""

import tempfile
from pathlib import Path

import numpy as np

import rgbd_segmentation as rs
from rgbd_segmentation.models.files import load_model, save_networks
from rgbd_segmentation.scene.learned.evidence import KINDS
from rgbd_segmentation.training.scene_dataset import training_groups
from training.merges import train_merges
from training.scene_model import labelled_graphs

from .common import ours, parser_for, print_table
from .scenes import TITLES, score_row, scored_sets

_GRAPHS = 600


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("renders", type=Path, help="a folder from training.rendering")
    options = parser.parse_args()
    borders, sets = load_model("scene")["cues"], scored_sets(options.data)
    folders = [options.data / name / "train" for name in ("rooms", "tables")]
    groups = training_groups([*folders, options.renders], 50)
    graphs = labelled_graphs(groups, borders, _GRAPHS, np.random.default_rng(0))

    def row(without: list[str]) -> list[float]:
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "scene.onnx")
            merges = train_merges(graphs, np.random.default_rng(0), without)
            save_networks(model, "scene", [borders.graph, merges.graph])
            return score_row(ours(rs.segment, scene_model=model), sets)

    choices = {"All": [], **{f"Without {kind}": [kind] for kind in KINDS}}
    choices["Without border map and embedding"] = ["border map", "embedding"]
    print_table(("Evidence", *TITLES), ((name, *row(kinds)) for name, kinds in choices.items()))


if __name__ == "__main__":
    main()
