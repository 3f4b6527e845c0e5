"""Eigen-domain adaptation (Banerjee and Das, Lemma 1 and equations 7 to 15) as scikit-learn transformers.

The source is turned so that its principal subspace is the target's, and shifted to the target's mean. Give the
target's unlabelled rows as `fit(source, target)`. In a pipeline, whose `fit` takes the labels, give them as `target=`.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from recognizer.core.linalg import eigen
from recognizer.core.subspaces import Pairing, Turn, pair
from recognizer.faces import Array
from recognizer.kernels import kernel_named


def _domains(estimator: EDA | KDA, X: Array, y: Array | None) -> tuple[Array, Array]:
    """The source and target rows. With no target at all, the source is its own."""
    source = validate_data(estimator, X, dtype=np.float64)
    given = y if estimator.target is None and np.asarray(y).ndim == 2 else estimator.target
    target = source if given is None else check_array(given, dtype=np.float64)
    if target.shape[1] != source.shape[1]:
        raise ValueError(f"the source has {source.shape[1]} columns, but the target has {target.shape[1]}")
    return source, target


def _checked(estimator: EDA | KDA, X: Array) -> Array:
    check_is_fitted(estimator)
    return np.asarray(validate_data(estimator, X, dtype=np.float64, reset=False))


class EDA(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The linear form. On explicit RKHS coordinates it equals `KDA`."""

    def __init__(
        self, n_components: int | None = None, pairing: Pairing = "procrustes", target: Array | None = None
    ) -> None:
        self.n_components, self.pairing, self.target = n_components, pairing, target

    def fit(self, X: Array, y: Array | None = None) -> Self:
        self.turn_ = Turn.between(*_domains(self, X, y), self.n_components, self.pairing)
        return self

    def fit_transform(self, X: Array, y: Array | None = None) -> Array:
        """The source, moved into the target domain."""
        return self.fit(X, y).turn_.moved(_checked(self, X))

    def transform(self, X: Array) -> Array:
        """Moves rows of the source domain. With `target=`, rows are the target's, as in a pipeline, and stay."""
        rows = _checked(self, X)
        return self.turn_.moved(rows) if self.target is None else rows


class KDA(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The kernel form, on Gram matrices alone. It gives distances, for a classifier with `metric="precomputed"`.

    The moved source is `mixing_ @ Φ(T)`. Centring (omitted in equations 7 and 8) and the mean shift are folded
    into `mixing_`, so the expanded sums of equations 12 and 13 become plain products.
    """

    def __init__(
        self,
        kernel: str = "gaussian",
        n_components: int | None = None,
        pairing: Pairing = "procrustes",
        target: Array | None = None,
    ) -> None:
        self.kernel, self.n_components, self.pairing, self.target = kernel, n_components, pairing, target

    def fit(self, X: Array, y: Array | None = None) -> Self:
        kernel, (source, target) = kernel_named(self.kernel), _domains(self, X, y)
        source_gram, target_gram = kernel(source, source), kernel(target, target)
        source_basis, target_basis = self._basis(source_gram), self._basis(target_gram)
        rotation = pair(source_basis.T @ kernel(source, target) @ target_basis, self.pairing)
        turned = (source_gram - source_gram.mean(0)) @ source_basis @ rotation @ target_basis.T  # equation 9
        self.target_ = target
        self.mixing_ = turned + 1 / len(target)
        self.source_gram_ = self.mixing_ @ target_gram @ self.mixing_.T  # equation 12
        return self

    def fit_transform(self, X: Array, y: Array | None = None) -> Array:
        """(source, source): squared distances within the moved source."""
        gram = self.fit(X, y).source_gram_
        return np.asarray(np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0))

    def transform(self, X: Array) -> Array:
        """Equation 15, (probes, source): squared distances in the RKHS, from rows of the target domain."""
        probes = _checked(self, X)
        own = np.array([kernel_named(self.kernel)(row, row)[0] for row in probes[:, None]])
        return np.asarray(np.maximum(own + self.source_gram_.diagonal() - 2 * self.cross_gram(probes).T, 0))

    def cross_gram(self, probes: Array) -> Array:
        """Equation 13, (source, probes). The probes need not be among the fitted target rows."""
        return np.asarray(self.mixing_ @ kernel_named(self.kernel)(self.target_, probes))

    def gram(self, probes: Array) -> Array:
        """Equation 14: the Gram matrix of the moved source followed by the probes."""
        cross = self.cross_gram(probes)
        return np.block([[self.source_gram_, cross], [cross.T, kernel_named(self.kernel)(probes, probes)]])

    def _basis(self, gram: Array) -> Array:
        """Equations 7 and 8: B such that the columns of Φᵀ B are the unit principal components."""
        values, vectors = eigen(gram - gram.mean(0) - gram.mean(1)[:, None] + gram.mean(), self.n_components)
        return np.asarray((vectors - vectors.mean(0)) / np.sqrt(values))
