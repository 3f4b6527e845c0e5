"""The six kernels of Banerjee and Das (table III), and explicit coordinates in a kernel's RKHS.

Each kernel maps rows (n, d) and (m, d) to an (n, m) Gram matrix. Features have unit length, so one
bandwidth suits them all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from recognizer.core.estimator import Estimator
from recognizer.core.linalg import TINY, eigen, principal_axes, residuals, unit, whitener
from recognizer.faces import Array

Kernel = Callable[[Array, Array], Array]
TWO_SIGMA_SQUARED = 2.0  # the squared distance between two unrelated unit rows
DEGREE = 2


def linear(x: Array, y: Array) -> Array:
    return np.asarray(x @ y.T)


def polynomial(x: Array, y: Array) -> Array:
    return np.asarray((linear(x, y) + 1) ** DEGREE)


def squared_distances(x: Array, y: Array) -> Array:
    lengths = np.einsum("ij,ij->i", x, x)[:, None] + np.einsum("ij,ij->i", y, y)
    return np.asarray(np.maximum(lengths - 2 * linear(x, y), 0))


def gaussian(x: Array, y: Array) -> Array:
    return np.asarray(np.exp(-squared_distances(x, y) / TWO_SIGMA_SQUARED))


def rbf(x: Array, y: Array) -> Array:
    """The paper's "RBF": the distance is not squared."""
    return np.asarray(np.exp(-np.sqrt(squared_distances(x, y)) / TWO_SIGMA_SQUARED))


def chi_square(x: Array, y: Array) -> Array:
    """For non-negative rows, scaled by 1/sqrt(d) so that unit rows weigh like histograms that sum to one.

    Uses (x - y)² / (x + y) = x + y - 4 / (1/x + 1/y), which halves the work.
    """
    inverse, work = 1 / (y + TINY), np.empty_like(y)
    harmonic = np.array([np.reciprocal(np.add(inverse, 1 / (row + TINY), out=work), out=work).sum(1) for row in x])
    return np.asarray(1 - 2 * (x.sum(1)[:, None] + y.sum(1) - 4 * harmonic) / x.shape[1] ** 0.5)


def rbf_chi_square(x: Array, y: Array) -> Array:
    return np.asarray(rbf(x, y) + chi_square(x, y))


KERNELS: dict[str, Kernel] = {k.__name__: k for k in (linear, polynomial, gaussian, rbf, chi_square, rbf_chi_square)}


def kernel_named(name: str) -> Kernel:
    if name not in KERNELS:
        raise ValueError(f"there is no kernel {name!r}: choose from {', '.join(KERNELS)}")
    return KERNELS[name]


def kernels_for(rows: Array) -> list[str]:
    """The kernels that are defined on these rows."""
    return [name for name in KERNELS if "chi_square" not in name or rows.min() >= 0]


@dataclass(eq=False)
class Landmarks(Estimator):
    """The points that span a Nyström approximation: the mean row, then one step from it along each principal axis.

    Training rows would serve as well, but a face can be recovered from its features.
    """

    count: int = 320

    def fit(self, rows: Array) -> Self:
        self.mean_ = rows.mean(0)
        centred = rows - self.mean_
        steps = principal_axes(centred, self.count).T * np.linalg.norm(centred, axis=1).mean() / 2
        self.scale_ = np.abs(steps).max(1, keepdims=True) / 127
        self.steps_ = np.round(steps / self.scale_).astype(np.int8)
        self.floor_ = np.float32(0 if rows.min() >= 0 else -np.inf)
        return self

    def points(self) -> Array:
        """(count + 1, d), the mean first."""
        points = np.vstack([self.mean_, self.mean_ + self.steps_ * self.scale_])
        return np.asarray(np.maximum(points, self.floor_), np.float32)


@dataclass(eq=False)
class KernelMap(Estimator):
    """Kernel PCA on landmarks: turns a Gram matrix against `Landmarks.points()` into unit RKHS coordinates.

    With labels, directions in which one person's faces vary are damped before the components are chosen.
    """

    dimensions: int = 192
    trust: float = 0.7  # share of the within-person scatter in the whitening; the rest is a sphere

    def fit(self, gram: Array, landmark_gram: Array, labels: Array | None = None) -> Self:
        """`gram` is (n, landmarks) and `landmark_gram` is (landmarks, landmarks)."""
        # Measuring from the first landmark makes a conditionally positive definite kernel positive definite.
        anchor = np.eye(len(landmark_gram))[:, 1:]
        anchor[0] = -1
        values, vectors = eigen(anchor.T @ landmark_gram @ anchor)
        projection = anchor @ vectors / np.sqrt(values)
        self.mean_ = gram.mean(0)
        centred = gram - self.mean_
        if labels is not None:
            within = residuals(centred @ projection, labels)
            projection = projection @ whitener(within.T @ within, self.trust)
        self.projection_ = (projection @ principal_axes(centred @ projection, self.dimensions)).astype(np.float32)
        return self

    def transform(self, gram: Array) -> Array:
        return unit((gram - self.mean_) @ self.projection_)
