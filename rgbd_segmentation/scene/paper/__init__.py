"""The scene stage of `paper`: normalized cuts, and merging by surface fit."""
