"""Set one visit against the gallery and against what its camera remembers, as z-scores.

Earlier visits never stand in for the enrolled photos. They sharpen the probe, show how strangers score here, and
expose look-alikes; every score is still a likeness to an enrolled photo or to a visit that a user has named.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from recognizer.adaptation.memory import AdaptedMatcher, Memory
from recognizer.adaptation.teaching import Ensembles, Views
from recognizer.adaptation.views import pair_views
from recognizer.adaptation.visits import Visit
from recognizer.decision import normalisation
from recognizer.decision.reviews import Reviews
from recognizer.enrolment.gallery import Gallery
from recognizer.faces import Array

SHORTLIST = 48  # people who are compared in full
FEWEST_TO_LINK = 4  # different faces: before that, all visits look alike through the camera that they share
LINK_SCALE = 0.04  # cosine by which the odds that two visits show one face grow e-fold
# By the smaller face's width in px, the cosine added to the bar for one face: look-alikes come nearer with detail too.
LINK_BY_WIDTH = ((20, 45), (0, 0.08))
REVISIT_WEIGHT = 2  # of one earlier visit of the same face, against the present one
MOST_BORROWED = 1.2  # z that earlier visits and the ensembles may add to a visit's own evidence
CLAIM = 3.5  # z from which a remembered visit is taken to be the person's own
ENSEMBLE_SHARE = 0.3  # of the score, beside the base matcher's


@dataclass(frozen=True)
class Comparison:
    people: Array  # ascending indices into the gallery
    anchor: Array  # z from this visit and the enrolled photos alone
    scores: Array  # z from everything
    rejected: Array  # bool: a user has said that this face is not that person
    voted: int  # the position that the channels' vote picks
    claimed: Array  # bool: a remembered visit matches that person well
    views: Views


def compare(
    gallery: Gallery,
    memory: Memory,
    ensembles: Ensembles | None,
    visit: Visit,
    companions: Collection[str],
    wanted: Collection[int],
) -> Comparison:
    """`companions` are visits known to be other people. `wanted` are gallery indices that must be compared."""
    space, statistics = memory.space(visit), gallery.statistics
    matcher, row = space.matcher, visit.row[statistics.columns]
    people = np.union1d(matcher.shortlist(row, SHORTLIST), list(wanted)).astype(int)
    probe, templates = matcher.transform(row[None]), matcher.templates(people)
    own, earlier = matcher.fused(probe, templates)[0], matcher.fused(space.probes, templates)
    as_z = normalisation.z_scale(matcher, earlier, space.shares)
    own_z, earlier_z = as_z(own), as_z(earlier)

    revisiting = matcher.diversity_ >= FEWEST_TO_LINK
    same = (
        _same_face(space, probe, visit.width, companions, statistics.same_face)
        if revisiting
        else np.zeros(len(earlier))
    )
    weights = np.r_[same * REVISIT_WEIGHT / max(same.sum() ** 0.5, 1), 1]
    pooled = matcher.pooled(np.vstack([space.probes, probe]), weights)
    cosines = matcher.fused(pooled, templates)[0]
    views = pair_views(gallery, matcher, visit, pooled, people)
    if ensembles:
        cosines += ENSEMBLE_SHARE * (ensembles.similarities(views, visit.small) - cosines)
    scores = np.minimum(as_z(cosines), own_z + MOST_BORROWED)
    scores -= normalisation.crowding(scores, len(gallery.ids))
    claimed = np.asarray((earlier_z > CLAIM).any(0) & revisiting)
    if revisiting:  # where another face has matched a person better, this one is likelier a look-alike
        scores -= np.maximum(((1 - same)[:, None] * earlier_z).max(0) - scores, 0)

    reviews = Reviews([*memory.reviewed, *memory.denials], matcher, probe, gallery.ids[people], statistics)
    by_users = reviews.z_scores()
    by_vote = matcher.vote(matcher.cosines(pooled, templates))[0]
    voted = int(by_users.argmax() if by_users.max() > scores.max() else by_vote)
    return Comparison(people, own_z, np.maximum(scores, by_users), reviews.rejected(own), voted, claimed, views)


def _same_face(space: AdaptedMatcher, probe: Array, width: float, companions: Collection[str], bar: float) -> Array:
    """For each remembered visit, the chance that it shows the probe's face."""
    even_odds = bar + np.interp([min(each.visit.width, width) for each in space.past], *LINK_BY_WIDTH)
    chances = 1 / (1 + np.exp((even_odds - space.matcher.fused(probe, space.probes)[0]) / LINK_SCALE))
    return np.asarray(chances * [each.key not in companions for each in space.past])
