"""Labels that need no user: which remembered visits show whom, and which show strangers.

They are worked out afresh from the whole memory, from the enrolled photos and users' reviews alone, and never from
what the target SVMs say. So a look-alike cannot match ever better, and a later visit or a review withdraws a label.
"""

from typing import NamedTuple

import numpy as np

from cotransfer.confidence import pseudo_labels
from cotransfer.per_class import NOBODY
from recognizer.adaptation.domains import Domains
from recognizer.adaptation.weighing import Weighing
from recognizer.enrolment.gallery import Gallery
from recognizer.faces import Array
from recognizer.priors.calibrator import Evidence, chances

UNKNOWN = -2
CERTAIN = 0.95  # chance, on the enrolled photos alone, from which a visit is labelled as a person
RULED_OUT = 0.5  # chance of the likeliest person, below which it is labelled as a stranger
OUTDONE = 1.0  # log odds by which another face must match a person better, to withdraw this one's label
FEW_ENROLLED = 0.25  # of visits that may show someone enrolled: half of what the calibrator is fitted on
NEWCOMERS = 8  # visits that the people whom a camera has not seen count for, together


class Labels(NamedTuple):
    people: Array  # (visits,) indices into the gallery, NOBODY or UNKNOWN
    withdrawn: Array  # (visits,) bool


def usual_shares(counts: Array, people: int, total: float) -> Array:
    """The share of the next enrolled visits that is expected for people who have been labelled `counts` times."""
    return np.asarray((counts + NEWCOMERS / people) / (total + NEWCOMERS))


def enrolled_share(labels: Labels) -> float:
    """0..1: where nearly everyone who passes is a stranger, so is nearly everyone who resembles a photo."""
    possible = np.count_nonzero(labels.people != NOBODY)
    return min(1, (possible + 1) / (FEW_ENROLLED * len(labels.people) + 1))


def sources(gallery: Gallery, domains: Domains, far: bool, people: Array) -> Array:
    """These people's source SVMs. A visit that a user has named counts as one of their photos."""
    rows, found = domains.rows(far), gallery.sources(far)[people]
    told = np.array([UNKNOWN if each.person is None else each.person for each in domains.visits], int)
    for person in np.intersect1d(told, people):
        found[people == person] = gallery.calibration.blockwise(
            gallery.sources(far)[person] + rows[told == person].mean(0)
        )
    return found


def label(gallery: Gallery, domains: Domains) -> Labels:
    visits, bars = domains.visits, gallery.calibration.bars
    if not visits:
        return Labels(np.zeros(0, int), np.zeros(0, bool))
    same = (domains.alike >= bars.linked) & ~domains.together & (domains.faces > 3) | np.eye(len(visits), dtype=bool)
    candidates = np.array([each.candidates for each in visits])
    z_scores, view_scores = _to_photos(gallery, domains, same, candidates)
    widths, shots = np.array([(each.visit.width, each.visit.shots) for each in visits]).T[..., None]
    evidence = Evidence(z_scores, z_scores, 0, 1, widths, shots, domains.faces[:, None], 1, len(gallery.ids))

    rows, counts = np.arange(len(visits)), np.zeros(len(gallery.ids), np.intp)
    for _ in range(2):  # whoever has been here for certain is likelier to be the next visit too
        usual = usual_shares(np.minimum(counts, 1)[candidates], len(counts), int(np.count_nonzero(counts)))
        log_odds = gallery.calibration.calibrator.log_odds(evidence._replace(usual=usual))
        top, chance = log_odds.argmax(1), chances(log_odds)
        likeliest, certain = candidates[rows, top], chance[rows, top] >= CERTAIN
        counts = np.bincount(likeliest[certain], minlength=len(counts))

    of_views = view_scores[:, rows, top]
    verdicts = np.where(of_views < 0, -1, of_views >= bars.same)
    genuine = pseudo_labels(verdicts, may_be_genuine=certain, may_be_impostor=False) > 0
    people = np.where(genuine, likeliest, np.where(chance[rows, top] < RULED_OUT, NOBODY, UNKNOWN))
    return _corrected(domains, same, people, likeliest, log_odds[rows, top])


def _to_photos(gallery: Gallery, domains: Domains, same: Array, candidates: Array) -> tuple[Array, Array]:
    """The z-scores of each visit's face, over all its visits, to its candidates: fused, and view by view."""
    faces = gallery.calibration.blockwise(same.astype(np.float32) @ domains.own)
    fused, by_view = np.zeros(candidates.shape), np.zeros((len(gallery.calibration.views), *candidates.shape))
    for far in set(domains.far.tolist()):
        chosen, weighing = domains.far == far, Weighing(gallery.calibration, far)
        people, places = np.unique(candidates[chosen], return_inverse=True)
        pairs = zip(weighing.split(faces[chosen]), weighing.split(sources(gallery, domains, far, people)), strict=True)
        cosines = [np.einsum("nd,nkd->nk", probes, theirs[places]) for probes, theirs in pairs]
        fused[chosen] = weighing.fused(cosines)
        by_view[: len(cosines), chosen] = np.divide(cosines, weighing.view_spreads[:, None, None])
    return fused, by_view


def _corrected(domains: Domains, same: Array, people: Array, likeliest: Array, log_odds: Array) -> Labels:
    """One person has one face, and users' reviews outrank everything."""
    offered = people.copy()
    told = np.array([[UNKNOWN if who is None else who for who in (e.person, e.not_person)] for e in domains.visits])
    denied = (same & (told[:, 1] == likeliest[:, None])).any(1)
    people[denied] = NOBODY
    reviewed = told[:, 0] != UNKNOWN
    people[reviewed], log_odds = told[reviewed, 0], np.where(reviewed, np.inf, log_odds)
    for person in np.unique(people[people >= 0]):
        theirs = people == person
        lead = np.where(theirs, log_odds, -np.inf).argmax()
        other_face = (likeliest == person) & ~reviewed & (domains.alike[lead] < domains.bars.linked)
        people[theirs & other_face & (log_odds < log_odds[lead] - OUTDONE)] = UNKNOWN
        people[other_face & (people != person) & domains.together[people == person].any(0)] = NOBODY
        people[same[lead] & (people == NOBODY) & ~denied] = UNKNOWN
    return Labels(people, (offered >= 0) & (people != offered))
