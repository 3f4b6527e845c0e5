"""One camera's recognizer: decides who each track is, and learns from it when it ends."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from recognizer.adaptation.labels import UNKNOWN
from recognizer.adaptation.memory import Memory
from recognizer.adaptation.records import CameraUpdate, FarConditions, Remembered, Shots, Summary
from recognizer.adaptation.visits import Visit, summarise
from recognizer.decision.denials import Denials
from recognizer.decision.verdict import Verdict
from recognizer.enrolment.gallery import Gallery
from recognizer.faces import Array
from recognizer.priors.calibration import FAR_WIDTH, farness
from recognizer.priors.calibrator import Evidence, chances

LEAST_WIDTH = 11  # px of real detail: a smaller face says too little to be named or called a stranger
LEAST_SHOTS = 1.5  # a visit worth fewer is too noisy to learn from
# By width in px, how many times fewer false names are allowed on thin evidence: one far shot, or a track that goes on.
# That is tried often, a name cannot be taken back, and the smallest faces are mostly about to come nearer.
CAUTION = ((13, 20), (10, 3))
SETTLED_SHOTS = 20  # after which more change little, so someone who stays is judged as if they had left
STRANGER = 0.3  # chance of being anyone enrolled, below which a face is a stranger's
TAKEOVER = 3  # log odds by which a face must beat one in view that has the name already, such as its own reflection
HISTORY = 120  # points kept of the ensemble weights over time


class CameraRecognizer:
    def __init__(
        self,
        gallery: Gallery,
        false_name_rate: float,
        adapt: bool = False,
        memory: Sequence[Remembered] = (),
        summary: Summary | None = None,
        denials: Denials | None = None,
    ) -> None:
        self._gallery, self._rate, self._adapt, self._denials = gallery, false_name_rate, adapt, denials
        self._calibrator = gallery.calibration.calibrator
        self._summary = summary or Summary()
        self.memory = Memory(gallery, memory, adapt)

    def judge(
        self, shots: Shots, rivals: Mapping[int, float], early: bool = False, announced: int | None = None
    ) -> Verdict:
        """Decide without learning. `rivals` holds the names that other faces in view have, with their strengths.

        `early` says that more shots will come.
        """
        visit, best = summarise(shots, self._gallery.calibration)
        return _about(shots, best, self.decide(visit, rivals, self._rate_for(shots, visit, early), announced))

    def wants_far_example(self, shots: Shots) -> FarConditions | None:
        """If a finished near track may teach what its person looks like from afar, how the camera would show them."""
        visit, _ = summarise(shots, self._gallery.calibration)
        if not self._adapt or visit.far:
            return None
        is_wanted = self.decide(visit, {}, self._rate).likely is not None and self.memory.lacks_far_examples(visit)
        return self.memory.far_conditions(visit.grey) if is_wanted else None

    def conclude(
        self, key: str, shots: Shots, announced: int | None, rivals: Mapping[int, float], companions: Sequence[str]
    ) -> tuple[Verdict, dict[str, Array], CameraUpdate | None]:
        """Decide on a finished track, and learn from it. Also return the evidence to keep with its sighting."""
        visit, best = summarise(shots, self._gallery.calibration, companions)
        verdict = _about(shots, best, self.decide(visit, rivals, self._rate_for(shots, visit), announced))
        teaches = self._adapt and len(self._gallery.ids) and visit.width >= LEAST_WIDTH and visit.shots >= LEAST_SHOTS
        return verdict, visit.to_arrays(), self._learn(key, visit, verdict) if teaches else None

    def decide(self, visit: Visit, rivals: Mapping[int, float], rate: float, announced: int | None = None) -> Verdict:
        if visit.width < LEAST_WIDTH:
            return Verdict(None, 0, reason="unusable")
        if not len(self._gallery.ids):
            return Verdict(None, 0, reason="stranger")
        people, evidence = self.memory.matcher.compare(visit)
        log_odds = self._calibrator.log_odds(evidence)
        top, chance = int(log_odds.argmax()), chances(log_odds)
        person, score, strength = int(self._gallery.ids[people[top]]), float(chance[top]), float(log_odds[top])
        least = self._calibrator.least_chance(rate, farness(visit.width))
        if person == announced:  # a name that was given stands while it is likelier right than wrong
            least = min(least, 0.5)
        if score < least and chance.sum() < STRANGER:
            return Verdict(None, score, reason="stranger")
        if self._denials and self._denials.rule_out(person, visit, self.memory.matcher, evidence.ensemble[top]):
            return Verdict(None, 0, reason="rejected")
        if chance.sum() < least:
            return Verdict(None, score, reason="uncertain", likely=person)
        if score < least or (person != announced and strength < rivals.get(person, -np.inf) + TAKEOVER):
            return Verdict(None, score, reason="ambiguous", likely=person)
        return Verdict(person, score, likely=person, strength=strength)

    def _rate_for(self, shots: Shots, visit: Visit, early: bool = False) -> float:
        is_thin = (early and len(shots.rows) < SETTLED_SHOTS) or (visit.far and len(shots.rows) == 1)
        return self._rate / float(np.interp(visit.width, *CAUTION)) if is_thin else self._rate

    def _learn(self, key: str, visit: Visit, verdict: Verdict) -> CameraUpdate:
        before = self._summary
        thanks = verdict.person is not None and not self._named_by_photos(self.memory.matcher.compare(visit)[1])
        dropped, drifted = self.memory.remember(Remembered(key, visit.to_arrays()))
        matcher = self.memory.matcher
        labels, domains, history = matcher.labels.people, matcher.domains, list(before.weights)
        if (labels >= 0).any():
            weights = [round(float(view.target_weights.mean()), 3) for view in matcher.ensembles(visit.far)]
            history.append((before.seen + 1, weights[0], weights[-1]))
        self._summary = Summary(
            faces=round(
                sum(share for share, each in zip(domains.shares, domains.visits, strict=True) if not each.elsewhere)
            ),
            updates=int((labels != UNKNOWN).sum()),
            rollbacks=int(matcher.labels.withdrawn.sum()),
            drifts=before.drifts + drifted,
            weights=history[::2] if len(history) > HISTORY else history,
            seen=before.seen + 1,
            named=before.named + (verdict.person is not None),
            named_by_learning=before.named_by_learning + thanks,
        )
        known = self._gallery.ids[np.unique(labels[(labels >= 0) & domains.has_far])]
        return CameraUpdate(dropped, self._summary, known.tolist())

    def _named_by_photos(self, evidence: Evidence) -> bool:
        untaught = evidence._replace(ensemble=evidence.source, taught=0, usual=1 / evidence.people, informed=0)
        least = self._calibrator.least_chance(self._rate, farness(evidence.width))
        return bool(chances(self._calibrator.log_odds(untaught)).max() >= least)


def _about(shots: Shots, best: int, verdict: Verdict) -> Verdict:
    """Only a view in which an enrolled person would have been recognised can show a stranger."""
    is_unsure = verdict.reason == "stranger" and not (shots.is_clear and shots.widths.max() >= FAR_WIDTH)
    return dataclasses.replace(verdict, best_shot=best, reason="uncertain" if is_unsure else verdict.reason)
