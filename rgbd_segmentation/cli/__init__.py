"""The `rgbd-segmentation` commands."""
