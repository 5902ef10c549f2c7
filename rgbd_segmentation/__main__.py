"""`python -m rgbd_segmentation` is `rgbd-segmentation`."""

import sys

from .cli.main import main

sys.exit(main())
