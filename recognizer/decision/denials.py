"""Faces from which a user has taken a name. They do not get it again, on any camera or in a photo."""

from collections.abc import Sequence

from recognizer.adaptation.matcher import AdaptedMatcher
from recognizer.adaptation.records import Remembered
from recognizer.adaptation.visits import Visit
from recognizer.adaptation.weighing import Weighing
from recognizer.priors.calibration import Calibration


class Denials:
    def __init__(self, calibration: Calibration, visits: Sequence[Remembered]) -> None:
        self._calibration = calibration
        self._by_person: dict[int | None, list[Visit]] = {}
        self._of_visits = {(each.key, each.not_person) for each in visits if each.not_person is not None}
        for each in visits:
            self._by_person.setdefault(each.not_person, []).append(Visit.from_arrays(each.evidence))

    def took_from(self, key: str, person: int | None) -> bool:
        """Whether the name was taken from this very visit, which a recording can show again."""
        return (key, person) in self._of_visits

    def rule_out(self, person: int, visit: Visit, matcher: AdaptedMatcher, z_score: float) -> bool:
        """Whether the visit is nearer to a face that was denied this name than its `z_score` puts it to the person."""
        if person not in self._by_person:
            return False
        probe, weighing = matcher.domains.probe(visit)[0], Weighing(self._calibration, visit.far)
        nearest = max(weighing.z_scores(probe, matcher.domains.probe(each)[0]) for each in self._by_person[person])
        return bool(nearest > max(z_score, self._calibration.bars.same))
