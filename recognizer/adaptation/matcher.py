"""A camera's matcher: the gallery, its domains' means, and each person's co-transfer ensembles in each view."""

from collections.abc import Sequence

import numpy as np

from cotransfer.per_class import ClassEnsembles
from recognizer.adaptation.domains import Domains, RememberedVisit, best
from recognizer.adaptation.labels import UNKNOWN, enrolled_share, label, sources, usual_shares
from recognizer.adaptation.refit import refitted
from recognizer.adaptation.visits import Visit
from recognizer.adaptation.weighing import Weighing
from recognizer.enrolment.gallery import Gallery
from recognizer.faces import Array
from recognizer.priors.calibrator import Evidence

SHORTLIST = 16  # people who are compared in full, beside those whom the camera was taught
SPREAD_PRIOR = 8  # different faces at which a person's own spread on this camera counts as much as the usual one


class AdaptedMatcher:
    """It depends on the visits alone, so a restart changes nothing."""

    def __init__(self, gallery: Gallery, visits: Sequence[RememberedVisit]) -> None:
        self._gallery, self.domains = gallery, Domains(gallery, visits)
        self.labels = label(gallery, self.domains)
        self._taught, self._counts = np.unique(self.labels.people[self.labels.people >= 0], return_counts=True)
        self._weighings: dict[bool, Weighing] = {}
        self._ensembles: dict[bool, list[ClassEnsembles]] = {}

    def compare(self, visit: Visit) -> tuple[Array, Evidence]:
        """The people whom the visit may show, as indices into the gallery, and the evidence for each."""
        gallery, far = self._gallery, visit.far
        probe, faces = self.domains.probe(visit)
        weighing = self.weighing(far)
        people = np.union1d(best(weighing.z_scores(probe, gallery.sources(far)), SHORTLIST), self._taught)
        theirs = sources(gallery, self.domains, far, people)
        counts = (people[:, None] == self._taught) @ self._counts
        views = zip(self.ensembles(far), weighing.split(probe), weighing.split(theirs), strict=True)
        expected, informed = self._expected(far, people, weighing.z_scores(self.domains.rows(far), theirs))
        evidence = Evidence(
            source=weighing.z_scores(probe, theirs),
            ensemble=weighing.fused([view.decision_function(part, people, own) for view, part, own in views]),
            taught=counts > 0,
            usual=usual_shares(counts, len(gallery.ids), int(self._counts.sum())) * enrolled_share(self.labels),
            width=visit.width,
            shots=visit.shots,
            faces=faces,
            spread=self._spread(weighing.z_scores(self.domains.own, theirs)),
            people=len(gallery.ids),
            expected=expected,
            informed=informed,
        )
        return people, evidence

    def weighing(self, far: bool) -> Weighing:
        if far not in self._weighings:
            calibration, known = self._gallery.calibration, self._labels_of_size(far) != UNKNOWN
            examples = self.domains.rows(far)[known]
            theirs = self._gallery.sources(far)[self._taught]
            cosines = np.stack([examples[:, c.slice] @ theirs[:, c.slice].T for c in calibration.channels], -1)
            weights = refitted(calibration.weights[int(far)], cosines, self.labels.people[known, None] == self._taught)
            self._weighings[far] = Weighing(calibration, far, weights)
        return self._weighings[far]

    def ensembles(self, far: bool) -> list[ClassEnsembles]:
        """For each view. The far ones learn from the far example of a near visit, where it has one."""
        if far not in self._ensembles:
            weighing, known = self.weighing(far), self.labels.people != UNKNOWN
            examples = weighing.split(self.domains.rows(far)[known])
            theirs = weighing.split(sources(self._gallery, self.domains, far, self._taught))
            self._ensembles[far] = [
                ClassEnsembles(own, rows, self.labels.people[known], margin=self.domains.bars.same * spread)
                for own, rows, spread in zip(theirs, examples, weighing.view_spreads, strict=True)
            ]
        return self._ensembles[far]

    def _labels_of_size(self, far: bool) -> Array:
        return np.where(self.domains.has_far if far else ~self.domains.far, self.labels.people, UNKNOWN)

    def _expected(self, far: bool, people: Array, z_scores: Array) -> tuple[Array, float]:
        """How well these people's labelled visits of this size match their photos, and how far that is known, 0..1.

        Someone who has none is expected to match as well as the others do.
        """
        own = self._labels_of_size(far)[:, None] == people
        totals, counts = (own * z_scores).sum(0), own.sum(0)
        known = np.count_nonzero(counts)
        usual = (totals / np.maximum(counts, 1)).sum() / max(known, 1)
        return (totals + usual) / (counts + 1), known / (known + 1)

    def _spread(self, z_scores: Array) -> Array:
        """Some people's photos draw a camera's faces more than others do. Higher scores may be their own visits."""
        weights = self.domains.shares[:, None] * (z_scores < self.domains.bars.same)
        return np.asarray(np.sqrt(((weights * z_scores**2).sum(0) + SPREAD_PRIOR) / (weights.sum(0) + SPREAD_PRIOR)))
