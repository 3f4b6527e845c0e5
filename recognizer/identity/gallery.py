"""The enrolled people, ready to be matched with small faces and with large ones."""

from collections.abc import Sequence

import numpy as np

from recognizer.faces import Array
from recognizer.identity.prior import IdentityPrior
from recognizer.identity.records import Remembered
from recognizer.linalg import group_means
from recognizer.matcher import Matcher

FILMED_SHARE = {True: 0.7, False: 0.4}  # of the template that a probe meets, by whether the probe is small
OPEN_TURN = 0.1  # the probes may all be strangers, and turning the gallery far towards them makes look-alikes


class Gallery:
    def __init__(
        self, prior: IdentityPrior, people: Array, templates: Array, denials: Sequence[Remembered] = ()
    ) -> None:
        """`templates` is (photos, 2, d), sharp and filmed, and `people` holds the id of each photo's person.

        `denials` are visits, on any camera, from which a user has taken a name.
        """
        self.prior, self.denials = prior, denials
        self.ids, self._owners = np.unique(people, return_inverse=True)
        self._templates = templates
        self._matchers: dict[bool, Matcher] = {}

    def index(self, person: int | None) -> int | None:
        """Where a person is among `ids`, if they are still enrolled."""
        found = np.flatnonzero(self.ids == person)
        return int(found[0]) if len(found) else None

    def matcher(self, small: bool) -> Matcher:
        """Adapted to no camera."""
        if small not in self._matchers:
            share = self.filmed_share(small)
            sharp, filmed = (self._templates[:, level, self.prior.columns].astype(np.float32) for level in (0, 1))
            matcher = Matcher(
                self.prior.weighted_channels(small), self.prior.expected(share, 1 if small else share), OPEN_TURN
            )
            self._matchers[small] = matcher.fit(sharp + share * (filmed - sharp), self._owners)
        return self._matchers[small]

    def filmed_share(self, small: bool) -> float:
        return FILMED_SHARE[small] if self.prior.stages.degradation else 0

    def templates(self, people: Array) -> Array:
        """(people, 2, d): the means over each one's photos. `people` are ascending indices."""
        theirs = np.flatnonzero(np.isin(self._owners, people))
        return group_means(self._templates[theirs].astype(np.float32), np.searchsorted(people, self._owners[theirs]))
