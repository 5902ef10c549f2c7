"""Results in three dimensions, from measured depth only."""
