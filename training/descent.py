"""Initial weights, the optimiser and the training loop of a U-Net."""

from collections.abc import Callable, Sequence

import numpy as np
from tqdm import trange

from rgbd_segmentation.networks.unet import OUTPUTS, Weights, run_unet

from .gradients import Tape, Traced

BATCH = 8
_FIRST_WIDTH = 32
_RATE, _DECAY = 3e-3, 0.1

# From an output map to the loss and its gradient.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


def new_unet(inputs: int, widths: Sequence[int], rng: np.random.Generator) -> Weights:
    """Random weights for `run_unet`, with `widths[level]` channels at each level."""
    weights = {}

    def add(name: str, size: int, before: int, after: int, gain: float = 2.0) -> None:
        spread = np.sqrt(gain / (size * size * before))
        weights[name] = rng.normal(0, spread, (size, size, before, after)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(after, np.float32)

    for level, width in enumerate(widths):
        middle = width if level else _FIRST_WIDTH
        add(f"down{level}a", 3 if level else 1, widths[level - 1] if level else inputs, middle)
        add(f"down{level}b", 3, middle, width)
        if level + 1 < len(widths):
            add(f"narrow{level}", 1, widths[level + 1], width, gain=1)
            add(f"up{level}", 3, width, width, gain=1)
    add("head", 1, widths[0], OUTPUTS, gain=0.1)
    add("coarse_head", 1, widths[1], OUTPUTS, gain=0.1)
    return weights


def fit(weights: Weights, draw: Callable[[], tuple[np.ndarray, Loss]], steps: int) -> None:
    """Train `weights` in place on the input maps and losses that `draw` returns."""
    optimiser = Optimiser(weights)
    running = np.nan
    for step in (progress := trange(steps, mininterval=10, unit="step")):
        gradients = {name: np.zeros_like(array) for name, array in weights.items()}
        for _ in range(BATCH):
            source, loss = draw()
            tape = Tape(weights, gradients)
            value, gradient = loss(run_unet(weights, Traced(source, is_input=True), tape).value)
            tape.backward(gradient)
            running = value if np.isnan(running) else running + 0.002 * (value - running)
        optimiser.step(gradients, _RATE * min((step + 1) / 100, 1, 1.4 * (1 - step / steps)))
        progress.set_postfix_str(f"loss {running:.4f}", refresh=False)


def output_gradient(output: np.ndarray, of_logits: np.ndarray) -> np.ndarray:
    """The gradient of an output map, given that of its `pixel_logits`."""
    gradient = np.zeros_like(output)
    for index, (y, x) in enumerate(np.ndindex(2, 2)):
        gradient[1:-1, 1:-1, index] = of_logits[y::2, x::2]
    return gradient


def cross_entropy(logits: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.maximum(logits, 0) - logits * target + np.log1p(np.exp(-np.minimum(abs(logits), 30)))


class Optimiser:
    """Muon (momentum made orthogonal) for hidden layers, and Adam for the rest."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._count, self._usual_norm = weights, 0, np.inf
        self._mean = {name: np.zeros_like(array) for name, array in weights.items()}
        self._square = {name: np.zeros_like(array) for name, array in weights.items()}

    def step(self, gradients: Weights, rate: float) -> None:
        self._count += 1
        # One odd batch must not take over the momentum.
        norm = float(np.sqrt(sum(np.vdot(g, g) for g in gradients.values()))) + 1e-12
        kept = min(norm, 2 * self._usual_norm)
        self._usual_norm = kept if self._count == 1 else 0.98 * self._usual_norm + 0.02 * kept
        for name, array in self._weights.items():
            gradient, mean = gradients[name] * (kept / norm), self._mean[name]
            mean += 0.08 * (gradient - mean)
            if array.ndim == 1 or name.endswith("head"):
                self._square[name] += 0.01 * (gradient**2 - self._square[name])
                array -= (
                    rate * mean / (np.sqrt(self._square[name] / (1 - 0.99**self._count)) + 1e-8)
                )
            else:
                matrix = (0.92 * mean + 0.08 * gradient).reshape(-1, array.shape[-1])
                update = _orthogonal(matrix) * (0.2 * max(matrix.shape) ** 0.5)
                array -= rate * (update.reshape(array.shape) + _DECAY * array)


def _orthogonal(matrix: np.ndarray) -> np.ndarray:
    """Pushes every singular value towards 1, by Newton-Schulz iteration."""
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix
