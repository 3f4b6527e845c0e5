"""A linear SVM that tells genuine pairs from impostors: the paper's source classifier C^S, which never changes.

>>> svm = LinearSVM.fit(np.array([[0.1], [0.2], [0.8], [0.9]]), np.array([True, True, False, False]))
>>> svm.decision_function(np.array([[0.0], [1.0]])) > 0
array([ True, False])
"""

from dataclasses import dataclass

import numpy as np

from cotransfer.pairs import Array

PENALTY = 3.0  # C times the number of pairs, on standardised features; more overfits regional distances


def standardisation(pairs: Array) -> tuple[Array, Array]:
    """The centre and scale of each feature. A constant feature gets scale 1."""
    scale = pairs.std(axis=0, dtype=np.float64)
    return pairs.mean(axis=0, dtype=np.float64), np.where(scale > 1e-9, scale, 1.0)


@dataclass(frozen=True)
class LinearSVM:
    weights: Array  # (features,)
    bias: float

    @classmethod
    def fit(cls, pairs: Array, genuine: Array, penalty: float = PENALTY) -> LinearSVM:
        """Fit to (pairs, features), with the two classes counting equally however many impostors there are."""
        from sklearn.svm import LinearSVC  # slow to import, and a stored model does not need it

        centre, scale = standardisation(pairs)
        svc = LinearSVC(
            C=penalty / len(pairs),
            loss="hinge",
            class_weight="balanced",
            intercept_scaling=10,  # all but frees the bias from the penalty
            max_iter=100_000,
            random_state=0,
        ).fit((pairs - centre) / scale, genuine)
        weights = svc.coef_[0] / scale
        return cls(weights, float(svc.intercept_[0] - weights @ centre))

    def decision_function(self, pairs: Array) -> Array:
        """Positive for genuine; +1 and -1 are the margins."""
        scores: Array = pairs @ self.weights.astype(np.float32) + self.bias
        return scores
