"""The paper's target classifier C^T: a linear SVM that goes on learning, by stochastic descent on the hinge loss.

>>> pairs, genuine = np.array([[0.1], [0.2], [0.8], [0.9]]), np.array([True, True, False, False])
>>> svm = OnlineSVM.fit(pairs, genuine)
>>> farther = pairs + 0.5  # a worse camera: every distance grows
>>> svm.current.decision_function(farther) > 0
array([False, False, False, False])
>>> for _ in range(400):
...     svm = svm.after_learning(farther, genuine)
>>> svm.current.decision_function(farther) > 0
array([ True,  True, False, False])
"""

from dataclasses import dataclass, replace

import numpy as np

from cotransfer.pairs import Array
from cotransfer.svm import PENALTY, LinearSVM, standardisation

STEP = 0.05  # margins: how far one pair can move its own score, so that no single wrong label matters


@dataclass(frozen=True)
class OnlineSVM:
    current: LinearSVM
    centre: Array  # (features,): steps are taken on standardised features, so that their units do not matter
    scale: Array  # (features,)

    @classmethod
    def fit(cls, pairs: Array, genuine: Array, penalty: float = PENALTY) -> OnlineSVM:
        return cls(LinearSVM.fit(pairs, genuine, penalty), *standardisation(pairs))

    def after_learning(self, pairs: Array, genuine: Array) -> OnlineSVM:
        """This SVM after one step for each pair, in order."""
        # Only river's optimisers, and only when needed: its ready-made models import all of scipy.stats.
        from river.optim import SGD
        from river.optim.losses import Hinge

        optimiser, hinge = SGD(STEP), Hinge()
        rows = np.column_stack([(pairs - self.centre) / self.scale, np.ones(len(pairs))])
        solution = np.append(self.current.weights * self.scale, self.current.decision_function(self.centre))
        for row, label in zip(rows, genuine.tolist(), strict=True):
            optimiser.step(solution, hinge.gradient(label, float(row @ solution)) * row / (row @ row))
        weights = solution[:-1] / self.scale
        return replace(self, current=LinearSVM(weights, float(solution[-1] - weights @ self.centre)))
