"""Finding one face that was enrolled under two names. A camera cannot choose between them, and may give neither."""

from collections.abc import Sequence

import numpy as np

from recognizer.faces import Array
from recognizer.identity.prior import IdentityPrior

SAME_FACE = 0.65  # cosine of two photos' embeddings; different people seldom pass 0.55
AT_ONCE = 256  # photos compared with all others in one product


def same_faces(prior: IdentityPrior, owners: Array, templates: Array, people: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs of ids, the lower first and at least one among `people`, who each have a photo of the same face."""
    if not prior.neural or not len(owners):  # hand-crafted features cannot tell it from two photos
        return []
    vectors = templates[:, 0, prior.channels[0].slice].astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    theirs, pairs = np.flatnonzero(np.isin(owners, people)), set()
    for start in range(0, len(theirs), AT_ONCE):
        photos = theirs[start : start + AT_ONCE]
        rows, others = np.nonzero(vectors[photos] @ vectors.T > SAME_FACE)
        pairs |= set(zip(owners[photos[rows]].tolist(), owners[others].tolist(), strict=True))
    return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
