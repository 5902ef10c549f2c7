"""The hidden note in a finished output that lets a rerun skip it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from .staging import seal_of

_NAME = ".rgbd-receipt"


@dataclass(frozen=True)
class Receipt:
    """`recipe` stands for all that the output depends on, and `seals` for the files written."""

    recipe: str
    damage: str
    seals: dict[str, str]

    @classmethod
    def write(cls, folder: Path, written: Iterable[Path], recipe: str, damage: str) -> None:
        seals = {str(path.relative_to(folder)): seal_of(path) for path in written}
        (folder / _NAME).write_text(json.dumps(asdict(cls(recipe, damage, seals))))

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None unless it is whole, and every file is as it was written."""
        with suppress(OSError, ValueError, TypeError):
            receipt = cls(**json.loads((folder / _NAME).read_bytes()))
            if all(seal and seal == seal_of(folder / n) for n, seal in receipt.seals.items()):
                return receipt
        return None
