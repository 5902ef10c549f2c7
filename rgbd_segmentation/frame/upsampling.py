"""Bringing labels from a working size to the image's own, along the image's edges."""

import numpy as np

from ..compiled import kernel
from .frame import resize_nearest

_COLOR_SPREAD = np.float32(400)  # the squared RGB distance at which a neighbour's vote halves


def upsample_labels(
    parts: np.ndarray, label_of_part: np.ndarray, coarse_color: np.ndarray, color: np.ndarray
) -> np.ndarray:
    """`label_of_part[parts]` as uint16 at the size of `color`.

    Near a border, the surrounding coarse pixels vote by nearness and likeness of colour. They vote
    for parts, not labels, so any two groupings of the same parts that nest still nest afterwards.
    """
    coarse = label_of_part.astype(np.uint16).take(parts)
    labels = resize_nearest(coarse, (color.shape[0], color.shape[1]))
    if labels.size > coarse.size:
        _vote_at_borders(parts.astype(np.int32, copy=False), coarse, coarse_color, color, labels)
    return labels


@kernel
def _vote_at_borders(
    parts: np.ndarray,
    coarse: np.ndarray,
    coarse_color: np.ndarray,
    color: np.ndarray,
    labels: np.ndarray,
) -> None:
    rows, columns = parts.shape
    down, across = labels.shape[0] / rows, labels.shape[1] / columns
    near = np.empty((5, 9), np.float32)  # each neighbour's colour and position
    slots, votes = np.empty(9, np.intp), np.empty(9, np.float32)
    slot_parts, slot_labels = np.empty(9, np.int32), np.empty(9, np.uint16)
    for row in range(rows):
        above, below = max(row - 1, 0), min(row + 1, rows - 1)
        for column in range(columns):
            left, right, own = max(column - 1, 0), min(column + 1, columns - 1), coarse[row, column]
            differing = (coarse[above, column] ^ own) | (coarse[below, column] ^ own)
            differing |= (coarse[row, left] ^ own) | (coarse[row, right] ^ own)
            differing |= (coarse[above, left] ^ own) | (coarse[above, right] ^ own)
            if not differing | (coarse[below, left] ^ own) | (coarse[below, right] ^ own):
                continue
            used = 0
            for k in range(9):
                r, c = (above, row, below)[k // 3], (left, column, right)[k % 3]
                for channel in range(3):
                    near[channel, k] = coarse_color[r, c, channel]
                near[3, k], near[4, k] = row + k // 3 - 0.5, column + k % 3 - 0.5
                slot = 0
                while slot < used and slot_parts[slot] != parts[r, c]:
                    slot += 1
                slots[k], slot_parts[slot], slot_labels[slot] = slot, parts[r, c], coarse[r, c]
                used = max(used, slot + 1)
            for y in range(int(row * down + 0.5), int((row + 1) * down + 0.5)):
                for x in range(int(column * across + 0.5), int((column + 1) * across + 0.5)):
                    at_row, at_column = np.float32((y + 0.5) / down), np.float32((x + 0.5) / across)
                    for slot in range(9):
                        votes[slot] = 0
                    for k in range(9):
                        unlike = _COLOR_SPREAD
                        for channel in range(3):
                            unlike += (np.float32(color[y, x, channel]) - near[channel, k]) ** 2
                        nearness = np.float32(1.5) - abs(near[3, k] - at_row)
                        nearness *= np.float32(1.5) - abs(near[4, k] - at_column)
                        votes[slots[k]] += nearness / unlike
                    best = 0
                    for slot in range(1, used):
                        best = slot if votes[slot] > votes[best] else best
                    labels[y, x] = slot_labels[best]
