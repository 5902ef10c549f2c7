"""Runs one job on many inputs. Each has its own output folder, and fails or is skipped alone."""

import hashlib
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import Error, NoDepthWarning
from ..io.folders import find_frames, holds_frames
from ..io.receipts import Receipt
from ..io.recording import is_bag_file, is_one_recording
from ..io.staging import remove_leftovers
from ..messages.warm_up import COMPILING, warm_up
from ..settings import Settings
from .inputs import input_files, with_absolute_paths
from .reports import SILENT, Progress, Report
from .workers import Workers

type Job = Callable[..., Report]  # (source, folder, settings, progress=..., **options)


@dataclass(frozen=True)
class Fleet:
    """Without `overwrite`, an output is redone only if it or what it depends on has changed."""

    inputs: Iterable[Path]
    output: Path
    workers: Workers = Workers()
    overwrite: bool = False
    progress: Progress = SILENT


@dataclass
class FleetReport(Report):
    done: int = 0
    unchanged: int = 0
    failed: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.done} inputs done, {self.unchanged} up to date, {len(self.failed)} failed"


@dataclass(frozen=True)
class _Task:
    """One input. `code` stands for the package's version and its models."""

    job: Job
    source: Path
    folder: Path
    settings: Settings
    options: Mapping[str, Any]
    code: str
    redo: bool
    progress: Progress

    def __call__(self) -> Report:
        """The job's report, or one with nothing `written` if the output is up to date."""
        recipe = self._recipe()
        remove_leftovers(self.folder)
        if not self.redo and (earlier := Receipt.read(self.folder)) and earlier.recipe == recipe:
            return Report(damage=earlier.damage)
        warnings.simplefilter("ignore", NoDepthWarning)  # on a worker too
        report = self.job(
            self.source, self.folder, self.settings, progress=self.progress, **self.options
        )
        Receipt.write(self.folder, report.written, recipe, report.damage)
        return report

    def _recipe(self) -> str:
        source, settings = self.source, replace(self.settings, threads=1)  # results are the same
        frames = find_frames(source, settings.max_pair_gap) if holds_frames(source) else []
        read = input_files(source, settings, frames)
        for model in (value for value in self.options.values() if isinstance(value, Path)):
            read += model.glob("*")
        states = sorted(
            (str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in read if f.is_file()
        )
        return _digest(repr((self.code, settings, self.options, states)).encode())


def run_on_each(
    fleet: Fleet, job: Job, settings: Settings, options: Mapping[str, Any]
) -> FleetReport:
    """Raises only if no input could be done."""
    workers, progress = fleet.workers, fleet.progress
    root, settings, code = _real(fleet.output), with_absolute_paths(settings), _code()
    frames = progress
    if workers.on_dask:  # which counts one core for a task, and has no terminal
        settings, frames = settings.changed(threads=1), SILENT
    sources = dict.fromkeys(found for path in fleet.inputs for found in _recordings(path, root))
    tasks = [
        _Task(job, source, root / _name(source), settings, options, code, fleet.overwrite, frames)
        for source in sources
    ]
    if not workers.scheduler:
        warm_up(settings, lambda: progress.say(COMPILING))  # once, and not in every worker
    is_new = not root.exists()
    root.mkdir(parents=True, exist_ok=True)
    report, damaged = FleetReport(), []
    try:
        with workers.started(len(tasks), progress.say) as run:
            for task, outcome in progress.track(run(tasks), len(tasks), "input"):
                if isinstance(outcome, BaseException):
                    report.failed.append(str(task.source))
                    progress.say(f"{task.source} failed: {_cause(outcome)}")
                    continue
                if outcome.written:
                    report.done += 1
                    progress.say(f"{task.source} -> {task.folder.name}: {outcome}")
                else:
                    report.unchanged += 1
                if outcome.damage:
                    damaged.append(str(task.source))
                    progress.say(f"{task.source} is damaged: {outcome.damage}")
    finally:
        for task in () if workers.scheduler else tasks:  # a cluster's workers may still write
            remove_leftovers(task.folder)
        if is_new and not any(root.iterdir()):
            root.rmdir()
    if len(report.failed) == len(tasks):
        raise Error("no input could be processed")
    report.written = (fleet.output,)
    if broken := sorted(report.failed + damaged):
        report.damage = f"Failed or damaged: {', '.join(broken)}"
    return report


def plain_name(text: str) -> str:
    """Text as part of a file name that every tool and file system takes."""
    return re.sub("[^A-Za-z0-9]+", "_", text).strip("_")[-48:]


def _name(source: Path) -> str:
    """It depends on the input alone, so a rerun finds it whatever the other inputs are."""
    words = plain_name(f"{source.parent.name} {source.name}") or "input"
    return f"{words}-{_digest(os.fsencode(source))[:8]}"


def _recordings(path: Path, output: Path) -> list[Path]:
    """`path`, or the bags and folders of frames under it."""
    path = _real(path.parent if path.name == "metadata.yaml" else path)
    return list(_search(path, {output})) or [path]


def _search(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if not os.path.isdir(folder):
        return
    if not os.access(folder, os.R_OK | os.X_OK) or is_one_recording(folder) or holds_frames(folder):
        yield folder
        return
    seen.add(folder)
    for entry in sorted(folder.glob("[!.]*")):
        if is_bag_file(entry):
            yield _real(entry)
        elif _real(entry) not in seen:
            yield from _search(_real(entry), seen)


def _code() -> str:
    models = [m for m in files("rgbd_segmentation.models").iterdir() if m.name.endswith(".onnx")]
    return __version__ + "".join(sorted(_digest(model.read_bytes()) for model in models))


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, Error | OSError) else f"{type(error).__name__}: {error}"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
