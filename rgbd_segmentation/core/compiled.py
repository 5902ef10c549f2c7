"""The one way that this package compiles a function."""

import os
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba
import numpy as np
from numba.extending import is_jitted

Scalar = Any  # a kernel's float32 argument or result; a Python float would widen its sums

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}
_PICKLE_END, _LEAST_BYTES = b"\x94.", 32  # how every whole file of the cache ends


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    # Numba watches only the kernel's own file, but its code holds what that file imports too.
    # It names the cache's files after the function, so a new name means new code.
    version = _version(sys.modules[function.__module__])
    function.__qualname__ += f"_{version}"
    compiled = _cached(function)
    if compiled is None:
        return cast(Function, numba.njit(**_OPTIONS)(function))
    _sweep(compiled.stats.cache_path, Path(function.__code__.co_filename).stem, version)
    return cast(Function, compiled)


def _cached(function: Callable[..., Any]) -> Any:
    with suppress(RuntimeError):  # neither the package nor the home folder is writable
        return numba.njit(cache=True, **_OPTIONS)(function)
    with suppress(OSError, RuntimeError):
        folder = Path(tempfile.gettempdir()) / f"rgbd_segmentation-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        # The cache holds machine code, so a folder that someone else made is not trusted.
        if folder.lstat().st_uid == os.getuid():
            numba.config.CACHE_DIR = str(folder)
            return numba.njit(cache=True, **_OPTIONS)(function)
    return None


@cache
def _version(module: ModuleType) -> str:
    """A checksum of a module's source, and of the kernels and constants that it imports."""
    parts = [Path(str(module.__file__)).read_bytes()]
    package = module.__name__.partition(".")[0]
    for value in vars(module).values():
        if is_jitted(value):
            parts.append(value.py_func.__qualname__.encode())
        elif isinstance(value, ModuleType) and value.__name__.startswith(f"{package}."):
            parts.append(_version(value).encode())
        elif isinstance(value, int | float | np.number | np.ndarray):
            parts.append(np.asarray(value).tobytes())
        elif isinstance(value, tuple):
            parts.append(repr([item for item in value if isinstance(item, int | float)]).encode())
    return f"{zlib.crc32(b''.join(parts)):08x}"


@cache
def _sweep(folder: str, module: str, version: str) -> None:
    """Deletes a module's cached kernels that are outdated, or that a power cut left unfinished."""
    for file in Path(folder).glob(f"{module}.*.nb[ic]"):
        with suppress(OSError):  # another process may be sweeping too
            content = file.read_bytes() if version in file.name else b""
            if len(content) < _LEAST_BYTES or not content.endswith(_PICKLE_END):
                file.unlink()
