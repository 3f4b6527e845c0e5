"""Checks of who is in enrolled photos: two people under one name, and one face under two names."""

from collections.abc import Sequence

import numpy as np

from recognizer.enrolment.same_face import SameFace
from recognizer.faces import Array

AT_ONCE = 1024  # photos compared with all others in one product
MAJORITY = 2 / 3  # of a new person's photos that must show one face


def belonging(rule: SameFace, new: Array, known: Array) -> Array:
    """Which new photos show the person of the known ones or, with none known, the one whom most of them show.

    Both are templates, (n, 2, d). A photo also belongs if it is the same face as a new one that does.
    """
    among_new = rule.between_photos(new, new)
    if len(known):
        belongs = rule.between_photos(new, known).max(1) >= rule.bars.different
    else:
        belongs = among_new[among_new.sum(1).argmax()] >= rule.bars.different
    belongs |= (among_new[:, belongs] >= rule.bars.sure).any(1)
    return np.asarray(belongs & (len(known) > 0 or belongs.mean() >= MAJORITY))


def same_faces(rule: SameFace, owners: Array, templates: Array, people: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs of ids, the lower first and at least one among `people`, who each have a photo of the same face."""
    theirs, pairs = np.flatnonzero(np.isin(owners, people)), set()
    for start in range(0, len(theirs), AT_ONCE):
        photos = theirs[start : start + AT_ONCE]
        rows, others = np.nonzero(rule.between_photos(templates[photos], templates) >= rule.bars.sure)
        pairs |= set(zip(owners[photos[rows]].tolist(), owners[others].tolist(), strict=True))
    return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
