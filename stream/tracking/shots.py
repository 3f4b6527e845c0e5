"""Choosing which looks at a face are worth describing.

Describing is the dearest step, and most faces get better as they come nearer. So a few shots go at once, to name
the track early, while the best of the others wait until its end, and go only if they are still among the best.
The choice rests on the picture alone, never on what the recognizer has said, so it cannot depend on timing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recognizer.faces import Image
from recognizer.priors.calibration import FAR_WIDTH
from stream.tracking.findings import Shot

WIDTHS = (26, 48, 62)  # px of a track's best shot. Small faces are noisy, and need more averaging:
SHOTS = (12, 6, 3)  # how many good shots such a track needs,
WORTHWHILE = (0.5, 0.6, 0.6)  # and the share of its best quality from which a shot is good
PROMISING = 0.33  # quality from which a first shot goes at once; a poorer one could rarely be named alone
CLEARLY_BETTER = 2  # times the best quality sent: such a shot goes at once
SOONEST_SECONDS = 0.25  # between shots that go at once
STEADY_SECONDS = 1.5  # the same, for a face that is not getting much better, to check that it is still the same
SPAN_SECONDS = 0.9  # over which the waiting shots are spread at least
AS_GOOD = 0.8  # share of a shot's quality from which another is taken to be as good
SMALL_WIDTH = 24  # px: a few shots this small are kept of a face that comes near, to teach what it looks like from afar
SMALL_SHOTS = 4
MOST_REMEMBERED = 40
FAR_SECONDS = 0.55  # after which the shots of a face that is still far go, as it may never come nearer
EARLY_SHOTS = 8  # that go in that way, in two parts


@dataclass(frozen=True, eq=False)
class ShotCandidate:
    """A shot that may never be sent, and so has not been aligned yet."""

    shot: Shot
    crop: Callable[[], Image]


class ShotChooser:
    def __init__(self, time: float, is_sequel: bool = False) -> None:
        """A piece that follows another sends its first shot at once, however poor, and needs fewer."""
        self._is_sequel = is_sequel
        self._sent: list[float] = []  # qualities
        self._waiting: list[ShotCandidate] = []  # best first
        self._best = (0.0, 0)  # quality and width
        self._last = time
        self._small: list[ShotCandidate] = []

    def offer(self, candidate: ShotCandidate, time: float, may_send: bool) -> list[Shot]:
        """Return the candidate's shot if it should go now."""
        shot = candidate.shot
        self._best = max(self._best, (shot.quality, shot.box[2]))
        if shot.box[2] <= SMALL_WIDTH:
            self._small = [*(self._small[::2] if len(self._small) >= 2 * SMALL_SHOTS else self._small), candidate]
        if may_send and self._is_due(shot.quality, time):
            self._last = time
            return [self._send(candidate)]
        apart = SPAN_SECONDS / self._needed  # neighbouring frames repeat each other
        others = [each for each in self._waiting if shot.moment - each.shot.moment >= apart]
        if all(each.shot.quality <= shot.quality for each in self._waiting if each not in others):
            self._waiting = sorted([*others, candidate], key=lambda each: -each.shot.quality)[: self._needed]
        stays_far = self._best[1] < FAR_WIDTH and time - self._last >= FAR_SECONDS and len(self._sent) < EARLY_SHOTS
        if may_send and stays_far and (shots := self.rest(EARLY_SHOTS // 2)):
            self._last, shots[-1].held = time, False
            return shots
        return []

    def rest(self, most: int | None = None) -> list[Shot]:
        """The waiting shots that its track still needs."""
        least = self._best[0] * np.interp(self._best[1], WIDTHS, WORTHWHILE)
        chosen = []
        for candidate in self._waiting[:most]:
            worth = candidate.shot.quality
            if worth >= least and sum(quality >= AS_GOOD * worth for quality in self._sent) < self._needed:
                candidate.shot.held = True
                chosen.append(self._send(candidate))
        self._waiting = self._waiting[most:] if most else []
        return chosen

    def small_shots(self) -> tuple[tuple[Image, int], ...]:
        best = sorted(self._small, key=lambda each: -each.shot.quality)[:SMALL_SHOTS]
        return tuple((each.crop(), each.shot.box[2]) for each in best if self._best[1] >= FAR_WIDTH)

    @property
    def _needed(self) -> int:
        return round(np.interp(self._best[1], WIDTHS, SHOTS) * (0.7 if self._is_sequel else 1))

    def _is_due(self, quality: float, time: float) -> bool:
        best, waited = max(self._sent, default=0), time - self._last
        if self._is_sequel and not self._sent:
            return True
        if quality > max(CLEARLY_BETTER * best, PROMISING):
            return not self._sent or waited >= SOONEST_SECONDS
        return quality >= min(AS_GOOD * best, PROMISING) and waited >= STEADY_SECONDS

    def _send(self, candidate: ShotCandidate) -> Shot:
        candidate.shot.crop, candidate.shot.mirrored = candidate.crop(), len(self._sent) % 2 == 1
        self._sent.append(candidate.shot.quality)
        if len(self._sent) > MOST_REMEMBERED:
            self._sent = sorted(self._sent)[2:]  # two, so that mirroring still alternates
        return candidate.shot
