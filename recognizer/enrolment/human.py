"""Is this an upright human face? Detectors also find dogs, patterns and heads that are upside down.

The embedding knows: it gives such things short vectors, in directions of their own, that change in a mirror.
A linear classifier reads that off. `recognizer.training.human` fits it.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from recognizer.faces import Array, Image
from recognizer.features.embedding import Embedding
from recognizer.profiles import Profile


def traits(embedding: Embedding, crops: Sequence[Image]) -> Array:
    """(n, d + 3): the mean direction of each crop and its mirror image, their agreement, their length, and one."""
    both = np.stack([embedding.raw(crops), embedding.raw([cv2.flip(crop, 1) for crop in crops])])
    lengths = np.linalg.norm(both, axis=2, keepdims=True)
    direction = (both / lengths).mean(0)
    return np.column_stack([direction, np.linalg.norm(direction, axis=1), lengths.mean(0), np.ones(len(crops))])


def humanness(profile: Profile, crops: Sequence[Image], confidences: Sequence[float]) -> list[float]:
    """Above 0 for upright human faces. Without a built-in network, the detector's confidence is all that there is."""
    if (weights := profile.calibration.arrays.get("human")) is None:
        return list(confidences)
    scores: list[float] = (traits(next(iter(profile.describer.embeddings.values())), crops) @ weights).tolist()
    return scores
