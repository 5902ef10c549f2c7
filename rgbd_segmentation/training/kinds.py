"""What a pixel of a training frame shows."""

from enum import IntEnum


class Kind(IntEnum):
    """The first four are the network's classes of background, in its order."""

    FLOOR = 0
    WALL = 1
    SUPPORT = 2
    OTHER = 3
    OBJECT = 4
    UNKNOWN = 5
