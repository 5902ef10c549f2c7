"""Scores, and scenes with known truth."""
