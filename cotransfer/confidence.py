"""When an ensemble is sure: beyond its farthest error on labelled pairs (the thresholds P of the paper's figure 3).

>>> thresholds = Thresholds.from_errors(np.array([2.0, -1.5, 1.25, -3.0]), np.array([True, True, False, False]))
>>> thresholds
Thresholds(genuine=1.25, impostor=-1.5)
>>> thresholds.verdicts(np.array([1.3, 1.0, -1.0, -1.6]))
array([ 1,  0,  0, -1])
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cotransfer.pairs import Array

LEAST_CONFIDENCE = 0.5  # margins: a few labelled pairs may show no error, which does not make every score sure


@dataclass(frozen=True)
class Thresholds:
    genuine: float  # surely genuine above this
    impostor: float  # surely an impostor below this

    @classmethod
    def from_errors(cls, scores: Array, genuine: Array) -> Thresholds:
        return cls(
            genuine=float(scores[~genuine].max(initial=LEAST_CONFIDENCE)),
            impostor=float(scores[genuine].min(initial=-LEAST_CONFIDENCE)),
        )

    def verdicts(self, scores: Array) -> Array:
        """+1 for surely genuine, -1 for surely an impostor, 0 for unsure."""
        return np.where(scores > self.genuine, 1, np.where(scores < self.impostor, -1, 0))


def pseudo_labels(verdicts: Array, may_be_genuine: ArrayLike = True, may_be_impostor: ArrayLike = True) -> Array:
    """Algorithm 1's label for each pair, from the views' verdicts, (views, pairs).

    One view must be sure, and none may be sure of the opposite. The two masks are the caller's veto.

    >>> pseudo_labels(np.array([[1, 1, 0, 0], [0, -1, -1, 0]]))
    array([ 1,  0, -1,  0])
    """
    said = verdicts.max(0).clip(min=0) + verdicts.min(0).clip(max=0)
    return np.where(np.where(said > 0, may_be_genuine, may_be_impostor), said, 0)
