"""Which visitor an unnamed face is: one who came before, or a new one."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from recognizer.core.linalg import group_means
from recognizer.enrolment.same_face import SameFace
from recognizer.faces import Array
from stream.core.events import Event
from stream.storage import Store

ID_LENGTH = 10


class Grouping(NamedTuple):
    rule: SameFace
    signature: Array
    until: int | None  # the last sighting of other cameras that counts, so that a recording depends on no timing
    announced: str | None  # the visitor of this visit's `unknown` event

    def grouped(self, store: Store, event: Event) -> Event:
        owners, signatures = store.visitors.signatures(self.rule.kind, self.rule.size, event.camera, self.until)
        visitor = self.announced or event.id[:ID_LENGTH]
        if owners:
            visitors, groups = np.unique(owners, return_inverse=True)
            likeness = self.rule.between_visits(self.signature, signatures)
            nearest = np.full(len(visitors), -np.inf)
            np.maximum.at(nearest, groups, likeness)
            # The mean keeps one odd visit from drawing in others, and the nearest allows for changes of light.
            scores = (nearest + group_means(likeness, groups)) / 2
            visitor = str(visitors[scores.argmax()]) if scores.max() >= self.rule.bars.sure else visitor
        visits = store.visitors.count(visitor, event.camera, self.until) + 1
        return replace(event, visitor=visitor, visits=visits, muted=store.visitors.is_muted(visitor))
