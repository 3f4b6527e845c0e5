"""One person, one visit: joining the pieces of a track by their faces, and splitting one where its face changes."""

from collections.abc import Iterable, Sequence

import numpy as np

from recognizer.enrolment.same_face import SameFace
from recognizer.faces import Array
from stream.pipeline.hub.open_visit import TOGETHER_SECONDS, DescribedShot, OpenVisit

LONGEST_GAP = 3  # seconds between two pieces of a visit


def earlier(visit: OpenVisit, others: Iterable[OpenVisit]) -> list[OpenVisit]:
    """Those that it may be the next piece of."""
    gone = (each for each in others if each.phase in ("cut", "paused") and each.start < visit.start)
    return [each for each in gone if -TOGETHER_SECONDS < visit.start - each.end < LONGEST_GAP]


def predecessor(rule: SameFace, visit: OpenVisit, candidates: Sequence[OpenVisit]) -> OpenVisit | None:
    """A face that has taken another's place need be less alike than one that turns up elsewhere.

    A camera can make all its poor views alike, so those are joined only in one place.
    """
    candidates = [each for each in candidates if visit.places & each.places or visit.is_clear or each.is_clear]
    if not candidates:
        return None
    likeness = rule.between_visits(
        _signature(rule, visit.shots), np.array([_signature(rule, e.shots) for e in candidates])
    )
    best = candidates[int(likeness.argmax())]
    bar = rule.bars.sure
    if visit.places & best.places:  # clear views of one person are more alike than poor ones
        bar = (rule.bars.same + bar) / 2 if visit.is_clear and best.is_clear else rule.bars.same
    return best if likeness.max() >= bar else None


def shows_another(rule: SameFace, shot: DescribedShot, shots: Sequence[DescribedShot]) -> bool:
    """Only clear views can show that."""
    clear = [each for each in shots if each.is_clear]
    if not clear or not shot.is_clear:
        return False
    return bool(rule.between_visits(_signature(rule, [shot]), _signature(rule, clear))[0] < rule.bars.different)


def _signature(rule: SameFace, shots: Sequence[DescribedShot]) -> Array:
    weights = [each.shot.quality for each in shots]
    row, width = (np.average(values, 0, weights) for values in ([e.row for e in shots], [e.width for e in shots]))
    return rule.signature(row, float(width))
