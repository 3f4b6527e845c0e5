"""The enrolled people, ready to be matched with small faces and with large ones."""

import numpy as np

from recognizer.core.linalg import group_means
from recognizer.faces import Array
from recognizer.matcher import Matcher
from recognizer.priors.statistics import Statistics

FILMED_SHARE = {True: 0.7, False: 0.4}  # of the template that a probe meets, by whether the probe is small
OPEN_TURN = 0.1  # the probes may all be strangers, and turning the gallery far towards them makes look-alikes


class Gallery:
    def __init__(self, statistics: Statistics, people: Array, templates: Array) -> None:
        """`templates` is (photos, 2, d), sharp and filmed, and `people` holds the id of each photo's person."""
        self.statistics = statistics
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
            share = FILMED_SHARE[small]
            sharp, filmed = (self._templates[:, level, self.statistics.columns].astype(np.float32) for level in (0, 1))
            matcher = Matcher(
                self.statistics.weighted_channels(small),
                self.statistics.expected(share, 1 if small else share),
                OPEN_TURN,
            )
            self._matchers[small] = matcher.fit(sharp + share * (filmed - sharp), self._owners)
        return self._matchers[small]

    def templates(self, people: Array) -> Array:
        """(people, 2, d): the means over each one's photos. `people` are ascending indices."""
        theirs = np.flatnonzero(np.isin(self._owners, people))
        return group_means(self._templates[theirs].astype(np.float32), np.searchsorted(people, self._owners[theirs]))
