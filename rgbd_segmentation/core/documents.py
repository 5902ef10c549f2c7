"""Reading the YAML files that people keep: calibrations and parameters."""

import re
from pathlib import Path
from typing import Any

import yaml

from ..errors import Error


class _Loader(yaml.SafeLoader):
    """Reads OpenCV's dialect too, and `1e-3` as the number that ROS takes it for."""

    def scan_directive(self) -> yaml.DirectiveToken:
        if self.prefix(6) == "%YAML:":
            self.forward(6)
            start = self.get_mark()
            self.forward(3)
            return yaml.DirectiveToken("YAML", (1, 1), start, self.get_mark())
        return super().scan_directive()

    def parse_implicit_document_start(self) -> Any:
        if self.check_token(yaml.DirectiveToken):  # OpenCV 2 writes no "---" after it
            self.get_token()
        return super().parse_implicit_document_start()


_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.construct_yaml_map)  # type: ignore[type-var,unused-ignore]
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def read_yaml(path: str | Path, error: type[Error]) -> dict[str, Any]:
    """The mapping that a YAML file holds. Any failure is raised as `error`."""
    try:
        document = yaml.load(Path(path).expanduser().read_bytes(), _Loader)
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from cause
    except yaml.YAMLError as cause:
        raise error(f"{path} is not valid YAML: {cause}") from cause
    if not isinstance(document, dict):
        raise error(f"{path} holds no 'name: value' entries")
    return document
