"""Scores, labelled folders, and rendered scenes with known truth."""
