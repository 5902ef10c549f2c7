"""What a job tells its caller, while it runs and at its end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(kw_only=True)
class Report:
    """`written` are the outputs that are in place. `damage` says what the input lacked."""

    written: tuple[Path, ...] = ()
    damage: str = ""
    interrupted: bool = False


class Progress:
    """Hears from a running job. This one shows nothing, and never interrupts."""

    interrupted = False

    def say(self, text: str) -> None:
        pass

    def track[Item](
        self, frames: Iterable[Item], total: int | None = None, unit: str = "frame"
    ) -> Iterator[Item]:
        """Yields the frames, or sets `interrupted` and ends early."""
        yield from frames


SILENT = Progress()
