"""Sharpening the masks of a data set with Segment Anything."""
