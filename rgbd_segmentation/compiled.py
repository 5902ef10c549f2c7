"""The one way that this package compiles a function."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package nor the home folder is writable
        return cast(Function, _cached_in_temporary_folder(function))


def _cached_in_temporary_folder(function: Callable[..., Any]) -> Any:
    folder = Path(tempfile.gettempdir()) / f"rgbd_segmentation-{os.getuid()}"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError:
        return numba.njit(**_OPTIONS)(function)
    # The cache holds machine code, so a folder that someone else made is not trusted.
    trusted = folder.lstat().st_uid == os.getuid() and os.access(folder, os.W_OK)
    if trusted:
        numba.config.CACHE_DIR = str(folder)
    return numba.njit(cache=trusted, **_OPTIONS)(function)
