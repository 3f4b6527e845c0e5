"""Moving remembered visits and probes to their domain's mean: the shift of KDA (Banerjee and Das, equation 9).

A domain is one camera's near or far faces, in colour or in infrared. A near visit that has a far example is in both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.adaptation.records import Remembered
from recognizer.adaptation.visits import Visit, tag
from recognizer.adaptation.weighing import Weighing
from recognizer.enrolment.gallery import Gallery, trust_in_mean
from recognizer.faces import Array
from recognizer.priors.calibration import farness

CANDIDATES = 8  # people whom a remembered visit may be labelled as
OTHER_SIZE = 0.25  # what a visit of the other size counts for in a domain's mean


@dataclass(frozen=True, eq=False)
class RememberedVisit:
    key: str
    visit: Visit
    own: Array  # (d,) whitened
    afar: Array  # (d,) the same for its far example, if it has one
    candidates: Array  # indices into the gallery
    person: int | None  # likewise, by a user's word
    not_person: int | None
    elsewhere: str | None

    @classmethod
    def of(cls, remembered: Remembered, gallery: Gallery) -> RememberedVisit:
        visit, calibration = Visit.from_arrays(remembered.evidence), gallery.calibration
        own = calibration.whitened(visit.row, farness(visit.width))
        afar = own if visit.far_row is None else calibration.whitened(visit.far_row, 1)
        scores = Weighing(calibration, visit.far).z_scores(calibration.blockwise(own), gallery.sources(visit.far))
        told = gallery.index(remembered.person), gallery.index(remembered.not_person)
        return cls(remembered.key, visit, own, afar, best(scores, CANDIDATES), *told, remembered.elsewhere)

    @property
    def is_reviewed(self) -> bool:
        return self.person is not None or self.not_person is not None


def best(scores: Array, count: int) -> Array:
    """The indices of the highest, in no order."""
    return np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))


class Domains:
    def __init__(self, gallery: Gallery, visits: Sequence[RememberedVisit]) -> None:
        self.visits, self._calibration, self.bars = visits, gallery.calibration, gallery.calibration.bars
        size = self._calibration.channels[-1].slice.stop
        own, afar = (
            np.array([getattr(each, row) for each in visits], "f4").reshape(-1, size) for row in ("own", "afar")
        )
        self.far = np.array([each.visit.far for each in visits], bool)
        self.has_far = self.far | np.array([each.visit.far_row is not None for each in visits], bool)
        places = [(each.elsewhere, each.visit.grey) for each in visits]
        self._means: dict[tuple[str | None, bool], tuple[Array, float]] = {}
        self.shares, self.faces = np.ones(len(visits)), np.zeros(len(visits))
        for place in dict.fromkeys(places):
            members = np.array([each == place for each in places])
            self.shares[members] = shares = self._shares(own[members])
            faces = self.faces[members] = shares.sum()
            sizes = ((own, ~self.far), (afar, self.has_far))
            weights = [shares * np.where(fits[members], 1, OTHER_SIZE) for _, fits in sizes]
            means = trust_in_mean(faces) * np.array(
                [np.average(rows[members], 0, each) for (rows, _), each in zip(sizes, weights, strict=True)]
            )
            self._means[place] = means, faces
            own[members] -= means[self.far[members].astype(int)]
            afar[members] -= means[self.has_far[members].astype(int)]
        self.own, self.afar = self._calibration.blockwise(own), self._calibration.blockwise(afar)

        self.together = np.zeros((len(visits), len(visits)), bool)  # in view at one time, so two people
        numbers = {tag(each.key): number for number, each in enumerate(visits)}
        for number, each in enumerate(visits):
            tags = [] if each.visit.companions is None else each.visit.companions.tolist()
            others = [numbers[other] for other in tags if other in numbers]
            self.together[number, others] = self.together[others, number] = True
        self.alike = Weighing(self._calibration, far=True).z_scores(self.own, self.own)

    def rows(self, far: bool) -> Array:
        """The visits as examples of that size."""
        return self.afar if far else self.own

    def probe(self, visit: Visit) -> tuple[Array, float]:
        """A new visit in this camera's domain, and how many different faces its mean is known from."""
        means, faces = self._means.get((None, visit.grey), (np.zeros((2, 1)), 0))
        whitened = self._calibration.whitened(visit.row, farness(visit.width))
        return self._calibration.blockwise(whitened - means[int(visit.far)]), faces

    def _shares(self, rows: Array) -> Array:
        """One over the number of visits that show each one's face, so that someone who passes often counts once.

        A camera makes all its faces alike, so some of their mean is taken out before they are compared.
        """
        bars, weighing = self._calibration.bars, Weighing(self._calibration, far=True)
        shares = np.ones(len(rows))
        for trust in (0, 1):
            mean = np.average(rows, 0, shares) * trust * max(float(trust_in_mean(shares.sum())), 0.5)
            placed = self._calibration.blockwise(rows - mean)
            alike = np.interp(weighing.z_scores(placed, placed), (bars.same, bars.linked), (0, 1))
            shares = 1 / np.maximum(alike.sum(1), 1)
        return shares
