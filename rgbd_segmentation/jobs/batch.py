"""`bag` for many recordings."""

from pathlib import Path
from typing import Any

from ..settings import Settings
from .bag import BagReport, process_bag
from .fleet import Fleet, FleetReport, run_on_each


def process_bags(fleet: Fleet, settings: Settings, **options: Any) -> FleetReport:
    """`options` are those of `process_bag`, but `pictures` and `video` are true or false."""
    return run_on_each(fleet, _process, settings, options)


def _process(
    source: Path,
    folder: Path,
    settings: Settings,
    *,
    pictures: bool = False,
    video: bool = False,
    **options: Any,
) -> BagReport:
    return process_bag(
        source,
        folder,
        settings,
        pictures=folder / "pictures" if pictures else None,
        video=folder / "overlay.mp4" if video else None,
        overwrite=True,
        **options,
    )
