"""A camera's bounded memory of earlier visits, and the space that adapting to them gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.adaptation.drift import RECENT, has_drifted
from recognizer.adaptation.records import Remembered
from recognizer.adaptation.visits import Visit
from recognizer.enrolment.gallery import Gallery
from recognizer.matcher import Matcher

CAPACITY = 160  # visits by day, and as many by night
REFIT_EVERY = 8  # visits, at most
MOST_REVIEWS = 400  # the latest reviewed visits, which count by day and by night alike
LEAST_SHOTS = 1.5  # a visit worth fewer is too noisy to learn from


@dataclass(frozen=True, eq=False)
class RememberedVisit:
    key: str
    visit: Visit
    person: int | None = None  # by a user's word
    not_person: int | None = None

    @property
    def reviewed(self) -> bool:
        return self.person is not None or self.not_person is not None


class AdaptedMatcher:
    """The matcher for small faces or for large ones, adapted to a camera's visits of every size."""

    def __init__(
        self, gallery: Gallery, small: bool, past: Sequence[RememberedVisit], earlier: "AdaptedMatcher | None"
    ) -> None:
        self.past, columns = past, gallery.statistics.columns
        rows = np.array([each.visit.row[columns] for each in past], np.float32).reshape(-1, columns.stop)
        # One more visit changes little in a long memory, so the fit moves in steps. It depends on the memory
        # alone, never on when the process started.
        self._fitted = list(past[: len(past) - len(past) % (1 + min(len(past) // 12, REFIT_EVERY - 1))])
        self.matcher: Matcher = gallery.matcher(small)
        if earlier and earlier._fitted == self._fitted:
            self.matcher = earlier.matcher
        elif past:
            deviations = np.vstack([each.visit.deviations for each in self._fitted])
            self.matcher = self.matcher.adapted(rows[: len(self._fitted)], deviations)
        self.probes = self.matcher.transform(rows)
        self.shares = self.matcher.shares(rows)

    @property
    def faces(self) -> int:
        """About how many different people the visits show."""
        return round(float(self.shares.sum()))


class Memory:
    def __init__(
        self, gallery: Gallery, remembered: Sequence[Remembered], adapt: bool, denials: Sequence[Remembered]
    ) -> None:
        self._gallery = gallery
        past = [RememberedVisit(r.key, Visit.from_arrays(r.evidence), r.person, r.not_person) for r in remembered]
        self.reviewed = [each for each in past if each.reviewed][-MOST_REVIEWS:]
        self.denials = [RememberedVisit(r.key, Visit.from_arrays(r.evidence), None, r.not_person) for r in denials]
        self._past = past if adapt else []
        self._spaces: dict[tuple[bool, bool], AdaptedMatcher] = {}

    def space(self, visit: Visit) -> AdaptedMatcher:
        alike = [each for each in self._past if each.visit.grey == visit.grey][-CAPACITY:]
        kind = visit.small, visit.grey
        if kind not in self._spaces or self._spaces[kind].past != alike:
            self._spaces[kind] = AdaptedMatcher(self._gallery, visit.small, alike, self._spaces.get(kind))
        return self._spaces[kind]

    def remember(self, key: str, visit: Visit) -> tuple[list[str], bool]:
        """Add a visit. Return the keys of those that it displaced, and whether the scene was found to have changed."""
        space = self.space(visit)
        spare = [index for index, each in enumerate(space.past[:-RECENT]) if not each.reviewed]
        drifted = bool(spare) and has_drifted(
            space.matcher.fused(space.probes, space.probes), self._gallery.statistics.same_face
        )
        if drifted:  # the older half goes, and the rest too if the difference stays
            spare = spare[: len(spare) // 2 + 1]
        else:  # the faces that have come most often make room, so a regular cannot crowd out the rest
            spare.sort(key=lambda index: round(float(space.shares[index]), 1))
            spare = spare[:REFIT_EVERY] if len(space.past) >= CAPACITY else []
        dropped = {space.past[index].key for index in spare}
        self._past = [*(each for each in self._past if each.key not in dropped), RememberedVisit(key, visit)]
        return sorted(dropped), drifted
