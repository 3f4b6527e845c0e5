"""One person, one visit: joining the pieces of a track by their faces, and splitting one where its face changes."""

from collections.abc import Iterable, Sequence

import numpy as np

from recognizer.enrolment.same_face import SameFace
from recognizer.faces import Array
from stream.pipeline.hub.open_visit import TOGETHER_SECONDS, DescribedShot, OpenVisit
from stream.tracking.tracks import MOST_GROWTH

LONGEST_GAP = 3  # seconds between two pieces of a visit


def earlier(visit: OpenVisit, others: Iterable[OpenVisit]) -> list[OpenVisit]:
    """Those that it may be the next piece of."""
    gone = (each for each in others if each.phase in ("cut", "paused") and each.start < visit.start)
    return [each for each in gone if -TOGETHER_SECONDS < visit.start - each.end < LONGEST_GAP and _fits(each, visit)]


def _fits(before: OpenVisit, after: OpenVisit) -> bool:
    """Nobody changes size at once, unless the picture does."""
    gap = after.start - before.end
    last, first = max(before.shots, key=_moment).shot, min(after.shots, key=_moment).shot
    ratio = max(last.box[2] / first.box[2], first.box[2] / last.box[2])
    return gap < TOGETHER_SECONDS or bool(before.places & after.places) or ratio < MOST_GROWTH * (1 + gap / 2)


def _moment(each: DescribedShot) -> float:
    return each.shot.moment


def predecessor(rule: SameFace, visit: OpenVisit, candidates: Sequence[OpenVisit]) -> OpenVisit | None:
    """A face that has taken another's place need be less alike than one that turns up elsewhere.

    A camera can make all its poor views alike, so those are joined only in one place.
    """
    candidates = [each for each in candidates if visit.places & each.places or visit.is_clear or each.is_clear]
    if not candidates:
        return None
    likeness = rule.between_visits(
        signature_of(rule, visit.shots), np.array([signature_of(rule, e.shots) for e in candidates])
    )
    best = candidates[int(likeness.argmax())]
    bar = rule.bars.sure
    if visit.places & best.places:
        bar = (rule.bars.different + bar) / 2
        bar = bar if visit.is_clear and best.is_clear else min(bar, rule.bars.same)  # poor views are less alike
    return best if likeness.max() >= bar else None


def shows_another(rule: SameFace, shot: DescribedShot, shots: Sequence[DescribedShot]) -> bool:
    """Only clear views can show that."""
    clear = [each for each in shots if each.is_clear]
    if not clear or not shot.is_clear:
        return False
    return bool(rule.between_visits(signature_of(rule, [shot]), signature_of(rule, clear))[0] < rule.bars.different)


def signature_of(rule: SameFace, shots: Sequence[DescribedShot]) -> Array:
    weights = [each.shot.quality for each in shots]
    row, width = (np.average(values, 0, weights) for values in ([e.row for e in shots], [e.width for e in shots]))
    return rule.signature(row, float(width))
