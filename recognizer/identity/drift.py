"""Noticing that a camera was moved or its light has changed: different people all shift the same way."""

import numpy as np

from recognizer.faces import Array
from recognizer.matcher import Matcher

RECENT = 12  # visits that are set against the earlier ones
FEWEST_FACES = 4  # different ones on each side: one face that keeps coming is a person, not a change
SHIFT = 0.25  # squared distance between the two means, beyond what chance gives; a visit has length 1


def has_drifted(probes: Array, shares: Array, matcher: Matcher) -> bool:
    return shift(probes, shares, matcher) > SHIFT


def shift(probes: Array, shares: Array, matcher: Matcher) -> float:
    """An unbiased estimate of the squared distance between the mean of recent visits and that of earlier ones."""
    if len(probes) < 2 * RECENT or min(shares[:-RECENT].sum(), shares[-RECENT:].sum()) < FEWEST_FACES:
        return 0
    cosines = matcher.fused(probes, probes)
    weights = np.outer(shares, shares) * (1 - np.eye(len(probes)))
    old, new = slice(None, -RECENT), slice(-RECENT, None)
    among_old, among_new, between = (
        float(np.average(cosines[a, b], weights=weights[a, b])) for a, b in ((old, old), (new, new), (old, new))
    )
    return among_old + among_new - 2 * between
