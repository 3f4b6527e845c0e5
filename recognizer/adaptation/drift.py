"""Noticing that a camera was moved or its light has changed: different people all shift the same way."""

import numpy as np

from recognizer.faces import Array

RECENT = 12  # visits that are set against the earlier ones
FEWEST_FACES = 6  # different ones on each side: one face that keeps coming is a person, not a change
# In standard deviations of a stranger's score. Changes of light within a day reach about 1.7, and a memory that spans
# them does better than one that starts afresh.
SHIFT = 2.4


def has_drifted(scores: Array, same_face: float) -> bool:
    return shift(scores, same_face) > SHIFT


def shift(scores: Array, same_face: float) -> float:
    """The squared distance between the mean of the recent visits and that of the earlier ones.

    `scores` is between all visits, oldest first. Only pairs of different faces count, which leaves people out of it.
    """
    if len(scores) < 2 * RECENT:
        return 0
    old, new, differ = slice(None, -RECENT), slice(-RECENT, None), scores < same_face
    if min((1 / np.maximum((~differ[side, side]).sum(1), 1)).sum() for side in (old, new)) < FEWEST_FACES:
        return 0
    among_old, among_new, between = (
        scores[a, b].sum(where=differ[a, b]) / max(differ[a, b].sum(), 1)
        for a, b in ((old, old), (new, new), (old, new))
    )
    return float(among_old + among_new - 2 * between)
