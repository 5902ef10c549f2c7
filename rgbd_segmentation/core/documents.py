"""Reading the YAML and JSON files that people keep: calibrations and parameters."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from ..errors import Error
from .paths import input_file

_MOST_YAML_MEGABYTES, _MOST_JSON_MEGABYTES = 1, 10
_MOST_LEVELS = 32
_MOST_REPEATED = 200_000  # characters that aliases may stand for
_MOST_DIGITS = 100


class _Loader(yaml.SafeLoader):
    """Reads OpenCV's dialect too, and `1e-3` as the number that ROS takes it for."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._level = self._characters = self._repeated = 0
        self._sizes: dict[yaml.Node | None, int] = {}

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

    def fetch_more_tokens(self) -> None:
        if max(self.flow_level, self._level) > _MOST_LEVELS:
            raise yaml.YAMLError(f"it is nested past the limit of {_MOST_LEVELS} levels")
        super().fetch_more_tokens()

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Counts what aliases stand for, before anything expands them."""
        is_alias, before = self.check_event(yaml.AliasEvent), self._characters
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if is_alias:
            size = self._sizes.get(node, _MOST_REPEATED + 1)  # unknown if it holds itself
            self._characters, self._repeated = before + size, self._repeated + size
            if self._repeated > _MOST_REPEATED:
                raise yaml.YAMLError(f"its aliases pass the limit of {_MOST_REPEATED} characters")
        else:
            self._characters += 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
            self._sizes[node] = self._characters - before
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        kind = node.tag.rpartition(":")[2]
        try:
            if kind == "int" and len(node.value) > _MOST_DIGITS:
                raise OverflowError
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError) as cause:
            raise yaml.YAMLError(
                f"line {node.start_mark.line + 1} has the impossible {kind} {node.value!r:.40}: "
                "correct it, or put it in quotes"
            ) from cause


_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.construct_yaml_map)  # type: ignore[type-var,unused-ignore]
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def read_documents(path: str | Path, error: type[Error], most: int) -> list[Any]:
    """The first so many documents of a YAML file, or a JSON file's one. Failures are `error`."""
    is_json = Path(path).suffix.lower() == ".json"
    file = input_file(path, error, _MOST_JSON_MEGABYTES if is_json else _MOST_YAML_MEGABYTES)
    try:
        if is_json:  # YAML would refuse its tabs
            return [json.loads(file.read_bytes())]
        documents = yaml.load_all(file.read_bytes(), _Loader)
        return list(islice((each for each in documents if each is not None), most))
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from cause
    except RecursionError as cause:
        raise error(f"{path} is nested far past the limit of {_MOST_LEVELS} levels") from cause
    except (yaml.YAMLError, ValueError, OverflowError) as cause:
        raise error(f"{path} is not valid {'JSON' if is_json else 'YAML'}: {cause}") from cause


def read_yaml(path: str | Path, error: type[Error]) -> dict[str, Any]:
    """The mapping that a YAML or JSON file holds. Any failure is raised as `error`."""
    documents = read_documents(path, error, 2)
    if len(documents) > 1:
        raise error(f"{path} holds several documents, with '---' between them: keep one")
    if not documents or not isinstance(documents[0], dict):
        raise error(f"{path} holds no 'name: value' entries")
    return documents[0]
