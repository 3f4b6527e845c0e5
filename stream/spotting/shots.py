"""Choosing which looks at a face are worth describing.

The choice rests on the picture alone, never on what the recognizer has said so far, so that a file's
result cannot depend on timing.
"""

import numpy as np

SHOTS_BY_WIDTH = ((28, 40, 64), (12, 6, 3))  # px and shots: small faces are noisy, and need more averaging
COMPARABLE = 0.8  # an earlier shot with this share of the quality makes a new one less needed
MOST_SHOTS = 24  # in a track; past this, only a clearly better shot is taken
CLEARLY_BETTER = 1.15
SECOND_LOOK_SECONDS = 1.5  # a long visit gets a fresh shot after this long, in case the light or pose has changed


class ShotChooser:
    def __init__(self) -> None:
        self._taken: list[float] = []
        self._last = 0.0

    @property
    def count(self) -> int:
        return len(self._taken)

    def wants(self, quality: float, width: float, time: float) -> bool:
        if len(self._taken) >= MOST_SHOTS:
            return quality > CLEARLY_BETTER * max(self._taken)
        comparable = sum(earlier >= COMPARABLE * quality for earlier in self._taken)
        return comparable < float(np.interp(width, *SHOTS_BY_WIDTH)) or time - self._last > SECOND_LOOK_SECONDS

    def took(self, quality: float, time: float) -> None:
        self._taken.append(quality)
        self._last = time
