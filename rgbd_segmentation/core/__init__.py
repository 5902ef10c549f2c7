"""Cameras, frames and the helpers that every stage shares."""
