"""The paper's ensemble (equations 1 to 4) for each class of one view, in place of one ensemble on pairs.

A class's source SVM is given: for a person, the direction of their enrolled photos. Its target SVM is a least-squares
SVM (Suykens and Vandewalle, 1999) that tells the source and the class's examples from all other examples. All classes
share one small inverse, so the ensembles can be fitted again after each new example, and a label that is withdrawn
leaves no trace. The weights follow each SVM's loss on examples that it has not seen.

>>> sources = np.array([[1.0, 0, 0], [0, 1, 0]])
>>> examples = np.array([[0.6, 0, 0.8], [0.6, 0, 0.8], [0.8, 0.6, 0]])  # the last is a look-alike of no class
>>> ensembles = ClassEnsembles(sources[:1], examples, np.array([0, 0, NOBODY]), margin=0.4)
>>> own, look_alike = (ensembles.decision_function(example, np.arange(2), sources)[0] for example in examples[1:])
>>> bool(own > look_alike), bool(ensembles.target_weights[0] > 0.5)
(True, True)
"""

import numpy as np

from cotransfer.ensemble import reweighed, square_errors
from cotransfer.pairs import Array

NOBODY = -1  # the label of an example that is of no class
RIDGE = 2.0  # on rows of unit length
FIRST_WEIGHT = 0.8  # of a taught class's target SVM. The paper's is 0.5, but ours holds the source as an example.


class ClassEnsembles:
    def __init__(self, sources: Array, examples: Array, labels: Array, margin: float) -> None:
        """`sources` are those of the classes that have examples, in order. They and the examples have unit length.

        `margin` is the score at which a probe is as likely of a class as not.
        """
        self.taught = np.unique(labels[labels != NOBODY])
        belongs = labels[:, None] == self.taught
        # A class that comes often must not drown its own source, nor the other classes.
        weights = np.maximum(belongs @ belongs.sum(0), 1) ** -0.25
        self._rows = np.vstack([examples * weights[:, None], sources], dtype=np.float32)
        targets = np.vstack([belongs * weights[:, None], np.eye(len(self.taught))], dtype=np.float32)
        gram = self._rows @ self._rows.T
        self._inverse = np.linalg.inv(gram + RIDGE * np.eye(len(gram), dtype=np.float32))
        duals = self._inverse @ targets
        self._targets = _unit(duals.T @ self._rows)

        # Without example i, the duals lose column i of the inverse. So each such SVM's score and length are known.
        own = np.flatnonzero(belongs.any(1))
        theirs = np.searchsorted(self.taught, labels[own])
        without = duals[:, theirs] - self._inverse[:, own] * (duals[own, theirs] / self._inverse[own, own])
        unseen = (_unit(without.T @ self._rows) * examples[own]).sum(1)
        given = (sources[theirs] * examples[own]).sum(1)
        source_loss, target_loss = (
            np.bincount(theirs, square_errors(scores / margin - 1, np.array(True)), len(self.taught))
            for scores in (given, unseen)
        )
        self.target_weights = reweighed(FIRST_WEIGHT, source_loss, target_loss)  # of the taught classes

    def decision_function(self, probe: Array, classes: Array, sources: Array) -> Array:
        """Equation 1 for probes (..., d): the cosine to the ensembles of these classes, which have these sources."""
        weights = np.full(len(classes), 0.5)
        targets = _unit(sources - sources @ self._rows.T @ self._inverse @ self._rows)  # taught only what they are not
        chosen, taught = np.nonzero(classes[:, None] == self.taught)
        targets[chosen], weights[chosen] = self._targets[taught], self.target_weights[taught]
        return np.asarray((1 - weights) * (probe @ sources.T) + weights * (probe @ targets.T))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
