"""Multi-feature kernel learning (Banerjee and Das, equations 19 to 21): a kernel and a weight for each feature.

Equation 21 is the dual of an SVM on a convex mixture of kernels. Each SVM solution bounds the objective from
below by a plane in the mixture's weights, so we alternate an SVM with a linear programme over those planes until
the bounds meet. The paper uses subgradients; cutting planes also give a duality gap and exact zeros.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from recognizer.core.estimator import Estimator
from recognizer.core.linalg import TINY
from recognizer.faces import Array

MAX_CUTS = 300  # nine kernels need under a hundred
Blocks = Mapping[tuple[str, str], Array]  # (feature, kernel) -> (n, d) coordinates in that kernel's RKHS


class Mixture(NamedTuple):
    weights: Array  # (kernels,), on the simplex
    objective: float  # minus the value of equation 21
    coefficients: list[Array]  # the SVM's normal, block by block
    intercept: float


def solve(blocks: Sequence[Array], y: Array, C: float, tolerance: float) -> Mixture:
    """Minimise the SVM objective over mixtures of the kernels `block @ block.T`, to a relative gap of `tolerance`."""
    from scipy.optimize import linprog
    from sklearn.svm import SVC

    count = len(blocks)
    weights, planes, tried = np.full(count, 1 / count), [], []
    for _ in range(MAX_CUTS):
        mixed = np.hstack([block * weight**0.5 for block, weight in zip(blocks, weights, strict=True)])
        svm = SVC(kernel="linear", C=C, tol=tolerance).fit(mixed, y)
        normals = [svm.dual_coef_[0] @ block[svm.support_] for block in blocks]
        planes.append(np.abs(svm.dual_coef_).sum() - np.array([normal @ normal for normal in normals]) / 2)
        scaled = [weight * normal for weight, normal in zip(weights, normals, strict=True)]
        tried.append(Mixture(weights, float(planes[-1] @ weights), scaled, float(svm.intercept_[0])))
        best = min(tried, key=lambda mixture: mixture.objective)
        bound = linprog(
            np.r_[np.zeros(count), 1],
            A_ub=np.c_[planes, -np.ones(len(planes))],
            b_ub=np.zeros(len(planes)),
            A_eq=[np.r_[np.ones(count), 0]],
            b_eq=[1],
        )
        if best.objective - bound.fun <= tolerance * best.objective:
            break
        weights = np.maximum(bound.x[:count], 0)
    return best


@dataclass(eq=False)
class MFKL(Estimator):
    """A two-class SVM that keeps the best kernel of each feature, then learns sparse weights for the features.

    After `fit`: `kernels_` maps every feature to its kernel, `weights_` maps each kept (feature, kernel) to its
    share of the mixture, and `coef_` to the SVM's normal in the block's own units.
    """

    C: float = 0.05
    tolerance: float = 1e-3
    min_weight: float = 0.02  # a feature with a smaller share is not worth computing

    def fit(self, blocks: Blocks, y: Array) -> Self:
        """`y` is (n,) booleans or -1 and 1."""
        # Centred kernels with equal traces: otherwise a kernel's scale would decide its weight.
        means = {key: block.mean(0) for key, block in blocks.items()}
        scales = {key: np.sqrt(block.var(0).sum()) + TINY for key, block in blocks.items()}

        def mix(keys: Sequence[tuple[str, str]]) -> Mixture:
            return solve([(blocks[key] - means[key]) / scales[key] for key in keys], y, self.C, self.tolerance)

        self.kernels_: dict[str, str] = {}
        for feature in dict.fromkeys(feature for feature, _ in blocks):
            candidates = [key for key in blocks if key[0] == feature]
            self.kernels_[feature] = candidates[mix(candidates).weights.argmax()][1]
        kept = list(self.kernels_.items())
        while (mixture := mix(kept)).weights.min() < self.min_weight and len(kept) > 1:
            del kept[mixture.weights.argmin()]
        self.weights_ = dict(zip(kept, mixture.weights.tolist(), strict=True))
        self.coef_ = {key: normal / scales[key] for key, normal in zip(kept, mixture.coefficients, strict=True)}
        self.intercept_ = mixture.intercept - sum(means[key] @ normal for key, normal in self.coef_.items())
        return self

    def decision_function(self, blocks: Blocks) -> Array:
        return np.asarray(sum(blocks[key] @ normal for key, normal in self.coef_.items()) + self.intercept_)

    def predict(self, blocks: Blocks) -> Array:
        return self.decision_function(blocks) > 0
