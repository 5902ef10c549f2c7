"""Splitting a scene into surfaces and objects."""
