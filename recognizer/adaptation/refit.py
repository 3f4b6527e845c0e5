"""MFKL on a camera: the channels' weights, fitted to its own taught examples and strangers.

Each channel's kernel is one cosine here. With a squared loss in place of the hinge of Banerjee and Das's equation 21,
the weights are Fisher's discriminant (Ye, Ji and Chen, 2008), which is quick enough to solve after every visit.
"""

import numpy as np

from recognizer.faces import Array

PRIOR_PEOPLE = 8  # taught people at which a camera's own weights count as much as the calibration's
RIDGE = 0.1  # share of each channel's variance


def refitted(prior: Array, cosines: Array, genuine: Array) -> Array:
    """`cosines` is (examples, people, channels), and `genuine` (examples, people). A weight of zero stays."""
    people, used = int(genuine.any(0).sum()), prior > 0
    if used.sum() < 2 or people < 2:
        return prior
    same, other = cosines[genuine][:, used], cosines[~genuine][:, used]
    scatter = np.cov(same.T) + np.cov(other.T)
    scatter += np.diag(RIDGE * scatter.diagonal() + 1e-9)
    own = np.zeros(len(prior))
    own[used] = np.linalg.solve(scatter, same.mean(0) - other.mean(0)).clip(min=0)
    weights = PRIOR_PEOPLE * prior + people * own / max(own.sum(), 1e-9)
    return np.asarray(weights / weights.sum())
