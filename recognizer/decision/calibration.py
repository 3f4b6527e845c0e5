"""From z-scores to an open-set decision and a probability.

A z-score says by how many standard deviations a face is nearer to a person than strangers are. Strangers' z-scores
are close to normal, so the threshold follows from the tolerated false-name rate and the size of the gallery.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from recognizer.adaptation.visits import Visit
from recognizer.faces import Array

FEWEST_PEOPLE = 12  # a smaller gallery is treated as this size: its one look-alike would come back day after day
HEAVY_TAIL = 1.1  # real look-alikes put more strangers far out than a normal curve has
CLAIM_SAFETY = 0.95  # share of the false names for a person that a remembered visit of theirs prevents
CLAIM_ODDS = 4  # times likelier that a name is right once the camera has seen its owner
# By width in px, the z-score expected of a person's own visits. From 28 px on it is set high: look-alikes' scores
# rise with quality too, and a good view that only just passes the threshold is more often one of them.
GENUINE_BY_WIDTH = ((12, 22, 28, 70, 110, 140), (2.5, 3.5, 6.3, 6.8, 6.8, 8))
SHOT_NOISE = 0.35  # share of one shot's squared length that averaging removes
STEEPEST = 4  # log odds for each unit of z: genuine scores spread more widely than strangers'
EARLY_MARGIN = 1.0  # z: a track is tried several times before it ends, and each try is another chance to be wrong


@dataclass(frozen=True)
class Odds:
    """For one visit, against each shortlisted person."""

    chances: Array  # sum to one with `stranger`
    stranger: float


def threshold(false_name_rate: float, people: int, claimed: int = 0) -> float:
    """The z-score that a stranger passes, for anyone in the gallery, at no more than the tolerated rate.

    `claimed` people are well matched by faces that the camera remembers, which a look-alike would have to outdo.
    """
    exposed = max(people, FEWEST_PEOPLE) - CLAIM_SAFETY * claimed
    return -HEAVY_TAIL * NormalDist().inv_cdf(min(false_name_rate / exposed, 0.5))


def weigh(z_scores: Array, visit: Visit, people: int, claimed: Array, strength: float) -> Odds:
    """Half of all visitors are taken to be strangers. Fewer of them pass for someone who is `claimed`.

    `strength` scales what genuine visits reach in this profile.
    """
    genuine = strength * float(np.interp(visit.width, *GENUINE_BY_WIDTH)) * (1 - SHOT_NOISE / visit.shots) ** 0.5
    log_odds = min(genuine, STEEPEST) * (z_scores - genuine / 2) - np.log(people) + np.log(CLAIM_ODDS) * claimed
    total = np.logaddexp.reduce([0, *log_odds])
    return Odds(np.exp(log_odds - total), float(np.exp(-total)))
