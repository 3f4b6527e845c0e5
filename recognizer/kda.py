"""Eigen-domain adaptation (Banerjee and Das, Lemma 1 and equations 7 to 15), linear and in an RKHS.

The source is turned so that its principal subspace is the target's, and shifted to the target's mean. The paper's
`S U_S U_Tᵀ` pairs eigenvectors by rank and arbitrary sign, which scrambles identities. We put the orthogonal
Procrustes rotation between the two bases; `pairing="literal"` leaves it out, as an ablation.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from recognizer.core.estimator import Estimator
from recognizer.core.linalg import eigen, principal_axes
from recognizer.faces import Array
from recognizer.kernels import KERNELS

Pairing = Literal["procrustes", "literal"]


def pair(overlap: Array, pairing: Pairing) -> Array:
    """The map from source to target components, given `overlap` = U_Sᵀ U_T."""
    if pairing == "literal" or not overlap.size:
        return np.eye(*overlap.shape, dtype=overlap.dtype)
    left, _, right = np.linalg.svd(overlap, full_matrices=False)
    return np.asarray(left @ right)


@dataclass(eq=False)
class EDA(Estimator):
    """The linear form. On explicit RKHS coordinates it equals `KDA`, and that is how the matcher runs it."""

    n_components: int | None = None
    pairing: Pairing = "procrustes"

    def fit(self, source: Array, target: Array) -> Self:
        """`source` is (n, d) and `target` is (m, d). Neither has labels."""
        self.source_mean_, self.target_mean_ = source.mean(0), target.mean(0)
        self.source_axes_ = principal_axes(source - self.source_mean_, self.n_components)
        target_axes = principal_axes(target - self.target_mean_, self.n_components)
        self.turned_axes_ = target_axes @ pair(self.source_axes_.T @ target_axes, self.pairing).T
        return self

    def transform(self, source: Array) -> Array:
        """Move rows of the source domain into the target domain. Target rows need no transform."""
        return np.asarray((source - self.source_mean_) @ self.source_axes_ @ self.turned_axes_.T + self.target_mean_)


@dataclass(eq=False)
class KDA(Estimator):
    """The kernel form, on Gram matrices alone.

    The moved source is `mixing_ @ Φ(T)`. Centring (omitted in equations 7 and 8) and the mean shift are folded
    into `mixing_`, so the expanded sums of equations 12 and 13 become plain products.
    """

    kernel: str = "gaussian"
    n_components: int | None = None
    pairing: Pairing = "procrustes"

    def fit(self, source: Array, target: Array) -> Self:
        kernel = KERNELS[self.kernel]
        source_gram, target_gram = kernel(source, source), kernel(target, target)
        source_basis, target_basis = self._basis(source_gram), self._basis(target_gram)
        rotation = pair(source_basis.T @ kernel(source, target) @ target_basis, self.pairing)
        turned = (source_gram - source_gram.mean(0)) @ source_basis @ rotation @ target_basis.T  # equation 9
        self.target_ = target
        self.mixing_ = turned + 1 / len(target)
        self.source_gram_ = self.mixing_ @ target_gram @ self.mixing_.T  # equation 12
        return self

    def _basis(self, gram: Array) -> Array:
        """Equations 7 and 8: B such that the columns of Φᵀ B are the unit principal components."""
        values, vectors = eigen(gram - gram.mean(0) - gram.mean(1)[:, None] + gram.mean(), self.n_components)
        return np.asarray((vectors - vectors.mean(0)) / np.sqrt(values))

    def cross_gram(self, probes: Array) -> Array:
        """Equation 13, (source, probes). The probes need not be among the fitted target rows."""
        return np.asarray(self.mixing_ @ KERNELS[self.kernel](self.target_, probes))

    def gram(self, probes: Array) -> Array:
        """Equation 14: the Gram matrix of the moved source followed by the probes."""
        cross = self.cross_gram(probes)
        return np.block([[self.source_gram_, cross], [cross.T, KERNELS[self.kernel](probes, probes)]])

    def transform(self, probes: Array) -> Array:
        """Equation 15, (probes, source): squared distances in the RKHS."""
        own = np.array([KERNELS[self.kernel](row, row)[0] for row in probes[:, None]])
        return np.asarray(own + np.diag(self.source_gram_) - 2 * self.cross_gram(probes).T)
