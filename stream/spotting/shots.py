"""Choosing which looks at a face are worth describing.

Describing is the dearest step, and most faces get better as they come nearer. So a few shots go at once, to name
the track early, while the best of the others wait until its end, and go only if they are still among the best.
The choice rests on the picture alone, never on what the recognizer has said, so it cannot depend on timing.
"""

import math

import numpy as np

from stream.pipeline.messages import Shot

WIDTHS = (26, 40, 60)  # px. Small faces are noisy, and need more averaging:
SHOTS = (16, 8, 3)  # how many good shots a face of that width needs,
WORTHWHILE = (0.5, 0.6, 0.7)  # and the share of the track's best quality from which a shot is good
CLEARLY_BETTER = 1.4  # times the best quality sent: such a shot goes at once
SOONEST_SECONDS = 0.25  # between shots that go at once
STEADY_SECONDS = 0.9  # the same, for a face that is not getting better
MOST_SHOTS = 24  # in a track; past this, only a clearly better shot is taken


class ShotChooser:
    def __init__(self) -> None:
        self._sent: list[float] = []  # qualities
        self._waiting: list[Shot] = []  # best first
        self._last = -math.inf

    def wants(self, quality: float, time: float) -> bool:
        """Whether a look is worth cutting out."""
        return self._is_due(quality, time) or len(self._waiting) < SHOTS[0] or quality > self._waiting[-1].quality

    def offer(self, shot: Shot, time: float, may_send: bool) -> list[Shot]:
        """Return the shot if it should go now."""
        if may_send and self._is_due(shot.quality, time):
            self._last = time
            return [self._send(shot)]
        self._waiting = sorted([*self._waiting, shot], key=lambda each: -each.quality)[: SHOTS[0]]
        return []

    def rest(self, track: int) -> list[Shot]:
        """When the face has gone: the waiting shots that its track still needs."""
        best = max(self._sent + [shot.quality for shot in self._waiting], default=0)
        chosen = []
        for shot in self._waiting:
            needed, least = (np.interp(shot.box[2], WIDTHS, values) for values in (SHOTS, WORTHWHILE))
            if shot.quality >= least * best and sum(quality >= 0.9 * shot.quality for quality in self._sent) < needed:
                shot.track, shot.held = track, True
                chosen.append(self._send(shot))
        self._waiting = []
        return chosen

    def _is_due(self, quality: float, time: float) -> bool:
        best, waited = max(self._sent, default=0), time - self._last
        if quality > CLEARLY_BETTER * best:
            return waited >= SOONEST_SECONDS
        return quality >= 0.8 * best and waited >= STEADY_SECONDS and len(self._sent) < MOST_SHOTS

    def _send(self, shot: Shot) -> Shot:
        shot.mirrored = len(self._sent) % 2 == 1
        self._sent.append(shot.quality)
        return shot
