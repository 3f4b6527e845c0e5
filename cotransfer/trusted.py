"""The bounded set of pairs whose labels are certain. It sets the confidence thresholds and judges every update.

>>> many = Pairs.of(np.zeros((9000, 1)), np.zeros((9000, 1)), np.arange(9000) % 2)
>>> len(newest(many))
2304
"""

import numpy as np

from cotransfer.pairs import Pairs, spread

MOST_GENUINE = 256  # pairs
MOST_IMPOSTORS = 2048  # pairs: a new impostor passes the farthest of n errors once in n + 1 times, and they are many


def sample(pairs: Pairs) -> Pairs:
    """As many as fit, from all parts of a training set."""
    genuine, impostors = np.flatnonzero(pairs.genuine), np.flatnonzero(~pairs.genuine)
    return pairs[np.concatenate([spread(genuine, MOST_GENUINE), spread(impostors, MOST_IMPOSTORS)])]


def newest(pairs: Pairs) -> Pairs:
    """As many as fit, from the end. One class never pushes out the other."""
    genuine, impostors = np.flatnonzero(pairs.genuine), np.flatnonzero(~pairs.genuine)
    return pairs[np.concatenate([genuine[-MOST_GENUINE:], impostors[-MOST_IMPOSTORS:]])]
