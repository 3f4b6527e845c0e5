"""What users' confirmations, corrections and rejections say about a new visit."""

from collections.abc import Sequence

import numpy as np

from recognizer.adaptation.memory import RememberedVisit
from recognizer.faces import Array
from recognizer.matcher import Matcher
from recognizer.priors.statistics import Statistics

COLD_LIKENESS = 0.33  # cosine between any two visits to a camera whose mean is not known yet
LINK_Z = 3.6  # the z-score of a likeness at which two visits are as likely one face as two
REJECTED_LIKENESS = 0.25  # cosine from which a visit may be the stranger whose name a user rejected


class Reviews:
    def __init__(
        self, reviewed: Sequence[RememberedVisit], matcher: Matcher, probe: Array, ids: Array, statistics: Statistics
    ) -> None:
        self._shared, self._same_face = COLD_LIKENESS * (1 - matcher.probe_trust_) ** 2, statistics.same_face
        # Per person: the probe's cosine to the visits that were given their name, and to the nearest one denied it.
        self._confirmed, self._denied = np.full((2, len(ids)), -1.0)
        if not reviewed:
            return
        visits = matcher.transform(np.array([each.visit.row[statistics.columns] for each in reviewed]))
        cosines = matcher.fused(probe, visits)[0]
        named, denied = np.array([(each.person or -1, each.not_person or -1) for each in reviewed]).T
        for position, person in enumerate(ids):
            if (named == person).any():
                self._confirmed[position] = matcher.fused(probe, matcher.pooled(visits, named == person))[0, 0]
            self._denied[position] = cosines[denied == person].max(initial=-1)

    def z_scores(self) -> Array:
        """A visit that a user has named is as good as an enrolled photo, once the camera's share is taken out."""
        return np.asarray((self._confirmed - self._shared) / (1 - self._shared) * LINK_Z / self._same_face)

    def rejected(self, to_photos: Array) -> Array:
        """Whether the probe is nearer to a face that was denied the name than to the person."""
        to_person = np.maximum(to_photos, self._confirmed)
        return np.asarray(self._denied > np.maximum(to_person, REJECTED_LIKENESS))
