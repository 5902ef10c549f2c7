"""Outputs that appear whole or not at all, and never replace anything unasked."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import Error


@contextmanager
def staged(
    target: Path, *, overwrite: bool, inputs: Iterable[Path] = (), own: Sequence[str] = ()
) -> Iterator[Path]:
    """Yields a path with the target's name, which becomes `target` if the block ends well.

    `overwrite` replaces a folder only if all that it holds matches the patterns `own`, and
    something matches the first of them, which marks this kind of output.
    """
    target = target.expanduser().resolve()
    for source in inputs:
        if target in (source.resolve(), *source.resolve().parents) or (
            target.is_file() and target.parent == source.resolve()
        ):
            raise Error(f"{target} is, or holds, the input: choose another output")
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        if not overwrite:
            raise Error(f"{target} exists already: choose another name, or pass --overwrite")
        if target.is_dir() and (foreign := _foreign_entries(target, own)):
            raise Error(
                f"{target} is left alone: this command did not make its {min(foreign).name}"
            )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", f".{target.name}.", target.parent) as folder:
        yield Path(folder, target.name)
        if target.exists():
            target.rename(Path(folder, f"{target.name}.replaced"))
        shutil.move(Path(folder, target.name), target)


def _foreign_entries(folder: Path, own: Sequence[str]) -> set[Path]:
    marked = own and any(folder.glob(own[0]))
    return set(folder.iterdir()).difference(*map(folder.glob, own if marked else ()))
