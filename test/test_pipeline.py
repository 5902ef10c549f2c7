import numpy as np
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.pipeline import PARTS
from support.frames import arrays, room


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_first_frame_equals_the_functions_results(preset):
    result = rs.Pipeline(preset=preset).process(*arrays(room()))
    assert (result.labels == rs.segment(*arrays(room()), preset=preset)).all()
    assert (result.mask == rs.extract_object(*arrays(room()), preset=preset)).all()


def test_threads_do_not_change_a_stream():
    one, two = rs.Pipeline(threads=1), rs.Pipeline(threads=2)
    for seed in range(3):
        first, second = (p.process(*arrays(room(seed=seed))) for p in (one, two))
        assert (first.labels == second.labels).all() and (first.mask == second.mask).all()


def test_only_what_is_wanted_is_computed():
    assert rs.Pipeline(mode="scene").process(*arrays(room())).mask is None
    assert rs.Pipeline(mode="object").process(*arrays(room())).labels is None
    assert list(rs.Pipeline().process(*arrays(room()), wanted=()).seconds) == ["prepare"]


def test_estimated_depth_never_becomes_points():
    result = rs.Pipeline().process(room().color, None, wanted=PARTS)
    assert result.mask.any() and result.depth_filled.min() > 0
    assert not result.depth_valid.any() and np.isnan(result.cloud()["z"]).all()
    assert result.cloud(object_only=True).size == 0
    assert result.object_box is None and not result.region_boxes


def test_a_bad_change_changes_nothing():
    pipeline = rs.Pipeline(detail=0.2)
    with pytest.raises(rs.SettingError, match="no file"):
        pipeline.configure(detail=1, ignore_mask="absent.png")
    assert pipeline.settings.detail == 0.2
