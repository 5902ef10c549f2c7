"""One network of a model, run by ONNX Runtime."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import onnx
import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as native

from ..errors import ModelError, SettingError

Outputs = dict[str, np.ndarray]
Dimensions = tuple[int, ...]

_FAILURES = (
    native.Fail,
    native.EPFail,
    native.InvalidArgument,
    native.InvalidGraph,
    native.InvalidProtobuf,
    native.NotImplemented,
    native.RuntimeException,
)
_FATAL_ONLY = 4  # whatever else it would log, it also raises


@dataclass(frozen=True)
class Interface:
    """A shape that a network must take, and the outputs that it owes for an input of any shape."""

    example: Dimensions
    outputs: Callable[..., dict[str, Dimensions]]


@dataclass(frozen=True, eq=False)
class Network:
    """A `graph` with one input, from the file `source`."""

    graph: onnx.ModelProto
    interface: Interface | None
    source: str
    provider: str

    def __call__(self, values: np.ndarray, threads: int = 1) -> Outputs:
        """Every output by name, for float32 `values`. They are the same for any `threads`."""
        name, *names = self._names
        # Only for a known size does ONNX Runtime keep images in its fast layout between layers.
        shape = values.shape if values.ndim == 4 else ()
        try:
            session = _session(self, shape, threads)
            outputs = dict(zip(names, session.run(names, {name: values}), strict=True))
        except _FAILURES as cause:
            raise self.refusal(f"it fails on `{name}` of shape {values.shape}: {cause}") from cause
        # Kernels do not check their indices, so an array of another shape must never reach one.
        for name, owed in (self.interface.outputs(*values.shape) if self.interface else {}).items():
            found = outputs.get(name)
            if not isinstance(found, np.ndarray) or (found.shape, found.dtype) != (owed, "f4"):
                raise self.refusal(f"it must give `{name}` as float32 of shape {owed}")
        return outputs

    @cached_property
    def _names(self) -> list[str]:
        return [value.name for value in (self.graph.graph.input[0], *self.graph.graph.output)]

    def refusal(self, reason: str) -> ModelError:
        return damaged(self.source, reason)


def damaged(source: object, reason: object) -> ModelError:
    return ModelError(f"{source} is damaged, or is not a model ({reason}): train it again")


def provider_of(device: str) -> str:
    """ONNX Runtime's name for a `device` such as "cpu" or "cuda"."""
    here = {_short(name): name for name in ort.get_available_providers()}
    here.pop("azure", None)  # it calls web services, and runs no layer
    if _short(device) not in here:
        raise SettingError(
            f"device '{device}' is not in this build of ONNX Runtime, which has {', '.join(here)}: "
            "choose one of those, or install a build that has it, such as onnxruntime-gpu"
        )
    return here[_short(device)]


def _short(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


@lru_cache(maxsize=24)
def _session(network: Network, shape: Dimensions, threads: int) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, _FATAL_ONLY
    # A thread that went on spinning after a run would take a core from the package's own.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    dimensions = network.graph.graph.input[0].type.tensor_type.shape.dim
    for dimension, size in zip(dimensions, shape, strict=False):
        if dimension.dim_param:
            options.add_free_dimension_override_by_name(dimension.dim_param, size)
    session = ort.InferenceSession(
        network.graph.SerializeToString(), options, [network.provider], enable_fallback=False
    )
    if network.provider not in session.get_providers():
        raise SettingError(
            f"device '{_short(network.provider)}' did not start: check its driver and libraries"
        )
    return session


# A session's threads do not survive a fork, and the child would wait for them for ever.
os.register_at_fork(before=_session.cache_clear)
