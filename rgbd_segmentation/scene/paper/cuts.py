"""Over-segmentation by normalized cuts on colour, position and orientation (paper, section 4)."""

import warnings

import cv2
import numpy as np
import scipy.linalg
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ...core.frame import Frame

CLUSTERS = 50
_POSITION_WEIGHT, _NORMAL_WEIGHT = 1.5, 0.5
_NYSTROM_SAMPLES, _EIGENVECTORS = 120, 28
_KMEANS_SAMPLES = 2000
_JITTER = 1e-3  # keeps the samples' affinity matrix invertible when samples coincide
_LEAST_SPREAD = 1e-2  # a cue that varies less is constant, and must not be scaled up to noise


def lab_units(frame: Frame) -> np.ndarray:
    """(N, 3) CIELab in its usual units, up to an offset."""
    return frame.lab.reshape(-1, 3) * np.array([100 / 255, 1, 1], np.float32)


def smooth_normals(frame: Frame, spread: float = 1.0) -> np.ndarray:
    """(3, N) unit normals, averaged over `spread` pixels, as quantised depth comes in terraces."""
    normals = np.stack([cv2.GaussianBlur(plane, (0, 0), spread).ravel() for plane in frame.normals])
    return normals / (np.linalg.norm(normals, axis=0) + 1e-9)


def normalised_vectors(frame: Frame) -> np.ndarray:
    """Eq. 1: (N, 9) vectors, with each cue divided by its mean standard deviation."""
    cues = (lab_units(frame).T, frame.points.reshape(-1, 3).T, smooth_normals(frame))
    measured = _measured(frame)
    scaled = []
    for cue, weight in zip(cues, (1, _POSITION_WEIGHT, _NORMAL_WEIGHT), strict=True):
        known = cue.take(measured, axis=1)
        spread = max(float(known.std(axis=1).mean()), _LEAST_SPREAD)
        scaled.append((cue - known.mean(axis=1, keepdims=True)) * (weight / spread))
    return np.vstack(scaled).T


def spectral_embedding(
    vectors: np.ndarray, samples: np.ndarray, kernel_width: float, size: int
) -> np.ndarray:
    """The leading eigenvectors of the normalised affinity, by Nystrom's method, as unit rows.

    With C the affinity to the samples and A = L L' theirs to each other, the whole affinity is
    about G G' for G = C inv(L'). Its eigenvectors follow from those of the small G' G.
    """
    scaled = vectors / np.float32(kernel_width)
    half_square, ones = -0.5 * np.einsum("ij,ij->i", scaled, scaled), np.ones(len(scaled), "f4")
    left = np.column_stack([scaled, half_square, ones])
    affinity = left @ np.column_stack([scaled[samples], ones[samples], half_square[samples]]).T
    # The floor keeps products of affinities clear of denormal numbers, which are slow.
    np.exp(np.clip(affinity, -25, 0, out=affinity), out=affinity)
    among_samples = affinity[samples].astype(float) + _JITTER * np.eye(len(samples))
    pull = scipy.linalg.solve(among_samples, ones @ affinity, assume_a="sym")
    degrees = np.maximum(affinity @ pull.astype(np.float32), 1)
    affinity /= np.sqrt(degrees)[:, None]
    values, bases = scipy.linalg.eigh((affinity.T @ affinity).astype(float), among_samples)
    projection = bases[:, -size:] / np.sqrt(np.maximum(values[-size:], 1e-4))
    embedding = affinity @ projection.astype(np.float32)
    embedding /= np.sqrt(np.einsum("ij,ij->i", embedding, embedding) + 1e-30)[:, None]
    return embedding


def normalized_cuts(frame: Frame, kernel_width: float) -> np.ndarray:
    """(H, W) int32: each pixel's cluster, of `CLUSTERS`. A cluster need not be connected."""
    order = np.resize(np.random.default_rng(0).permutation(_measured(frame)), _KMEANS_SAMPLES)
    embedding = spectral_embedding(
        normalised_vectors(frame), order[:_NYSTROM_SAMPLES], kernel_width, _EIGENVECTORS
    )
    kmeans = KMeans(CLUSTERS, init=embedding[order[:CLUSTERS]], n_init=1, max_iter=10)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a plain scene has fewer clusters
        clusters = kmeans.fit(embedding[order]).predict(embedding)
    return clusters.astype(np.int32).reshape(frame.shape)


def _measured(frame: Frame) -> np.ndarray:
    return np.flatnonzero(frame.valid) if frame.valid.any() else np.arange(frame.depth.size)
