"""Fusing the channels' cosines (Banerjee and Das, equation 20), as z-scores against strangers."""

import numpy as np

from recognizer.faces import Array
from recognizer.priors.calibration import Calibration


class Weighing:
    def __init__(self, calibration: Calibration, far: bool, weights: Array | None = None) -> None:
        self._channels, covariance = calibration.channels, calibration.covariance[int(far)]
        self.weights = calibration.weights[int(far)] if weights is None else weights
        self.spread = float(self.weights @ covariance @ self.weights) ** 0.5
        self._columns = self.weights.repeat([c.slice.stop - c.slice.start for c in self._channels]).astype(np.float32)
        self.views = [view for view in calibration.views if self.weights[view].any()]
        self.shares = np.array([self.weights[view].sum() for view in self.views])
        spreads = [self.weights[view] @ covariance[np.ix_(view, view)] @ self.weights[view] for view in self.views]
        self.view_spreads = np.sqrt(spreads) / self.shares

    def z_scores(self, probes: Array, others: Array) -> Array:
        """(..., m), for rows (..., d) and (m, d) whose blocks have unit length."""
        return np.asarray((probes * (self._columns / self.spread)) @ others.T)

    def split(self, rows: Array) -> list[Array]:
        """Each view's part of such rows, at unit length."""
        parts = (slice(self._channels[view[0]].slice.start, self._channels[view[-1]].slice.stop) for view in self.views)
        return [
            rows[..., part] * np.sqrt(self._columns[part] / share, dtype="f4")
            for part, share in zip(parts, self.shares, strict=True)
        ]

    def fused(self, cosines: list[Array]) -> Array:
        """The z-scores that each view's cosines give together."""
        return np.asarray(np.tensordot(self.shares, cosines, 1) / self.spread)
