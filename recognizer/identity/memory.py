"""A camera's bounded memory of earlier visits, and the space that adapting to them gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognizer.faces import Array
from recognizer.identity.drift import RECENT, has_drifted
from recognizer.identity.gallery import Gallery
from recognizer.identity.records import Remembered
from recognizer.identity.visits import Visit
from recognizer.matcher import Matcher

CAPACITY = 160  # visits of each kind: small or large, by day or by night
MOST_REVIEWS = 400  # reviewed visits, which are kept on top of those
LEAST_SHOTS = 1.5  # a visit worth fewer is too noisy to learn from


@dataclass(frozen=True, eq=False)
class Past:
    key: str
    visit: Visit
    person: int | None = None  # by a user's word
    not_person: int | None = None

    @property
    def reviewed(self) -> bool:
        return self.person is not None or self.not_person is not None


class Space:
    """The matcher for one kind of face on one camera, with the visits that it was fitted on."""

    def __init__(self, gallery: Gallery, small: bool, past: Sequence[Past]) -> None:
        self.past, self._columns = past, gallery.prior.columns
        self.matcher: Matcher = gallery.matcher(small)
        self.shares = np.zeros(0)  # of each visit: one over how often its face has come
        if past:
            self.matcher = self.matcher.adapted(self.rows, np.vstack([each.visit.deviations for each in past]))
            self.shares = self.matcher.shares_

    @cached_property
    def rows(self) -> Array:
        return np.array([each.visit.row[self._columns] for each in self.past]).reshape(-1, self._columns.stop)

    @cached_property
    def probes(self) -> Array:
        return self.matcher.transform(self.rows)


class Memory:
    def __init__(self, gallery: Gallery, remembered: Sequence[Remembered], adapt: bool) -> None:
        self._gallery = gallery
        past = [Past(r.key, Visit.from_arrays(r.evidence), r.person, r.not_person) for r in remembered]
        self.reviewed = [each for each in past if each.reviewed][-MOST_REVIEWS:]
        self._past = [each for each in past if not each.reviewed or each in self.reviewed] if adapt else []
        self._spaces: dict[tuple[bool, bool], Space] = {}

    def space(self, visit: Visit) -> Space:
        if visit.domain not in self._spaces:
            alike = [each for each in self._past if each.visit.domain == visit.domain]
            past = alike[-CAPACITY:] if self._gallery.prior.stages.kda else []
            self._spaces[visit.domain] = Space(self._gallery, visit.small, past)
        return self._spaces[visit.domain]

    def remember(self, key: str, visit: Visit) -> tuple[list[str], bool]:
        """Add a visit. Return the keys of those that it displaced, and whether the scene was found to have changed."""
        space = self.space(visit)
        drifted = has_drifted(space.probes, space.shares, space.matcher)
        spare = [index for index, each in enumerate(space.past[:-RECENT]) if not each.reviewed]
        if not drifted:  # the face that has come most often makes room, so a regular cannot crowd out the rest
            spare = sorted(spare, key=lambda index: round(float(space.shares[index]), 1))[
                : max(len(space.past) + 1 - CAPACITY, 0)
            ]
        dropped = {space.past[index].key for index in spare}
        self._past = [*(each for each in self._past if each.key not in dropped), Past(key, visit)]
        del self._spaces[visit.domain]
        return sorted(dropped), drifted and bool(dropped)
