"""The few pieces of linear algebra that the features, kernels and matcher share."""

import numpy as np

from recognizer.faces import Array

TINY = 1e-12
RANK_TOLERANCE = 1e-6  # of the largest eigenvalue: anything smaller is float32 rounding


def unit(rows: Array) -> Array:
    """Scale each row to length one. A row of zeros stays as it is."""
    scaled: Array = rows / np.sqrt(np.einsum("...i,...i->...", rows, rows) + TINY)[..., None]
    return scaled


def eigen(symmetric: Array, count: int | None = None) -> tuple[Array, Array]:
    """The largest positive eigenvalues, at most `count`, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > max(values[-1] * RANK_TOLERANCE, TINY))[::-1][:count]
    return values[kept], vectors[:, kept]


def principal_axes(centred: Array, count: int | None = None) -> Array:
    """(d, at most count): the principal components of centred rows, through the smaller Gram matrix."""
    if len(centred) >= centred.shape[1]:
        return eigen(centred.T @ centred, count)[1]
    values, vectors = eigen(centred @ centred.T, count)
    axes: Array = centred.T @ (vectors / np.sqrt(values))
    return axes


def group_means(rows: Array, groups: Array) -> Array:
    """(groups, d): the mean row of each group. `groups` numbers them from 0 without gaps."""
    counts = np.bincount(groups)
    sums = np.add.reduceat(rows[np.argsort(groups, kind="stable")], np.cumsum(counts) - counts)
    means: Array = (sums.T / counts.astype(rows.dtype)).T
    return means


def residuals(rows: Array, labels: Array) -> Array:
    """Each row minus the mean of the rows with its label."""
    groups = np.unique(labels, return_inverse=True)[1]
    deviations: Array = rows - group_means(rows, groups)[groups]
    return deviations


def whitener(scatter: Array, trust: float) -> Array:
    """(d, d): `rows @ whitener` evens out a scatter that is first shrunk towards a sphere by 1 - trust."""
    size = len(scatter)
    shrunk = trust * size * scatter / (np.trace(scatter) + TINY) + (1 - trust) * np.eye(size)
    return np.linalg.inv(np.linalg.cholesky(shrunk)).T.astype(np.float32)
