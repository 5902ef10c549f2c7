"""Whole tasks, as functions that return a report."""
