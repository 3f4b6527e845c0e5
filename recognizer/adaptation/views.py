"""The two views of a pair (a probe and an enrolled person) that the co-transfer ensembles classify.

Neural profile: the embedding, and the hand-crafted channels. Classic profile: the paper's regional chi-square
distances of LPQ and of SIFT, each with a share of the channels. A channel enters as its adapted cosine to the
person's sharp and filmed templates, so the MFKL and KDA scores feed both ensembles.
"""

import numpy as np

from recognizer.adaptation.visits import Visit
from recognizer.enrolment.gallery import FILMED_SHARE, Gallery
from recognizer.faces import Array
from recognizer.matcher import Matcher
from recognizer.regional import LPQ_COLUMNS, REGIONS, chi_square


def pair_views(gallery: Gallery, matcher: Matcher, visit: Visit, probe: Array, people: Array) -> tuple[Array, Array]:
    """Two (people, features) arrays, for a visit and its probe (1, d) in the adapted space."""
    statistics, templates = gallery.statistics, gallery.templates(people)
    described = templates[..., statistics.columns]
    # Each level is centred where the matcher's own templates are, so that a stranger scores 0 on both.
    gap = statistics.arrays["filmed_mean"] - statistics.arrays["sharp_mean"]
    levels = [described[:, level] + (FILMED_SHARE[visit.small] - level) * gap for level in (0, 1)]
    cosines = np.stack([matcher.cosines(probe, matcher.transform_gallery(rows))[:, 0].T for rows in levels], axis=2)
    if statistics.neural:
        return cosines[:, 0], cosines[:, 1:].reshape(len(people), -1)
    ours, theirs = visit.row[statistics.columns.stop :], templates[..., statistics.columns.stop :].mean(1)
    lpq, sift = (
        np.hstack([_regional(ours[part], theirs[:, part]), cosines[:, view::2].reshape(len(people), -1)])
        for view, part in enumerate((slice(None, LPQ_COLUMNS), slice(LPQ_COLUMNS, None)))
    )
    return lpq, sift


def _regional(ours: Array, theirs: Array) -> Array:
    """Distances set against the probe's own distances to everyone: its light and blur add to all of them alike."""
    distances = chi_square(ours.reshape(REGIONS, -1), theirs.reshape(len(theirs), REGIONS, -1))
    centred = distances - distances.mean(0)
    return np.asarray(centred / (centred.std() + 1e-6))
