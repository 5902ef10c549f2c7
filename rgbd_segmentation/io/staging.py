"""The one way that an output reaches its path: whole, and in place of nothing but its like.

An output is written in a hidden folder, and then moved. A hidden manifest with its files' digests
goes with it, and is the proof that a later run needs to replace them.
"""

import glob
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from ..errors import Error
from .signatures import signed_files

MANIFEST = ".rgbd-output"
_PARTIAL = ".partial"

type Move = tuple[Path, Path]


class Staging(ExitStack):
    """A context manager for a job's outputs. Without `commit`, it leaves nothing behind."""

    def __init__(self, inputs: Iterable[Path], *, overwrite: bool) -> None:
        super().__init__()
        self._overwrite = overwrite
        self._inputs = {_identity(path): _real(path) for path in inputs if path.exists()}
        self._outputs: list[_Output] = []

    def add(self, path: Path, kind: str, *, folder: bool = False) -> Path:
        """Where to write what is to become `path`. It can replace only the same `kind`."""
        output = _Output(_real(path), kind, folder)
        for other in self._outputs:
            if output.hides(other) or other.hides(output):
                raise Error(f"the {other.kind} and the {kind} cannot both be at {path}")
        self._refuse_inputs(output.path)
        output.find_earlier()
        for file in output.earlier:
            if source := self._inputs.get(_identity(file)):
                raise Error(f"{file} is the input {source}: choose another output")
        if output.replaces and not self._overwrite:
            raise Error(f"{path} exists already: choose another name, or pass --overwrite")
        # In the folder itself if there is one, as it may be a mount point.
        place = next(p for p in (output.home, *output.home.parents) if os.path.lexists(p))
        try:
            work = tempfile.TemporaryDirectory(_PARTIAL, f".{output.path.name}.", place)
        except OSError as cause:
            raise Error(f"cannot write {path} in {place}: {cause.strerror}") from cause
        output.staged = Path(self.enter_context(work), output.path.name)
        self._outputs.append(output)
        return output.staged

    def commit(self, damage: str = "", *, interrupted: bool = False) -> bool:
        """Moves all outputs into place, or none.

        Those of an `interrupted` job replace nothing, and those of an input with `damage` nothing
        that was whole.
        """
        for output in self._outputs:
            if output.replaces and interrupted:
                return False
            if output.replaces and output.was_whole and damage:
                raise Error(f"{damage}, so the whole {output.path} is kept: choose another output")
        whole = not (damage or interrupted)
        moves = [move for output in self._outputs for move in output.moves(whole)]
        with ExitStack() as undo:
            for source, target in moves:
                if os.path.lexists(target):
                    raise Error(f"{target} is in the way, so nothing was written: move it away")
                for folder in reversed(target.parents):
                    if not folder.is_dir():
                        folder.mkdir(exist_ok=True)
                        undo.callback(_remove_if_empty, folder)
                undo.callback(_move_back, source, target)  # first, as Ctrl-C can come between
                source.rename(target)
            undo.pop_all()
        for output in self._outputs:
            for folder in {file.parent for file in output.earlier} - {output.home}:
                _remove_if_empty(folder)
        return True

    def _refuse_inputs(self, path: Path) -> None:
        for source in self._inputs.values():
            if source.is_relative_to(path):
                raise Error(f"{path} is, or holds, the input {source}: choose another output")


class _Output:
    """A file or a folder. `earlier` has the digest of each file that it may replace."""

    staged: Path

    def __init__(self, path: Path, kind: str, is_folder: bool) -> None:
        self.path, self.kind, self.is_folder = path, kind, is_folder
        self.home = path if is_folder else path.parent
        self.manifest = path / MANIFEST if is_folder else _manifest_beside(path)
        self.earlier: dict[Path, str | None] = {}
        self.was_whole = True

    @property
    def replaces(self) -> bool:
        return bool(self.earlier.keys() - {self.manifest})

    def hides(self, other: "_Output") -> bool:
        return other.path == self.path or (not self.is_folder and self.path in other.path.parents)

    def find_earlier(self) -> None:
        """Raises if anything else stands at the path."""
        proven = self._proven()
        if self.is_folder and self.path.is_dir():
            found: Iterable[Path] = self._contents(self.path, proven)
        else:
            found = filter(os.path.lexists, [self.path])
        for file in found:
            if file not in proven:
                raise self._left_alone(file, "is not known to be an output of this kind")
            if _digest(file) != proven[file]:
                raise self._left_alone(file, "has changed since it was written")
            self.earlier[file] = proven[file]
        if os.path.lexists(self.manifest):
            self.earlier[self.manifest] = _digest(self.manifest)

    def moves(self, whole: bool) -> list[Move]:
        """The earlier files out and the new ones in, such that a manifest covers every step."""
        work = self.staged.parent
        root = self.staged if self.is_folder else work
        new = {file: self.home / file.relative_to(root) for file in sorted(root.rglob("*"))}
        new = {file: target for file, target in new.items() if file.is_file()}
        digests = {str(file.relative_to(root)): _digest(file) for file in new}
        manifest = work / self.manifest.name
        stated = {"kind": self.kind, "whole": whole, "sha256": digests}
        manifest.write_text(json.dumps(stated, indent=1))
        unchanged = [file for file, digest in self.earlier.items() if _digest(file) == digest]
        new = {manifest: self.manifest} | new
        for file, target in new.items():
            if target in self.earlier and target.is_file():
                with file.open("rb") as stream:  # or a power cut could take both versions
                    os.fsync(stream.fileno())
                with suppress(PermissionError):  # FAT has no modes
                    shutil.copymode(target, file)
        old = [(file, work / f"{self.path.name}.{n}") for n, file in enumerate(unchanged)]
        return [*old, *new.items()]

    def _proven(self) -> dict[Path, str | None]:
        if not os.path.lexists(self.manifest):
            signed = signed_files(self.path, self.kind, self.is_folder)
            return {file: digest for file in signed if (digest := _digest(file))}
        try:
            stated = json.loads(self.manifest.read_bytes() if self.manifest.is_file() else "")
            self.was_whole = stated["whole"]
            digests = stated["sha256"] if stated["kind"] == self.kind else {}
            return {self.home / name: digest for name, digest in dict(digests).items()}
        except (ValueError, KeyError, TypeError) as cause:
            raise self._left_alone(self.manifest, "is damaged") from cause

    def _contents(self, folder: Path, proven: dict[Path, str | None]) -> Iterator[Path]:
        """Less what may share a folder with this output: hidden files, and other outputs."""
        for entry in sorted(folder.iterdir()):
            hidden = entry.name.startswith(".") or entry.name == "lost+found"
            if entry in proven or (self.kind == "bag" and entry.suffix == ".mcap" and not hidden):
                yield entry  # readers would take any MCAP file here for a part of the bag
            elif hidden or any(map(os.path.isfile, (entry / MANIFEST, _manifest_beside(entry)))):
                continue
            elif entry.is_dir() and not entry.is_symlink():
                yield from self._contents(entry, proven)
            else:
                yield entry

    def _left_alone(self, file: Path, reason: str) -> Error:
        subject = "it" if file == self.path else os.path.relpath(file, self.home)
        return Error(
            f"{self.path} is left alone, as {subject} {reason}: "
            "choose another output, or move that away"
        )


def seal_of(path: Path) -> str:
    """A digest of the output at `path`. It is empty if a file is missing or has changed."""
    output = _Output(path, "", path.is_dir())
    with suppress(OSError, ValueError, KeyError, TypeError):
        digests = dict(json.loads(output.manifest.read_bytes())["sha256"])
        if all(_digest(output.home / name) == digest for name, digest in digests.items()):
            return _digest(output.manifest) or ""
    return ""


def remove_leftovers(folder: Path) -> None:
    """Deletes the work in progress that a killed job left in or beside its output `folder`."""
    beside = folder.parent.glob(f".{glob.escape(folder.name)}.*{_PARTIAL}")
    for leftover in [*beside, *folder.glob(f".*{_PARTIAL}"), *folder.glob(f"*/.*{_PARTIAL}")]:
        shutil.rmtree(leftover, ignore_errors=True)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a loop of links, in some versions


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _manifest_beside(file: Path) -> Path:
    return file.parent / f".{file.name}{MANIFEST}"


def _digest(file: Path) -> str | None:
    if file.is_symlink() or not file.is_file():
        return None
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _move_back(source: Path, target: Path) -> None:
    if not os.path.lexists(source):
        target.rename(source)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
