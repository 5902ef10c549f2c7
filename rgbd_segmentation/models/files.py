"""Model files: ONNX, with the kind and the format version in its metadata.

A file holds one or more networks. Each has one input, whose name is also the network's.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
import onnx.utils
from google.protobuf.message import DecodeError

from ..errors import ModelError
from . import arrays, vetting
from .network import Interface, Network, damaged, provider_of

Model = Mapping[str, Network]

FORMAT_VERSION = 2
# What each kind of model must hold. Further networks and further outputs are free.
INTERFACES = {
    "scene": {
        "cues": Interface(
            (1, 40, 45, 61),
            lambda n, _, h, w: {"border": (n, 1, 2 * h, 2 * w), "embedding": (n, 12, h, w)},
        ),
        "evidence": Interface((5, 51), lambda n, _: {"merge": (n, 1)}),
    },
    "object": {
        "view": Interface((1, 43, 64, 64), lambda n, _, h, w: {"mask": (n, 1, 2 * h, 2 * w)})
    },
    "depth": {"features": Interface((30, 40, 193), lambda h, w, _: {"depth": (h, w)})},
}
# A scene model that has `traits` finds objects too, and owes these instead.
DETECTOR = {
    "cues": Interface(
        (1, 40, 45, 61),
        lambda n, _, h, w: {
            **dict.fromkeys(("border", "objectness"), (n, 1, 2 * h, 2 * w)),
            "embedding": (n, 12, h, w),
            "kinds": (n, 4, -(-h // 2), -(-w // 2)),
            "votes": (n, 3, -(-h // 2), -(-w // 2)),
        },
    ),
    "pairs": Interface((5, 58), lambda n, _: {"link": (n, 1)}),
    "traits": Interface((5, 21), lambda n, _: {"score": (n, 1)}),
}
_SHIPPED = Path(__file__).parent


def save_networks(path: str | Path, kind: str, networks: Iterable[onnx.ModelProto]) -> None:
    """Writes graphs of one input each as one model."""
    model, *others = (
        onnx.compose.add_prefix(
            network, f"{network.graph.input[0].name}/", rename_inputs=False, rename_outputs=False
        )
        for network in networks
    )
    for other in others:
        other.ir_version = model.ir_version = max(other.ir_version, model.ir_version)
        del model.metadata_props[:]
        model = onnx.compose.merge_models(model, other, io_map=[])
    onnx.helper.set_model_props(model, {"kind": kind, "format_version": str(FORMAT_VERSION)})
    Path(path).write_bytes(model.SerializeToString())


def save_model(path: str | Path, kind: str, weights: Mapping[str, np.ndarray]) -> None:
    """Writes a model that is given as named arrays, as `train_depth_model` returns one."""
    save_networks(path, kind, arrays.networks_of(kind, weights))


def load_model(kind: str, path: str | Path = "", device: str = "cpu") -> Model:
    """The networks in the user's file at `path`, or else in the shipped one, by name."""
    file = Path(path or _SHIPPED / f"{kind}.onnx")
    try:
        file = file.expanduser()
        if not file.is_file():  # a pipe or a device might never end
            raise ModelError(f"cannot read the {kind} model {file}: there is no such file")
        status = file.stat()
        vetting.check_size(file, status.st_size)
        return _load(kind, file, provider_of(device), (status.st_mtime_ns, status.st_size))
    except (OSError, RuntimeError) as cause:
        raise ModelError(f"cannot read the {kind} model {file}: {cause}") from cause


@lru_cache(maxsize=8)
def _load(kind: str, file: Path, provider: str, _version: tuple[int, int]) -> Model:
    content, interfaces = file.read_bytes(), INTERFACES[kind]
    try:
        if content.startswith(b"PK"):  # format 1 is a zip archive, whatever its name
            weights = arrays.read_arrays(file, content)
            _check_label(file, kind, weights)
            graphs = arrays.networks_of(kind, weights)
        else:
            whole = onnx.load_model_from_string(content)
            _check_label(file, kind, {entry.key: entry.value for entry in whole.metadata_props})
            vetting.check_graph(whole)
            graphs = _separated(whole)
        names = [graph.graph.input[0].name for graph in graphs]
        outputs = {output.name for graph in graphs for output in graph.graph.output}
        if kind == "scene" and outputs & {"objectness", "kinds", "votes", "link", "score"}:
            interfaces = interfaces | DETECTOR
        model = {
            name: Network(graph, interfaces.get(name), str(file), provider)
            for name, graph in zip(names, graphs, strict=True)
        }
        if file.parent != _SHIPPED:
            for name, interface in interfaces.items():
                vetting.try_out(model[name], interface.example)
    except ModelError:
        raise
    except KeyError as cause:
        raise damaged(file, f"it lacks {cause}") from cause
    except (DecodeError, TypeError, ValueError, *vetting.FAILURES) as cause:
        raise damaged(file, cause) from cause
    return model


def _check_label(
    file: Path, kind: str, label: Mapping[str, str] | Mapping[str, np.ndarray]
) -> None:
    if (version := int(label["format_version"])) > FORMAT_VERSION:
        raise ModelError(
            f"{file} has format version {version}, newer than this release's {FORMAT_VERSION}: "
            "upgrade rgbd_segmentation"
        )
    if str(label["kind"]) != kind:
        raise ModelError(f"{file} is a model of the kind '{label['kind']}', not '{kind}'")


def _separated(whole: onnx.ModelProto) -> list[onnx.ModelProto]:
    """A graph for each input, with the outputs that depend on it."""
    sources = {value.name: {value.name} for value in whole.graph.input}
    for node in whole.graph.node:
        reached = {source for name in node.input for source in sources.get(name, ())}
        sources |= dict.fromkeys(filter(None, node.output), reached)
    outputs: dict[str, list[str]] = {}
    for value in whole.graph.output:
        if len(own := sources.get(value.name, set())) != 1:
            raise ValueError(f"`{value.name}` must depend on one input")
        outputs.setdefault(min(own), []).append(value.name)
    extractor = onnx.utils.Extractor(whole)
    networks = [extractor.extract_model([name], names) for name, names in outputs.items()]
    for network in networks:
        del network.graph.value_info[:]  # it repeats the input, which saving would then rename
    return networks
