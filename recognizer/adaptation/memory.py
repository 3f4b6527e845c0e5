"""A camera's bounded memory of earlier visits: its own, and some that other cameras were sure of."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from recognizer.adaptation.domains import RememberedVisit
from recognizer.adaptation.drift import RECENT, has_drifted
from recognizer.adaptation.matcher import AdaptedMatcher
from recognizer.adaptation.records import FarConditions, Remembered
from recognizer.adaptation.visits import Visit
from recognizer.adaptation.weighing import Weighing
from recognizer.enrolment.gallery import Gallery

CAPACITY = 192  # of its own visits that no user has reviewed
MOST_REVIEWS = 96
USUAL_FAR_WIDTHS = (13.0, 22.0)  # px, until a camera has shown its own
FEWEST_FAR_VISITS = 5  # that show a camera's far conditions
FAR_EXAMPLES = 2  # of each face. Making one costs as much as a few visits do.


class Memory:
    def __init__(self, gallery: Gallery, remembered: Sequence[Remembered], adapt: bool) -> None:
        """Without `adapt` it holds only what users have said."""
        self._gallery = gallery
        reviewed = {each.key for each in [e for e in remembered if e.person or e.not_person][-MOST_REVIEWS:]}
        kept = [e for e in remembered if e.key in reviewed or (adapt and not (e.person or e.not_person))]
        self._visits = [RememberedVisit.of(each, gallery) for each in kept] if len(gallery.ids) else []

    @cached_property
    def matcher(self) -> AdaptedMatcher:
        return AdaptedMatcher(self._gallery, self._visits)

    def lacks_far_examples(self, visit: Visit) -> bool:
        domains = self.matcher.domains
        alike = Weighing(self._gallery.calibration, far=True).z_scores(domains.probe(visit)[0], domains.own)
        made = np.array([each.visit.far_row is not None and not each.elsewhere for each in self._visits], bool)
        return bool((made & (alike >= domains.bars.linked)).sum() < FAR_EXAMPLES)

    def far_conditions(self, grey: bool) -> FarConditions:
        own = [each.visit for each in self._visits if not each.elsewhere and each.visit.grey == grey]
        far = [(visit.width, visit.detail) for visit in own if visit.far and visit.detail is not None]
        if len(far) < FEWEST_FAR_VISITS:
            return FarConditions(USUAL_FAR_WIDTHS, None)
        widths, details = zip(*far, strict=True)
        narrow, wide = np.quantile(widths, (0.1, 0.9)).tolist()
        return FarConditions((0.85 * narrow, 1.15 * wide), np.array(details, np.float32).mean(0) + 1e-6)

    def remember(self, visit: Remembered) -> tuple[list[str], bool]:
        """Add a visit. Return the keys of those that it displaced, and whether the scene was found to have changed."""
        new, domains = RememberedVisit.of(visit, self._gallery), self.matcher.domains
        own = [number for number, each in enumerate(self._visits) if not each.elsewhere and not each.is_reviewed]
        alike = [n for n in own if (domains.far[n], self._visits[n].visit.grey) == (new.visit.far, new.visit.grey)]
        if drifted := has_drifted(domains.alike[np.ix_(alike, alike)], domains.bars.linked):
            going = alike[:-RECENT][: len(alike) // 2]  # the rest goes too if the difference stays
        else:  # the face that has come most often makes room, so a regular cannot crowd out the rest
            by_need = sorted(
                own[:-RECENT], key=lambda n: (domains.shares[n].round(1), self.matcher.labels.people[n] >= 0)
            )
            going = by_need[: max(len(own) + 1 - CAPACITY, 0)]
        dropped = [self._visits[number].key for number in going]
        self._visits = [*(each for each in self._visits if each.key not in dropped), new]
        del self.matcher
        return dropped, drifted
