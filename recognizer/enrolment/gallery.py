"""The enrolled people, ready to be matched with near faces and with far ones."""

import numpy as np

from recognizer.core.linalg import group_means
from recognizer.faces import Array
from recognizer.priors.calibration import Calibration

FILMED_SHARES = (0.3, 0.75)  # of the template that a near face meets, and a far one


def trust_in_mean(faces: Array | float) -> Array:
    """The share of a mean that is put down to its domain. That of one or two people is their identity."""
    spare = np.maximum(np.asarray(faces) - 2, 0)
    return np.asarray(spare / (spare + 3))


class Gallery:
    def __init__(self, calibration: Calibration, people: Array, templates: Array) -> None:
        """`templates` is (photos, 2, d), sharp and filmed, and `people` holds the id of each photo's person."""
        self.calibration = calibration
        self.ids, self._owners = np.unique(people, return_inverse=True)
        self._templates = templates
        self._sources: dict[bool, Array] = {}

    def index(self, person: int | None) -> int | None:
        """Where a person is among `ids`, if they are still enrolled."""
        found = int(np.searchsorted(self.ids, -1 if person is None else person))
        return found if found < len(self.ids) and self.ids[found] == person else None

    def sources(self, far: bool) -> Array:
        """(people, d): each one's source SVM, which is the whitened direction from everyone's mean to theirs."""
        if far not in self._sources:
            share = FILMED_SHARES[far]
            blended = (1 - share) * self._templates[:, 0].astype("f4") + share * self._templates[:, 1].astype("f4")
            people = self.calibration.whitened(group_means(blended, self._owners), share)
            self._sources[far] = self.calibration.blockwise(people - trust_in_mean(len(people)) * people.mean(0))
        return self._sources[far]
