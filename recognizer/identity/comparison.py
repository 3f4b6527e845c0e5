"""Set one visit against the gallery and against what its camera remembers, as z-scores.

Earlier visits never stand in for the enrolled photos. They sharpen the probe, show how strangers score here, and
expose look-alikes; every score is still a likeness to an enrolled photo or to a visit that a user has named.
"""

from dataclasses import dataclass

import numpy as np

from recognizer.faces import Array
from recognizer.identity.gallery import Gallery
from recognizer.identity.memory import Memory, Space
from recognizer.identity.teaching import Ensembles, Views
from recognizer.identity.views import pair_views
from recognizer.identity.visits import Visit

SHORTLIST = 48  # people who are compared in full
SPREAD = {
    True: 0.085,
    False: 0.085,
}  # standard deviation of a stranger's fused cosine, by whether there is an embedding
COLD_SPREAD = 0.0  # its growth, as a share, while the camera's mean is unknown
COLD_BIAS = 0.0  # z that a stranger gains when the camera's and the gallery's means are both unknown
SPREAD_PRIOR = 12  # different faces at which a person's own spread on this camera counts as much as the usual one
OWN_VISITS = 2.5  # z: higher scores in memory may be the person's own, and count as this in the spread
SAME_FACE = (0.48, 0.04)  # cosine of two visits at even odds that they show one face, and the scale of those odds
FEWEST_TO_LINK = 4  # different faces: before that, all visits look alike through the camera that they share
REVISIT_WEIGHT = 2  # of one earlier visit of the same face, against the present one
OWN_EVIDENCE = 1.2  # z that earlier visits may add at most
ENSEMBLE_SHARE = 0.3  # of the score, beside the base matcher's
REVIEW_SPREAD = 1.6  # times SPREAD: two visits to one camera are more alike than a visit and a photo
REJECTED_LIKENESS = 0.25  # cosine from which a visit may be the stranger whose name a user rejected


@dataclass(frozen=True)
class Comparison:
    people: Array  # ascending indices into the gallery
    anchor: Array  # z from this visit and the enrolled photos alone
    scores: Array  # z from everything
    voted: int  # the position that the channels' vote picks
    views: Views
    rejected: Array  # bool: a user has said that this face is not that person


def compare(
    gallery: Gallery, memory: Memory, ensembles: Ensembles | None, visit: Visit, companions: set[str], wanted: set[int]
) -> Comparison:
    """`companions` are visits known to be other people. `wanted` are gallery indices that must be compared."""
    space, prior = memory.space(visit), gallery.prior
    matcher, row = space.matcher, visit.row[prior.columns]
    people = np.union1d(matcher.shortlist(row, SHORTLIST), list(wanted)).astype(int)
    probe, templates = matcher.transform(row[None]), matcher.templates(people)
    cold = 1 - matcher.probe_trust_
    spread = SPREAD[prior.neural] * (1 + COLD_SPREAD * cold)
    bias = COLD_BIAS * cold * (1 - matcher.gallery_trust_)
    earlier = matcher.fused(space.probes, templates) / spread - bias
    own_spread = _own_spread(earlier, space.shares)

    cosines = matcher.fused(probe, templates)[0]
    anchor = (cosines / spread - bias) / own_spread
    revisiting = prior.stages.revisits and matcher.diversity_ >= FEWEST_TO_LINK
    same = _same_face(space, probe, companions) if revisiting else np.zeros(len(space.past))
    weights = np.r_[same * REVISIT_WEIGHT / max(same.sum() ** 0.5, 1), 1]
    pooled = matcher.pooled(np.vstack([space.probes, probe]), weights)
    scores = matcher.fused(pooled, templates)[0] / spread
    views = pair_views(gallery, matcher, visit, pooled, people)
    if ensembles:
        scores += ENSEMBLE_SHARE * (ensembles.z_scores(views) / (1 + COLD_SPREAD * cold) - scores)
    scores = np.minimum((scores - bias) / own_spread, anchor + OWN_EVIDENCE)
    if revisiting:  # where another face has matched a person better, this one is likelier a look-alike
        scores -= np.maximum(((1 - same)[:, None] * earlier / own_spread).max(0) - scores, 0)
    voted = int(matcher.vote(matcher.cosines(pooled, templates))[0])
    confirmed, rejected = _reviews(gallery, memory, space, probe, people)
    taught = confirmed / (spread * REVIEW_SPREAD) - COLD_BIAS * cold
    if taught.max() > scores.max():
        voted = int(taught.argmax())
    is_rejected = rejected > np.maximum(np.maximum(cosines, confirmed), REJECTED_LIKENESS)
    return Comparison(people, anchor, np.maximum(scores, taught), voted, views, is_rejected)


def _own_spread(earlier: Array, shares: Array) -> Array:
    """Some templates attract this camera's faces more than others do. Each is measured by its own strangers."""
    squares = shares @ np.clip(earlier, -3, OWN_VISITS) ** 2
    return np.asarray(np.sqrt((squares + SPREAD_PRIOR) / (shares.sum() + SPREAD_PRIOR)))


def _same_face(space: Space, probe: Array, companions: set[str]) -> Array:
    """For each remembered visit, the chance that it shows the probe's face."""
    middle, scale = SAME_FACE
    chances = 1 / (1 + np.exp((middle - space.matcher.fused(probe, space.probes)[0]) / scale))
    return np.asarray(chances * [each.key not in companions for each in space.past])


def _reviews(gallery: Gallery, memory: Memory, space: Space, probe: Array, people: Array) -> tuple[Array, Array]:
    """Per person: the probe's cosine to the visits that users gave that name, and to the nearest that they denied it."""
    confirmed, rejected = np.full((2, len(people)), -1.0)
    if not memory.reviewed:
        return confirmed, rejected
    matcher = space.matcher
    visits = matcher.transform(np.array([each.visit.row[gallery.prior.columns] for each in memory.reviewed]))
    cosines = matcher.fused(probe, visits)[0]
    named, denied = np.array([(each.person or -1, each.not_person or -1) for each in memory.reviewed]).T
    for position, person in enumerate(gallery.ids[people]):
        if (named == person).any():
            confirmed[position] = matcher.fused(probe, matcher.pooled(visits, named == person))[0, 0]
        rejected[position] = cosines[denied == person].max(initial=-1)
    return confirmed, rejected
