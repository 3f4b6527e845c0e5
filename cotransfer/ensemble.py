"""One view's ensemble of a source and a target SVM: its prediction (equation 1) and weights (equations 2 to 4).

>>> near, genuine = np.array([[0.1], [0.2], [0.8], [0.9]]), np.array([True, True, False, False])
>>> far = near + 0.5
>>> ensemble = Ensemble(LinearSVM.fit(near, genuine), OnlineSVM.fit(far, genuine))
>>> ensemble.after_learning(far, genuine).target_weight > ensemble.target_weight == 0.5
True
"""

from dataclasses import dataclass

import numpy as np

from cotransfer.online_svm import OnlineSVM
from cotransfer.pairs import Array
from cotransfer.svm import LinearSVM

ETA = 0.5  # the paper's rate in equation 4
WEIGHT_FLOOR = 0.1  # the updates multiply, so a weight that reached zero could never come back


def square_errors(scores: Array, genuine: Array) -> Array:
    """The loss of equation 4 for each score. It lies in 0..1.

    Scores are first cut at the margins and mapped to 0..1, as Zhao and Hoi (2010) do. Unbounded, a score
    would be punished for being very right.
    """
    return np.asarray((np.clip((scores + 1) / 2, 0, 1) - genuine) ** 2)


def square_loss(scores: Array, genuine: Array) -> float:
    """The mean error within each class, and then over them."""
    errors = square_errors(scores, genuine)
    return float(np.mean([errors[members].mean() for members in (genuine, ~genuine) if members.any()]))


def reweighed(target_weight: Array | float, source_loss: Array | float, target_loss: Array | float) -> Array:
    """Equations 2 to 4: the target SVM's weight after the two SVMs have suffered these losses."""
    source, target = (1 - target_weight) * np.exp(-ETA * source_loss), target_weight * np.exp(-ETA * target_loss)
    return np.asarray(np.clip(target / (source + target), WEIGHT_FLOOR, 1 - WEIGHT_FLOOR))


@dataclass(frozen=True)
class Ensemble:
    source: LinearSVM
    target: OnlineSVM
    target_weight: float = 0.5  # w^T; the source's weight w^S is the rest

    def decision_function(self, pairs: Array) -> Array:
        """Equation 1 for (pairs, features). A weighted sum of linear SVMs is itself one, so this is one product."""
        share, source, target = self.target_weight, self.source, self.target.current
        blend = LinearSVM(
            (1 - share) * source.weights + share * target.weights, (1 - share) * source.bias + share * target.bias
        )
        return blend.decision_function(pairs)

    def after_learning(self, pairs: Array, genuine: Array) -> Ensemble:
        """Reweigh the SVMs by how well they predicted this batch, then let the target SVM learn it."""
        losses = (square_loss(svm.decision_function(pairs), genuine) for svm in (self.source, self.target.current))
        weight = float(reweighed(self.target_weight, *losses))
        return Ensemble(self.source, self.target.after_learning(pairs, genuine), weight)
