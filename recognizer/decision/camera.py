"""One camera's recognizer: decides who each track is, and learns from it when it ends."""

from collections.abc import Mapping, Sequence

import numpy as np

from cotransfer import Pairs
from recognizer.adaptation.memory import LEAST_SHOTS, Memory
from recognizer.adaptation.records import CameraUpdate, Remembered, Shots, Summary
from recognizer.adaptation.teaching import Ensembles
from recognizer.adaptation.visits import Visit, summarise
from recognizer.decision import calibration
from recognizer.decision.comparison import Comparison, compare
from recognizer.decision.verdict import Verdict
from recognizer.enrolment.gallery import Gallery
from recognizer.faces import Array

LEAST_WIDTH = 11  # px of real detail: a smaller face says too little to be named or called a stranger
LEAST_CHANCE = 0.92  # that the name is right, whatever rate is tolerated
SETTLED_SHOTS = 20  # after which more change little, so someone who stays is judged as if they had left
NEAR_MISS = 1.0  # z below the threshold within which a face is uncertain, and an announced name still stands
TAKEOVER = 1.5  # z by which a face must beat one in view that has the name already, such as its own reflection
SURE_MARGIN = 0.2  # z above the threshold, on the enrolled photos alone, from which a visit may teach
RULED_OUT = 1.5  # z on the enrolled photos below which a pair may be taught as an impostor
HISTORY = 120  # points kept of the ensemble weights over time
REHEARSED_REVIEWS = 32


class CameraRecognizer:
    def __init__(
        self,
        gallery: Gallery,
        false_name_rate: float,
        adapt: bool = False,
        memory: Sequence[Remembered] = (),
        state: Mapping[str, Array] | None = None,
        denials: Sequence[Remembered] = (),
    ) -> None:
        """`denials` are visits, on any camera, from which a user has taken a name."""
        self._gallery, self._rate, self._adapt = gallery, false_name_rate, adapt
        self._memory = Memory(gallery, memory, adapt, denials)
        state = state if state and adapt else {}
        self._seen, self._drifts = state.get("counts", np.zeros(2, int)).tolist()
        self._history = state.get("history", np.zeros((0, 3)))
        self._ensembles = self._new_ensembles(state)

    def judge(
        self, shots: Shots, rivals: Mapping[int, float], companions: Sequence[str] = (), early: bool = False
    ) -> Verdict:
        """Decide without learning. `rivals` holds the names that other faces in view have, with their strengths.

        `early` says that more shots will come. A name then needs more evidence, since it cannot be taken back.
        """
        margin = calibration.EARLY_MARGIN if early and len(shots.rows) < SETTLED_SHOTS else 0
        return self._decide(*summarise(shots, self._gallery.statistics), rivals, margin, companions=companions)[0]

    def judge_again(self, key: str, visit: Visit) -> Verdict:
        """Decide on a stored visit, which may be in the memory itself."""
        return self._decide(visit, 0, {}, companions=[key])[0]

    def conclude(
        self, key: str, shots: Shots, announced: int | None, rivals: Mapping[int, float], companions: Sequence[str]
    ) -> tuple[Verdict, dict[str, Array], CameraUpdate | None]:
        """Decide on a finished track, and learn from it. Also return the evidence to keep with its sighting."""
        visit, best = summarise(shots, self._gallery.statistics)
        verdict, comparison = self._decide(visit, best, rivals, announced=announced, companions=companions)
        update = None
        if self._adapt and comparison and visit.shots >= LEAST_SHOTS:
            update = self._learn(key, visit, verdict, comparison)
        return verdict, visit.to_arrays(), update

    def _decide(
        self,
        visit: Visit,
        best: int,
        rivals: Mapping[int, float],
        margin: float = 0,
        announced: int | None = None,
        companions: Sequence[str] = (),
    ) -> tuple[Verdict, Comparison | None]:
        gallery = self._gallery
        if visit.width < LEAST_WIDTH:
            return Verdict(None, 0, best, "unusable"), None
        if not len(gallery.ids):
            return Verdict(None, 0, best, "stranger"), None
        comparison = self._compare(visit, companions, announced)
        people, claimed = len(gallery.ids), comparison.claimed
        odds = calibration.weigh(comparison.scores, visit, people, claimed, gallery.statistics.strength)
        threshold = calibration.threshold(self._rate, people, int(claimed.sum()))
        top = int(comparison.scores.argmax())
        person, z, chance = int(gallery.ids[comparison.people[top]]), comparison.scores[top], float(odds.chances[top])
        if z < threshold - NEAR_MISS:
            return Verdict(None, chance, best, "stranger"), comparison
        if comparison.rejected[top]:
            return Verdict(None, 0, best, "rejected"), comparison
        if person != announced:  # a name that was announced stands unless one of the above overturns it
            if z < threshold + margin or 1 - odds.stranger < LEAST_CHANCE:
                return Verdict(None, chance, best, "uncertain", person), comparison
            if chance < LEAST_CHANCE or top != comparison.voted or z < rivals.get(person, -np.inf) + TAKEOVER:
                return Verdict(None, chance, best, "ambiguous", person), comparison
        return Verdict(person, chance, best, None, person, float(z)), comparison

    def _compare(self, visit: Visit, companions: Sequence[str] = (), also: int | None = None) -> Comparison:
        wanted = {self._gallery.index(person) for person in {also, *(each.person for each in self._memory.reviewed)}}
        indices = {index for index in wanted if index is not None}
        return compare(self._gallery, self._memory, self._ensembles, visit, set(companions), indices)

    def _learn(self, key: str, visit: Visit, verdict: Verdict, comparison: Comparison) -> CameraUpdate:
        if self._ensembles:
            sure = calibration.threshold(self._rate, len(self._gallery.ids)) + SURE_MARGIN
            anchored = (comparison.anchor >= sure) & (self._gallery.ids[comparison.people] == verdict.person)
            self._ensembles.learn(comparison.views, anchored, comparison.anchor < RULED_OUT, comparison.scores)
        dropped, drifted = self._memory.remember(key, visit)
        self._seen += 1
        if drifted:
            self._drifts += 1
            self._ensembles = self._new_ensembles({})
        summary = Summary(faces=self._memory.space(visit).faces, drifts=self._drifts)
        state = {"counts": np.array([self._seen, self._drifts])}
        if self._ensembles:
            history = np.vstack([self._history, [self._seen, *self._ensembles.target_weights]])
            self._history = history[::2] if len(history) > HISTORY else history
            summary.updates, summary.rollbacks = self._ensembles.updates, self._ensembles.rollbacks
            summary.weights = [(int(seen), round(one, 3), round(two, 3)) for seen, one, two in self._history.tolist()]
            state |= self._ensembles.state() | {"history": self._history}
        return CameraUpdate(dropped, state, summary)

    def _new_ensembles(self, state: Mapping[str, Array]) -> Ensembles | None:
        self._ensembles = None  # reviews are compared without them
        ensembles = Ensembles(self._gallery.statistics, state)
        for each in self._memory.reviewed[-REHEARSED_REVIEWS:] if self._adapt and len(self._gallery.ids) else []:
            comparison = self._compare(each.visit, [each.key], each.not_person)
            ids = self._gallery.ids[comparison.people]
            told = (ids == each.person) | (ids == each.not_person)
            ensembles.trust(Pairs(comparison.views, ids == each.person)[told])
        return ensembles
