"""A small renderer and sensor model, for scenes with known truth."""
