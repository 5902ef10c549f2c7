"""Bringing labels from a working size to the image's own, along the image's edges."""

import numpy as np

from .compiled import kernel
from .frame import resize_nearest

_F = np.float32
_COLOR_SPREAD = _F(400)  # the squared RGB distance at which a neighbour's vote halves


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
    near = np.empty((3, 9), _F)  # the colours of a coarse pixel and its neighbours
    slots, votes = np.empty(9, np.uintp), np.empty(9, _F)
    slot_parts, slot_labels = np.empty(9, np.int32), np.empty(9, np.uint16)
    row_nearness, column_nearness = (
        _nearness(len(labels), rows),
        _nearness(labels.shape[1], columns),
    )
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
                slot = 0
                while slot < used and slot_parts[slot] != parts[r, c]:
                    slot += 1
                slots[k], slot_parts[slot], slot_labels[slot] = slot, parts[r, c], coarse[r, c]
                used = max(used, slot + 1)
            for y in range(np.uintp(row * down + 0.5), np.uintp((row + 1) * down + 0.5)):
                for x in range(
                    np.uintp(column * across + 0.5), np.uintp((column + 1) * across + 0.5)
                ):
                    red, green, blue = _F(color[y, x, 0]), _F(color[y, x, 1]), _F(color[y, x, 2])
                    for slot in range(9):
                        votes[slot] = 0
                    for k in range(9):
                        a, b, c = red - near[0, k], green - near[1, k], blue - near[2, k]
                        nearness = row_nearness[y, k // 3] * column_nearness[x, k % 3]
                        votes[slots[k]] += nearness / (_COLOR_SPREAD + a * a + b * b + c * c)
                    best, most = 0, votes[0]
                    for slot in range(1, 9):
                        best, most = slot if votes[slot] > most else best, max(most, votes[slot])
                    labels[y, x] = slot_labels[best]


@kernel
def _nearness(fine: int, coarse: int) -> np.ndarray:
    """For each fine position, how near it is to the coarse one that holds it, and to each side."""
    nearness, scale = np.empty((fine, 3), _F), fine / coarse
    for cell in range(coarse):
        for at in range(int(cell * scale + 0.5), int((cell + 1) * scale + 0.5)):
            for k in range(3):
                nearness[at, k] = 1.5 - abs(cell + k - 0.5 - (at + 0.5) / scale)
    return nearness
