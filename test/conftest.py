import os
from pathlib import Path

import pytest

from rgbd_segmentation.core.process import tune_process

tune_process()
# DDS multicasts by default. This keeps the tests on this machine, and apart from its robots.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 40)
pytest.register_assert_rewrite("support")


@pytest.fixture
def data():
    """The folder of real frames, bags and calibrations."""
    folder = Path(os.environ.get("RGBD_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the recorded data sets are not here: set RGBD_DATA to their folder")
    return folder
