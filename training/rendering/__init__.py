"""A generator of varied, labelled RGB-D scenes. Run `python -m training.rendering`."""
