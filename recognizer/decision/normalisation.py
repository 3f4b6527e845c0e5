"""From cosines to z-scores: how far above strangers a face stands, for this person on this camera."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from recognizer.faces import Array
from recognizer.matcher import Matcher

SPREAD = 0.085  # standard deviation of a stranger's fused cosine; 0.07 to 0.09 at every face size measured
COLD_BIAS = 1.3  # z that a stranger gains while neither the camera's mean nor the gallery's is known
SPREAD_PRIOR = 24  # different faces at which a person's own spread on this camera counts as much as the usual one
OWN_VISITS = 3.0  # z: higher scores in memory may be the person's own, and are left out of the spread
RUNNERS_UP = 3
FEWEST_FOR_CROWDING = 8  # people: with fewer, the runners-up are just everyone else
CROWDING = 0.7  # z lost for each z by which the runners-up score above what chance gives them


def z_scale(matcher: Matcher, earlier: Array, shares: Array) -> Callable[[Array], Array]:
    """Some templates attract a camera's faces more than others do, so each is measured by its own strangers.

    `earlier` holds the cosines of remembered visits to the people, (visits, people).
    """
    bias = COLD_BIAS * (1 - matcher.probe_trust_) * (1 - matcher.gallery_trust_)
    seen = earlier / SPREAD - bias
    weights = shares[:, None] * (seen < OWN_VISITS)
    own_spread = np.sqrt(((weights * seen**2).sum(0) + SPREAD_PRIOR) / (weights.sum(0) + SPREAD_PRIOR))
    return lambda cosines: (cosines / SPREAD - bias) / own_spread


def crowding(scores: Array, people: int) -> float:
    """A face that is near several enrolled people is of their type, which says less about being any one of them."""
    if people < FEWEST_FOR_CROWDING:
        return 0
    by_chance = np.mean([-NormalDist().inv_cdf((rank + 1) / people) for rank in range(RUNNERS_UP)])
    return CROWDING * float(np.sort(scores)[-1 - RUNNERS_UP : -1].mean() - by_chance)
