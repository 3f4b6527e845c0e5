"""An ensemble that undoes any update which leaves it worse on trusted pairs.

>>> import numpy as np
>>> from cotransfer.online_svm import OnlineSVM
>>> from cotransfer.svm import LinearSVM
>>> pairs, genuine = np.array([[0.1], [0.2], [0.8], [0.9]] * 50), np.array([True, True, False, False] * 50)
>>> learner = Guarded(Ensemble(LinearSVM.fit(pairs, genuine), OnlineSVM.fit(pairs, genuine)))
>>> misled = learner.after_learning(pairs, ~genuine, trusted=pairs, trusted_genuine=genuine)
>>> misled.ensemble is learner.ensemble, misled.learnt, misled.undone
(True, 0, 200)
"""

from dataclasses import dataclass, replace

from cotransfer.ensemble import Ensemble, square_loss
from cotransfer.pairs import Array

# Square loss. The trusted pairs trained the target SVM, so nearly any new lesson costs a little on them.
TOLERATED_HARM = 0.01


@dataclass(frozen=True)
class Guarded:
    ensemble: Ensemble
    harm: float = 0.0  # loss gained on trusted pairs since its lowest point, so that small harms cannot add up
    learnt: int = 0  # pairs in the updates that were kept
    undone: int = 0  # pairs in the updates that were undone

    def after_learning(self, pairs: Array, genuine: Array, trusted: Array, trusted_genuine: Array) -> Guarded:
        updated = self.ensemble.after_learning(pairs, genuine)
        before, after = (
            square_loss(ensemble.decision_function(trusted), trusted_genuine) for ensemble in (self.ensemble, updated)
        )
        harm = max(0.0, self.harm + after - before)
        if harm > TOLERATED_HARM:
            return replace(self, undone=self.undone + len(pairs))
        return Guarded(updated, harm, self.learnt + len(pairs), self.undone)
