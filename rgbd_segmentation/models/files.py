"""Models on disk: plain arrays in an `.npz`, with their kind and format version."""

import zipfile
import zlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..errors import ModelError

FORMAT_VERSION = 1
_SHIPPED = Path(__file__).parent


def save_model(path: str | Path, kind: str, arrays: dict[str, np.ndarray]) -> None:
    with Path(path).open("wb") as file:  # given a name, NumPy would add its own suffix
        np.savez_compressed(file, kind=kind, format_version=FORMAT_VERSION, **arrays)  # type: ignore[arg-type,unused-ignore]


def load_model(kind: str, path: str | Path = "") -> dict[str, np.ndarray]:
    """A model's arrays as float32: the user's at `path`, or else the shipped one."""
    shipped = read_model(kind, _SHIPPED / f"{kind}.npz")
    if not path:
        return shipped
    own = read_model(kind, Path(path).expanduser())
    # Kernels do not check their indices, so an array of another shape must never reach one.
    if {n: a.shape for n, a in own.items()} != {n: a.shape for n, a in shipped.items()}:
        raise ModelError(f"{path} is damaged (its arrays do not fit): train it again")
    return own


def read_model(kind: str, file: Path) -> dict[str, np.ndarray]:
    """The arrays in a file, whichever they are."""
    try:
        return _read(kind, file, file.stat().st_mtime_ns)
    except OSError as cause:
        raise ModelError(f"cannot read the {kind} model {file}: {cause.strerror}") from cause


@lru_cache(maxsize=8)
def _read(kind: str, file: Path, _modified: int) -> dict[str, np.ndarray]:
    try:
        with file.open("rb") as stream:
            stored = dict(np.lib.npyio.NpzFile(stream))  # type: ignore[arg-type,unused-ignore]
        version, stored_kind = int(stored.pop("format_version")), str(stored.pop("kind"))
        arrays = {name: np.ascontiguousarray(array, np.float32) for name, array in stored.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError) as cause:
        raise ModelError(
            f"{file} is damaged, or is not a model ({cause}): train it again"
        ) from cause
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{file} has format version {version}, newer than this release's {FORMAT_VERSION}: "
            "upgrade rgbd_segmentation"
        )
    if stored_kind != kind:
        raise ModelError(f"{file} is a {stored_kind} model, not a {kind} model")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ModelError(f"{file} is damaged (it holds NaN or infinity): train it again")
    return arrays
