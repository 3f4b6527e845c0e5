"""Are these two the same face? One answer serves search, erasure and the checks at enrolment.

Likeness is a cosine, after the usual face of that size is subtracted and the ways in which one face varies are damped.
The bars are the likenesses that given shares of strangers reach. `recognizer.training.likeness` measures them.
"""

from typing import NamedTuple

import numpy as np

from recognizer.core.linalg import unit, whitener
from recognizer.describer import EMBEDDING
from recognizer.faces import Array
from recognizer.profiles import Profile

WHITENING = 0.5  # share of the within-person scatter; the rest is a sphere
FAR_BY_WIDTH = ((24, 60), (1, 0))  # px, and how far a face is on the way from a sharp photo to a small, filmed one
FILMED_SHARES = (0.3, 0.8)  # of the templates that a near face meets, and a far one


class Bars(NamedTuple):
    different: float  # below this, two photos clearly show two people
    same: float  # one stranger in a hundred gets this far
    sure: float  # one in ten thousand


class SameFace:
    def __init__(self, profile: Profile) -> None:
        statistics, self.bars = profile.statistics, Bars(*profile.likeness[profile.name].tolist())
        self.kind = EMBEDDING if statistics.neural else profile.fingerprint  # an embedding's outlast a change of prior
        self._channels = statistics.channels[:1] if statistics.neural else statistics.channels
        self._columns = self._channels[-1].slice.stop
        self.size = 1 + self._columns
        self._sharp, self._filmed = (
            statistics.arrays[f"{level}_mean"][: self._columns] for level in ("sharp", "filmed")
        )
        self._whiteners = [
            whitener(statistics.arrays[f"within{index}"].astype(np.float32), WHITENING)
            for index in range(len(self._channels))
        ]

    def signature(self, row: Array, width: float) -> Array:
        """(size,): all that this rule needs of a visit."""
        return np.asarray(np.r_[width, row[: self._columns]], np.float16)

    def between_photos(self, templates: Array, others: Array) -> Array:
        """(n, m) likenesses between the photos that have these templates, (n, 2, d) and (m, 2, d)."""
        return np.asarray(self._photos(templates, 0) @ self._photos(others, 0).T)

    def to_visits(self, templates: Array, signatures: Array) -> Array:
        """(photos, visits) likenesses."""
        signatures = np.nan_to_num(signatures.astype(np.float32), posinf=0, neginf=0)
        far = np.interp(signatures[:, 0], *FAR_BY_WIDTH).astype(np.float32)
        visits = self._placed(signatures[:, 1:] - self._sharp - far[:, None] * (self._filmed - self._sharp))
        to_near, to_far = (self._photos(templates, share) @ visits.T for share in FILMED_SHARES)
        return np.asarray(to_near + far * (to_far - to_near))

    def _photos(self, templates: Array, filmed_share: float) -> Array:
        sharp, filmed = (templates[:, level, : self._columns].astype(np.float32) for level in (0, 1))
        return self._placed((1 - filmed_share) * (sharp - self._sharp) + filmed_share * (filmed - self._filmed))

    def _placed(self, centred: Array) -> Array:
        pairs = zip(self._channels, self._whiteners, strict=True)
        return unit(np.hstack([unit(centred[:, c.slice] @ whiten) * c.weight**0.5 for c, whiten in pairs], dtype="f4"))
