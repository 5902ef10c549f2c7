"""Extracting the foreground object."""
