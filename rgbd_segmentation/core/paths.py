"""Paths as users type them."""

import os
import stat
from pathlib import Path

from ..errors import Error


def expanded(path: str | Path, error: type[Error]) -> Path:
    """`path` with a leading `~` or `~user` replaced. Any failure is raised as `error`."""
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError) as cause:
        if os.path.lexists(path):  # its name really begins with a tilde
            return Path(path)
        name = Path(path).parts[0][1:]
        raise error(
            f"{path} names the home folder of a user '{name}', and there is none: "
            f"for your own, write ~/{name}"
        ) from cause


def input_file(path: str | Path, error: type[Error], most_megabytes: int | None = None) -> Path:
    """The expanded path of a regular file that is within the limit, or else `error`."""
    file = expanded(path, error)
    try:
        status = file.stat()
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from cause
    except ValueError as cause:
        raise error(f"cannot read {str(path)!r}: {cause}") from cause
    if not stat.S_ISREG(status.st_mode):  # a pipe may block for ever, and a device never end
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe, socket or device"
        raise error(f"cannot read {path}: it is {kind}, and must be a file")
    if most_megabytes is not None and status.st_size > most_megabytes * 1e6:
        raise error(
            f"{path} is {status.st_size / 1e6:.1f} MB, over the limit of {most_megabytes} MB "
            "for such a file: is it the right one?"
        )
    return file
