import subprocess
import sys

import pytest

# In a process of its own, where no other test has compiled anything.
CHECK = """
import sys
from numba.core import event
import numpy as np
from rgbd_segmentation import Pipeline, Settings
from rgbd_segmentation.messages.warm_up import warm_up
from rgbd_segmentation.pipeline import PARTS

settings = Settings(preset=sys.argv[1])
warm_up(settings, lambda: None)
warm_up(settings, lambda: print("the first warm-up left something out"))
with event.install_recorder("numba:compiler_lock") as loads:
    for shape in ((240, 320), (720, 1280), (640, 480)):
        color, depth = np.full((*shape, 3), 99, np.uint8), np.full(shape, 2000, np.uint16)
        color[90:170, 90:170], depth[90:170, 90:170], depth[:, -150:] = 200, 900, 0
        color.flags.writeable = depth.flags.writeable = False
        pipeline = Pipeline(settings)
        for choice in ({}, {}, {"point": (120, 120)}, {}):
            if choice:
                pipeline.choose(**choice)
            result = pipeline.process(color, depth, wanted=PARTS)
            result.overlay(), result.cloud(), result.cloud(object_only=True), result.depth_filled
print(len(loads.buffer))
"""


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_no_frame_waits_for_the_compiler(preset):
    assert subprocess.check_output([sys.executable, "-c", CHECK, preset], text=True) == "0\n"
