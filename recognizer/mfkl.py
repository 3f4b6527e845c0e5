"""Multi-feature kernel learning (Banerjee and Das, equations 19 to 21): a kernel and a weight for each feature.

Equation 21 is the dual of an SVM on a convex mixture of kernels. Each SVM solution bounds the objective from
below by a plane in the mixture's weights, so we alternate an SVM with a linear programme over those planes until
the bounds meet. The paper uses subgradients; cutting planes also give a duality gap and exact zeros.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import linprog
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from recognizer.core.linalg import TINY, eigen
from recognizer.faces import Array
from recognizer.kernels import KERNELS, kernel_named, kernels_for

MAX_CUTS = 300  # nine kernels need under a hundred
AS_GOOD = 1.02  # times the best objective, which differs as much from one sample of pairs to another
LANDMARKS = 300  # rows on which `MFKL` spans each RKHS (Nyström's method)
Key = tuple[Any, str]  # feature, kernel
Blocks = Mapping[Key, Array]  # (n, d) coordinates in that kernel's RKHS


class Mixture(NamedTuple):
    weights: Array  # (kernels,), on the simplex
    objective: float  # minus the value of equation 21
    coefficients: list[Array]  # the SVM's normal, block by block
    intercept: float


def solve(blocks: Sequence[Array], y: Array, C: float, tolerance: float) -> Mixture:
    """Minimise the SVM objective over mixtures of the kernels `block @ block.T`, to a relative gap of `tolerance`."""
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


class Selection(NamedTuple):
    weights: dict[Key, float]  # of the kept features, each under its best kernel
    normals: dict[Key, Array]  # the SVM's, in each block's own units
    intercept: float


def select(blocks: Blocks, y: Array, C: float = 0.05, tolerance: float = 1e-3, min_weight: float = 0.02) -> Selection:
    """Keep the best kernel of each feature, then learn sparse weights for the features. `y` has two classes."""
    # Centred kernels with equal traces: otherwise a kernel's scale would decide its weight.
    means = {key: block.mean(0) for key, block in blocks.items()}
    scales = {key: np.sqrt(block.var(0).sum()) + TINY for key, block in blocks.items()}

    def mix(keys: Sequence[Key]) -> Mixture:
        return solve([(blocks[key] - means[key]) / scales[key] for key in keys], y, C, tolerance)

    kept = []
    for feature in dict.fromkeys(feature for feature, _ in blocks):
        # Of kernels that are as good as the best, the first is the cheapest.
        objectives = {key: mix([key]).objective for key in blocks if key[0] == feature}
        kept.append(next(key for key, value in objectives.items() if value <= AS_GOOD * min(objectives.values())))
    while (mixture := mix(kept)).weights.min() < min_weight and len(kept) > 1:
        del kept[mixture.weights.argmin()]
    normals = {key: normal / scales[key] for key, normal in zip(kept, mixture.coefficients, strict=True)}
    intercept = mixture.intercept - sum(means[key] @ normal for key, normal in normals.items())
    return Selection(dict(zip(kept, mixture.weights.tolist(), strict=True)), normals, intercept)


class MFKL(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier. Each of `groups` lists the columns of one feature; by default all are one.

    With more than two classes, each is told from the rest by a mixture of its own. After `fit`, `weights_` holds a
    dict for each mixture, from (the group's number, the kernel's name) to its share.
    """

    def __init__(
        self,
        groups: Sequence[Sequence[int] | slice] | None = None,
        kernels: Sequence[str] = ("linear", "polynomial", "gaussian", "rbf"),
        C: float = 1.0,
        tolerance: float = 1e-2,
        min_weight: float = 0.02,
    ) -> None:
        self.groups, self.kernels, self.C, self.tolerance, self.min_weight = groups, kernels, C, tolerance, min_weight

    def fit(self, X: Array, y: Array) -> Self:
        """`X` is (n, d), and `y` (n,)."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("MFKL needs two classes or more, but y has only one class")
        for name in self._kernels:
            kernel_named(name)
        chosen = np.linspace(0, len(X) - 1, min(len(X), LANDMARKS), dtype=int)
        self.maps_ = {}
        for number, columns in enumerate([slice(None)] if self.groups is None else self.groups):
            rows = X[:, columns if isinstance(columns, slice) else list(columns)]
            for name in (name for name in kernels_for(rows) if name in self._kernels):
                self.maps_[number, name] = _Nystrom(columns, name, rows, chosen)
        if not self.maps_:
            raise ValueError(f"none of the kernels {self._kernels} is defined on these columns")
        blocks = {key: each.transform(X) for key, each in self.maps_.items()}
        classes = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        self.selections_ = [select(blocks, labels == one, self.C, self.tolerance, self.min_weight) for one in classes]
        self.weights_ = [selection.weights for selection in self.selections_]
        return self

    def decision_function(self, X: Array) -> Array:
        """(n,) for two classes, and (n, classes) for more."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        blocks = {key: self.maps_[key].transform(X) for key in {key for each in self.weights_ for key in each}}
        scores = [
            sum(blocks[key] @ normal for key, normal in each.normals.items()) + each.intercept
            for each in self.selections_
        ]
        return np.asarray(scores[0]) if len(scores) == 1 else np.column_stack(scores)

    def predict(self, X: Array) -> Array:
        scores = self.decision_function(X)
        return np.asarray(self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)])

    @property
    def _kernels(self) -> list[str]:
        return [self.kernels] if isinstance(self.kernels, str) else list(self.kernels)


class _Nystrom:
    """Coordinates in a kernel's RKHS. The kernels' bandwidths suit rows of about unit length, so rows are scaled."""

    def __init__(self, columns: Sequence[int] | slice, kernel: str, rows: Array, landmarks: Array) -> None:
        self._columns, self._kernel = columns if isinstance(columns, slice) else list(columns), kernel
        self._origin = 0 if "chi_square" in kernel else rows.mean(0)
        self._scale = np.sqrt(((rows - self._origin) ** 2).sum(1).mean()) + TINY
        self._landmarks = (rows[landmarks] - self._origin) / self._scale
        values, vectors = eigen(KERNELS[kernel](self._landmarks, self._landmarks) + 10 * TINY)  # never empty
        self._projection = vectors / np.sqrt(values)

    def transform(self, X: Array) -> Array:
        rows = (X[:, self._columns] - self._origin) / self._scale
        return np.asarray(KERNELS[self._kernel](rows, self._landmarks) @ self._projection)
