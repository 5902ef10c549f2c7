"""The optional parts of an installation."""

import json
import shlex
import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

from .errors import Error

_NAME = "rgbd_segmentation"


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raises, with the command that installs `extra`, unless all of the `modules` are there."""
    if not all(map(find_spec, modules)):
        raise Error(f"{purpose} needs the extra [{extra}]. {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    """No index has this package, so the command names the place that it was installed from."""
    python = shlex.quote(sys.executable)
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    notes = (found.read_text("direct_url.json") for found in distributions(name=_NAME))
    origin = json.loads(next(filter(None, notes), "null"))  # PEP 610
    if origin is None:
        return f"In the project's folder, run: {pip} '.[{extra}]'"
    url = origin["url"]
    if origin.get("dir_info", {}).get("editable"):
        return f"Run: {pip} -e {shlex.quote(f'{unquote(urlsplit(url).path)}[{extra}]')}"
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"Run: {pip} {shlex.quote(f'{_NAME}[{extra}] @ {url}')}"
