"""Is this an upright human face? Detectors also find dogs, patterns and heads that are upside down.

The embedding knows: it gives such things short vectors, in directions of their own.
A linear classifier reads that off. `recognizer.training.human` fits it.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from recognizer.faces import Array, Image
from recognizer.priors.calibration import Calibration
from recognizer.profiles import Profile


def traits(directions: Array, lengths: Array) -> Array:
    """(n, d + 2), from the embedding's unit vectors and the lengths that they had."""
    return np.column_stack([directions, lengths, np.ones(len(lengths))])


def humanness_of_rows(calibration: Calibration, rows: Array, lengths: Array) -> Array:
    """Above 0 for upright human faces. Without a built-in network, every face that a detector finds is one."""
    if (weights := calibration.arrays.get("human")) is None:
        return np.ones(len(rows))
    return np.asarray(traits(rows[:, calibration.channels[0].slice], lengths) @ weights)


def humanness(profile: Profile, crops: Sequence[Image], confidences: Sequence[float]) -> list[float]:
    """Over each crop and its mirror image. Without a built-in network, it is the detector's confidence."""
    if "human" not in profile.calibration.arrays:
        return list(confidences)
    embedding = next(iter(profile.describer.embeddings.values()))
    both = (embedding.measure(each) for each in (crops, [cv2.flip(crop, 1) for crop in crops]))
    scores: list[float] = np.mean([humanness_of_rows(profile.calibration, *each) for each in both], 0).tolist()
    return scores
