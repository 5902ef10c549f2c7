"""Giving out ids, and deciding who keeps which."""

from collections.abc import Container

import numpy as np

LAST_ID = 65535


class IdCounter:
    """Counts from 1, and starts again after the last id that a uint16 image can hold."""

    def __init__(self) -> None:
        self.newest = 0

    def fresh(self, in_use: Container[int] | np.ndarray) -> int:
        while True:
            self.newest = self.newest % LAST_ID + 1
            if self.newest not in in_use:
                return self.newest


def paired(scores: np.ndarray) -> np.ndarray:
    """Each column's row, or -1. The highest scores choose first, and 0 is no match."""
    rows, taken = np.full(scores.shape[1], -1), set()
    pairs = np.argwhere(scores > 0)
    for row, column in pairs[np.argsort(-scores[scores > 0], kind="stable")].tolist():
        if rows[column] < 0 and row not in taken:
            rows[column] = row
            taken.add(row)
    return rows
