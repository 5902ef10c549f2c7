"""Gaussian mixtures, fitted by EM. A frame needs four, so this is scikit-learn's, compiled."""

from dataclasses import dataclass

import numpy as np

from ...core.compiled import kernel


@dataclass
class Mixture:
    """`weights` (K,), `means` (K, D) and `covariances` (K, D, D)."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def fit(cls, samples: np.ndarray, count: int, floor: float, steps: int = 5) -> "Mixture":
        """EM on (N, D) samples. `floor` is added to each variance, so that none collapses."""
        values = np.ascontiguousarray(samples.T, np.float32)
        mixture = cls(*_maximise(values, _seeded(values, count), floor))
        for _ in range(steps):
            mixture = cls(*_maximise(values, mixture._expect(values)[0], floor))
        return mixture

    def log_density(self, samples: np.ndarray) -> np.ndarray:
        return self._expect(np.ascontiguousarray(samples.T, np.float32))[1]

    def _expect(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each component's share of each value, and each value's log density."""
        shares = _log_components(values, self.weights, self.means, self.covariances)
        largest = shares.max(axis=0)
        shares -= largest
        np.exp(np.maximum(shares, -30, out=shares), out=shares)
        total = shares.sum(axis=0)
        shares /= total
        return shares, largest + np.log(total)


@kernel
def _seeded(values: np.ndarray, count: int) -> np.ndarray:
    """First shares. Each seed is the value farthest from the others, so small clusters get one."""
    length = values.shape[1]
    nearest, owners, seed = np.full(length, np.inf), np.zeros(length, np.intp), length // 2
    for k in range(count):
        farthest = 0
        for n in range(length):
            square = 0.0
            for i in range(len(values)):
                square += (values[i, n] - values[i, seed]) ** 2
            if square < nearest[n]:
                nearest[n], owners[n] = square, k
            farthest = n if nearest[n] > nearest[farthest] else farthest
        seed = farthest
    shares = np.zeros((count, length), np.float32)
    for n in range(length):
        shares[owners[n], n] = 1
    return shares


@kernel
def _maximise(
    values: np.ndarray, shares: np.ndarray, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (size, length), count = values.shape, len(shares)
    weights, means = np.empty(count), np.empty((count, size))
    covariances = np.empty((count, size, size))
    for k in range(count):
        mass = 1e-9
        for n in range(length):
            mass += shares[k, n]
        weights[k] = mass / length
        for i in range(size):
            total = 0.0
            for n in range(length):
                total += shares[k, n] * values[i, n]
            means[k, i] = total / mass
            for j in range(i + 1):
                total = 0.0
                for n in range(length):
                    offsets = (values[i, n] - means[k, i]) * (values[j, n] - means[k, j])
                    total += shares[k, n] * offsets
                covariances[k, i, j] = covariances[k, j, i] = total / mass + floor * (i == j)
    return weights, means, covariances


@kernel
def _log_components(
    values: np.ndarray, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    """Whitens the values one axis at a time, as the rows of each Cholesky factor appear."""
    size, length = values.shape
    logs = np.zeros((len(weights), length), np.float32)
    factor, white = np.empty((size, size)), np.empty((size, length), np.float32)
    for k in range(len(weights)):
        for i in range(size):
            for n in range(length):
                white[i, n] = values[i, n] - np.float32(means[k, i])
            for j in range(i + 1):
                rest = covariances[k, i, j]
                for m in range(j):
                    rest -= factor[i, m] * factor[j, m]
                factor[i, j] = np.sqrt(rest) if i == j else rest / factor[j, j]
                for n in range(length if j < i else 0):
                    white[i, n] -= np.float32(factor[i, j]) * white[j, n]
            scale = np.float32(1 / factor[i, i])
            constant = np.float32(np.log(weights[k]) / size + np.log(scale / np.sqrt(2 * np.pi)))
            for n in range(length):
                white[i, n] *= scale
                logs[k, n] += constant - np.float32(0.5) * white[i, n] * white[i, n]
    return logs
