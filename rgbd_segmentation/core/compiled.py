"""The one way that this package compiles a function."""

import os
import re
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba

Scalar = Any  # a kernel's float32 argument or result; a Python float would widen its sums

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    compiled = numba.njit(**_OPTIONS)(function)
    if _enable_caching(compiled):
        # Numba watches only the kernel's own file, but its code holds its neighbours' too.
        folder = Path(function.__code__.co_filename).parent
        compiled._cache._cache_file._source_stamp = _versions_of_sources(folder)
    return cast(Function, compiled)


def _enable_caching(compiled: Any) -> bool:
    with suppress(RuntimeError):  # neither the package nor the home folder is writable
        compiled.enable_caching()
        return True
    folder = Path(tempfile.gettempdir()) / f"rgbd_segmentation-{os.getuid()}"
    with suppress(OSError, RuntimeError):
        folder.mkdir(mode=0o700, exist_ok=True)
        # The cache holds machine code, so a folder that someone else made is not trusted.
        if folder.lstat().st_uid == os.getuid():
            numba.config.CACHE_DIR = str(folder)
            compiled.enable_caching()
            return True
    return False


@cache
def _versions_of_sources(folder: Path) -> list[int]:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return [zlib.crc32(source) for source in sources if re.search(b"@kernel|@intrinsic", source)]
