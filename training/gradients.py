"""Gradients of the network layers, by replaying a forward pass backwards."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rgbd_segmentation.networks import layers
from rgbd_segmentation.networks.products import NO_FLOOR, strided_product

_CHUNK = 2048  # pixels that a weight gradient sums at once, so that they stay in the cache


@dataclass
class Traced:
    """A map, and the loss's gradient with respect to it."""

    value: np.ndarray
    gradient: np.ndarray | None = None
    is_input: bool = False

    def receive(self, gradient: np.ndarray) -> None:
        self.gradient = gradient if self.gradient is None else self.gradient + gradient


class Tape:
    """`layers`, recorded. `backward` adds to `gradients`, which is keyed like `weights`."""

    def __init__(self, weights: dict[str, np.ndarray], gradients: dict[str, np.ndarray]) -> None:
        self._gradient_of = {id(weights[name]): gradients[name] for name in weights}
        self._steps: list[tuple[Traced, Callable[[np.ndarray], None]]] = []

    def backward(self, gradient: np.ndarray) -> None:
        """Propagate the gradient of the last result."""
        self._steps[-1][0].receive(gradient)
        while self._steps:
            result, step = self._steps.pop()
            assert result.gradient is not None
            step(result.gradient)

    def convolve(
        self, source: Traced, weights: np.ndarray, bias: np.ndarray, *, relu: bool
    ) -> Traced:
        value = layers.convolve(source.value, weights, bias, relu=relu)

        def step(gradient: np.ndarray) -> None:
            gradient = gradient * (value > 0) if relu else gradient
            flat = gradient.reshape(-1, len(bias))
            self._gradient_of[id(bias)] += np.ones(len(flat), np.float32) @ flat
            _add_weight_gradient(source.value, flat, self._gradient_of[id(weights)])
            if not source.is_input:
                mirrored = np.ascontiguousarray(weights[::-1, ::-1].swapaxes(2, 3))
                no_bias = np.zeros(weights.shape[2], np.float32)
                source.receive(layers.convolve(gradient, mirrored, no_bias, relu=False))

        return self._record(value, step)

    def halve(self, source: Traced) -> Traced:
        def step(gradient: np.ndarray) -> None:
            before = np.zeros_like(source.value) if source.gradient is None else source.gradient
            source.gradient = layers.add_doubled(before.copy(), gradient / 4)

        return self._record(layers.halve(source.value), step)

    def add_doubled(self, fine: Traced, coarse: Traced) -> Traced:
        def step(gradient: np.ndarray) -> None:
            fine.receive(gradient)
            coarse.receive(4 * layers.halve(gradient))

        return self._record(layers.add_doubled(fine.value.copy(), coarse.value), step)

    def _record(self, value: np.ndarray, step: Callable[[np.ndarray], None]) -> Traced:
        self._steps.append((Traced(value), step))
        return self._steps[-1][0]


def _add_weight_gradient(source: np.ndarray, gradient: np.ndarray, total: np.ndarray) -> None:
    _, width, inputs = source.shape
    size, outputs = total.shape[0], total.shape[3]
    part, no_bias = np.empty((size * inputs, outputs), np.float32), np.zeros(outputs, np.float32)
    inner = gradient[: -width - 1]
    for start in range(width + 1, len(inner), _CHUNK):
        for row in range(size):
            corner = start + row * width - (size // 2) * (width + 1)
            left, right = source.reshape(-1)[corner * inputs :], inner[None, start : start + _CHUNK]
            strided_product(left, (1, 0, inputs), right, no_bias, NO_FLOOR, part)
            total[row] += part.reshape(size, inputs, outputs)
