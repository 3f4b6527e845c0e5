"""A track boiled down to what recognition and a camera's memory need of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from recognizer.adaptation.records import Shots
from recognizer.core.linalg import eigen, unit
from recognizer.faces import Array
from recognizer.priors.statistics import Statistics

QUALITY_POWER = 1.5  # a shot's weight is its quality to this power
AMPLE_QUALITY = 0.5  # better shots weigh the same: several good ones say more than the best alone
SMALL_WIDTH = 36  # px: below this, faces are matched as small ones
GREY = 0.04  # saturation below which a camera is taken to be in infrared or monochrome mode
KEPT_DEVIATIONS = 6  # directions in which a track's shots vary
# By the best shot's width in px, the cosine to it below which a shot is taken for someone who crossed the track.
OTHER_FACE = ((20, 48), (0.1, 0.25))


@dataclass(frozen=True)
class Visit:
    row: Array  # (d,) the weighted mean of its shots
    deviations: Array  # (at most KEPT_DEVIATIONS, channel columns)
    width: float  # px, weighted likewise
    shots: float  # how many equally good shots it is worth
    grey: bool

    @property
    def small(self) -> bool:
        return self.width < SMALL_WIDTH

    def to_arrays(self) -> dict[str, Array]:
        facts = np.array([self.width, self.shots, self.grey], np.float32)
        return {"row": self.row.astype(np.float16), "deviations": self.deviations.astype(np.float16), "facts": facts}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Visit":
        width, shots, grey = arrays["facts"].tolist()
        return cls(arrays["row"].astype(np.float32), arrays["deviations"].astype(np.float32), width, shots, bool(grey))


def summarise(shots: Shots, statistics: Statistics) -> tuple[Visit, int]:
    """The visit, rounded as the store keeps it so that a restart changes nothing, and the index of its best shot."""
    weights = np.minimum(shots.quality, AMPLE_QUALITY).astype(np.float64) ** QUALITY_POWER
    leading = unit(shots.rows[:, statistics.channels[0].slice])
    cosines = leading @ leading.T
    best = int((weights * np.maximum(cosines @ weights, 1e-9) ** 2).argmax())  # good, and like the other good ones
    weights *= cosines[best] >= min(np.interp(shots.widths[best], *OTHER_FACE), cosines[best, best])
    row = np.average(shots.rows, 0, weights)
    kept = shots.rows[weights > 0, statistics.columns]
    centred = kept - kept.mean(0)
    deviations = eigen(centred @ centred.T, KEPT_DEVIATIONS)[1].T @ centred
    worth = weights.sum() ** 2 / (weights**2).sum()
    visit = Visit(row, deviations, float(np.average(shots.widths, 0, weights)), worth, shots.colour < GREY)
    return Visit.from_arrays(visit.to_arrays()), best
