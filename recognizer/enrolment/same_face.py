"""Are these two the same face? One answer serves tracking, search, erasure and the checks at enrolment.

Likeness is a cosine, after the usual face of that size is subtracted and the ways in which one face varies are damped.
The bars are the likenesses that given shares of strangers reach.
"""

import numpy as np

from recognizer.core.linalg import unit
from recognizer.enrolment.gallery import FILMED_SHARES
from recognizer.faces import Array
from recognizer.priors.calibration import Bars, Calibration, farness


class SameFace:
    def __init__(self, calibration: Calibration, fingerprint: str) -> None:
        """It uses the first network alone, whose signatures outlast any other change, or else all channels."""
        first, self._calibration = calibration.channels[0], calibration
        self.kind = first.name if first.is_network else fingerprint
        self._channels = [first._replace(weight=1)] if first.is_network else calibration.channels
        self._columns = self._channels[-1].slice.stop
        self.size = 1 + self._columns
        weights = np.array([channel.weight for channel in self._channels])
        self.spread = float(weights @ calibration.covariance[0, : len(weights), : len(weights)] @ weights) ** 0.5
        self.bars = Bars(*(self.spread * bar for bar in calibration.bars))

    def signature(self, row: Array, width: float) -> Array:
        """(size,): all that this rule needs of a visit."""
        return np.asarray(np.r_[width, row[: self._columns]], np.float16)

    def between_photos(self, templates: Array, others: Array) -> Array:
        """(n, m) likenesses between the photos that have these templates, (n, 2, d) and (m, 2, d)."""
        return np.asarray(self._photos(templates, 0) @ self._photos(others, 0).T)

    def between_visits(self, signature: Array, others: Array) -> Array:
        """(m,) likenesses of one visit to others."""
        both = np.vstack([signature, others], dtype=np.float32)
        placed = self._placed(both[:, 1:], farness(both[:, 0]))
        return np.asarray(placed[1:] @ placed[0])

    def to_visits(self, templates: Array, signatures: Array) -> Array:
        """(photos, visits) likenesses."""
        signatures = np.nan_to_num(signatures.astype(np.float32), posinf=0, neginf=0)
        far = farness(signatures[:, 0]).astype(np.float32)
        visits = self._placed(signatures[:, 1:], far)
        to_near, to_far = (self._photos(templates, share) @ visits.T for share in FILMED_SHARES)
        return np.asarray(to_near + far * (to_far - to_near))

    def _photos(self, templates: Array, filmed_share: float) -> Array:
        sharp, filmed = (templates[:, level, : self._columns].astype(np.float32) for level in (0, 1))
        return self._placed(sharp + filmed_share * (filmed - sharp), filmed_share)

    def _placed(self, rows: Array, far: Array | float) -> Array:
        whitened = self._calibration.whitened(rows, far, self._channels)
        return np.hstack([unit(whitened[:, c.slice]) * c.weight**0.5 for c in self._channels], dtype=np.float32)
