"""From a visit's evidence to the chance that a name is right: a conditional logit over the candidates and "nobody".

`recognizer.training.calibrator` fits its few weights on simulated cameras.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from recognizer.faces import Array

RUNNERS_UP = 3
USUAL_WIDTH, AMPLE_WIDTH = 20, 100  # px


class Evidence(NamedTuple):
    """Each is broadcast to (..., candidates). A z-score counts standard deviations of a stranger's score."""

    source: Array  # z to the enrolled photos
    ensemble: Array  # z to the ensemble of those and of what the camera was taught
    taught: Array | float  # 1 if the camera has examples of them, so that their own visits should score higher
    usual: Array | float  # their share of the enrolled people's visits here
    width: Array | float  # px of real detail
    shots: Array | float
    faces: Array | float  # different ones that the camera's mean is known from
    spread: Array | float  # of other visitors' z-scores to them here, which is 1 for most people
    people: int  # in the gallery
    expected: Array | float = 0  # the z to their photos that this camera's labelled visits suggest for them
    informed: float = 0  # 0..1: how far that is known

    def features(self) -> Array:
        size = np.log(np.minimum(self.width, AMPLE_WIDTH) / USUAL_WIDTH)
        cold = 1 / (1 + np.asarray(self.faces))
        terms = (
            *(1, self.ensemble, self.taught, np.log(self.usual), np.log(self.spread)),
            *(size, size * self.ensemble, 1 / np.asarray(self.shots), cold, cold / self.people, self._crowding()),
            *(self.informed, self.informed * self.expected),
        )
        return np.stack(np.broadcast_arrays(*terms), axis=-1)

    def _crowding(self) -> Array:
        """How far the runners-up score above chance: a face that is near several people is merely of their type."""
        others = min(RUNNERS_UP, self.source.shape[-1] - 1)
        by_chance = sum(NormalDist().inv_cdf(1 - (rank + 0.5) / (self.people - 1)) for rank in range(others))
        runners_up = np.sort(self.source, axis=-1)[..., -1 - others : -1]
        return np.asarray((runners_up.sum(-1, keepdims=True) - by_chance) / RUNNERS_UP)


@dataclass(frozen=True)
class Calibrator:
    weights: Array
    bar: Array  # (2, 2), near and far: the log odds that give a false name rate, as a line in its logarithm

    def log_odds(self, evidence: Evidence) -> Array:
        """(..., candidates): of being each person, against being nobody enrolled."""
        return np.asarray(evidence.features() @ self.weights)

    def least_chance(self, false_name_rate: float, farness: Array | float) -> float:
        log_odds = np.interp(farness, (0, 1), self.bar @ [1, np.log(false_name_rate)])
        return float(1 / (1 + np.exp(-log_odds)))


def chances(log_odds: Array) -> Array:
    """They sum to one with the chance of being nobody enrolled."""
    return np.asarray(np.exp(log_odds - np.logaddexp.reduce(log_odds, axis=-1, keepdims=True, initial=0)))
