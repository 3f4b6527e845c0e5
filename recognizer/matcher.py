"""The base matcher: eigen-domain adaptation and nearest neighbour in each channel (Banerjee and Das, section IV-E).

Rows are RKHS coordinates already, so the linear form of the adaptation is the kernel form. Blocks are scaled to unit
length, where the nearest by equation 15 is the one with the largest cosine. The fused score is the cosines' mean
under the MFKL weights (equation 20).
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from recognizer.core.linalg import TINY, group_means, unit, whitener
from recognizer.core.subspaces import Turn
from recognizer.describer import Channel
from recognizer.faces import Array

SAMPLE = 512  # probe rows that `adapt` looks at
SAME_PERSON = (0.35, 0.55)  # fused cosines between which two probes go from different people to one
COUNTING_ROUNDS = 2  # a camera makes all its faces alike, so they are counted again once some of its mean is gone
HALF_SHIFT = 4  # people in a domain at which half of its mean is put down to the domain, not to them
HALF_TRUST = 80  # degrees of freedom at which a within-person scatter counts as much as no scatter
MOST_TRUST = 0.95  # the rest stays a sphere, so that directions never seen to vary are not amplified
TRACK_FREEDOM = 80  # the most that tracks count for: they show how a face varies in seconds, not from day to day
COMPONENTS = 32  # of the subspaces that are aligned
FEWEST_TO_TURN = 10  # people in each domain: the subspace of fewer is just those people
TURN = 0.3  # share of the way that the gallery is turned to the probes' subspace


class Scatter(NamedTuple):
    """How one person's rows vary: a sum of outer products per channel, and its degrees of freedom."""

    sums: list[Array]
    freedom: float


class Matcher:
    """`channels` must cover the columns of a row, in order."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self.channels = list(channels)
        self._turns: list[Turn] = []
        self.weights = np.array([channel.weight for channel in channels], np.float32)
        self._column_weights = self.weights.repeat([c.slice.stop - c.slice.start for c in channels])

    def fit(self, rows: Array, labels: Sequence[object] | Array) -> Self:
        """Enrol rows, (n, d), and forget any adaptation. `classes_` then names the columns of every score."""
        self.classes_, people = np.unique(np.asarray(labels), return_inverse=True)
        self._people, deviations = _summarise(rows, people)
        self._scatters = [self._scatter(deviations, len(rows) - len(self._people))]
        self._people_mean = self._people.mean(0)
        self.diversity_ = 0.0
        self._place(self._people_mean, self._scatters)
        return self

    def adapt(self, probe_rows: Array, tracks: Sequence[object] | Array | None = None) -> Self:
        """Fit to a camera from its unlabelled rows, replacing any earlier adaptation. A track is one person."""
        if len(probe_rows):
            chosen = np.linspace(0, len(probe_rows) - 1, min(len(probe_rows), SAMPLE), dtype=int)
            groups = np.unique(chosen if tracks is None else np.asarray(tracks)[chosen], return_inverse=True)[1]
            visits, deviations = _summarise(probe_rows[chosen], groups)
            self._adapt(visits, deviations, len(chosen) - len(visits))
        return self

    def transform(self, rows: Array) -> Array:
        """Probe rows in the adapted space: each block whitened and of unit length."""
        return self._whiten(rows - self._probe_centre)

    def templates(self, people: slice = slice(None)) -> Array:
        """The enrolled people, moved into the same space."""
        placed = self._whiten(self._people[people] - self._gallery_centre)
        for channel, turn in zip(self.channels, self._turns, strict=False):
            block = placed[:, channel.slice]
            block[:] = unit(block + TURN * self.probe_trust_ * turn.change(block))
        return placed

    def cosines(self, probes: Array, others: Array) -> Array:
        """(channels, n, m) between rows of the adapted space."""
        return np.array([probes[:, c.slice] @ others[:, c.slice].T for c in self.channels])

    def fused(self, probes: Array, others: Array) -> Array:
        """(n, m) in -1..1, between rows of the adapted space."""
        return np.asarray((probes * self._column_weights) @ others.T)

    def vote(self, cosines: Array) -> Array:
        """The paper's vote: each channel names its nearest person, with its weight. The fused score breaks ties."""
        nearest = cosines == cosines.max(2, keepdims=True)
        return np.asarray(np.tensordot(self.weights, nearest + 1e-3 * cosines, 1).argmax(1))

    def channel_scores(self, rows: Array) -> Array:
        """(channels, n, people) cosines."""
        return self.cosines(self.transform(rows), self.templates())

    def decision_function(self, rows: Array) -> Array:
        """(n, people) fused scores."""
        return self.fused(self.transform(rows), self.templates())

    def predict(self, rows: Array) -> Array:
        return np.asarray(self.classes_[self.vote(self.channel_scores(rows))])

    def _adapt(self, visits: Array, deviations: Array, freedom: int) -> None:
        centre = np.zeros_like(visits[0])
        for _ in range(COUNTING_ROUNDS):
            shares = self._shares(visits - centre)
            self.diversity_, mean = float(shares.sum()), np.average(visits, 0, shares)
            centre = _trust_in_mean(self.diversity_) * mean
        tracks = self._scatter(deviations, TRACK_FREEDOM * freedom / (freedom + TRACK_FREEDOM))
        self._place(mean, [*self._scatters, tracks])
        if min(self.diversity_, len(self._people)) >= FEWEST_TO_TURN:
            # Lemma 1, after whitening: before it, the probes' principal components are pose and light, not people.
            people, probes = self.templates(slice(None, None, 1 + len(self._people) // SAMPLE)), self.transform(visits)
            self._turns = [Turn.between(people[:, c.slice], probes[:, c.slice], COMPONENTS) for c in self.channels]

    def _shares(self, centred: Array) -> Array:
        visits = self._blockwise(centred)
        different, same = SAME_PERSON
        alike = np.clip((self.fused(visits, visits) - different) / (same - different), 0, 1)
        return np.asarray(1 / np.maximum(alike.sum(1), 1))

    def _place(self, probe_mean: Array, scatters: list[Scatter]) -> None:
        self.probe_trust_ = _trust_in_mean(self.diversity_)
        # Both sides start at the origin, so the gallery moves no further than the probes can follow.
        self._gallery_centre = min(_trust_in_mean(len(self._people)), self.probe_trust_) * self._people_mean
        self._probe_centre = self.probe_trust_ * probe_mean
        freedom = sum(scatter.freedom for scatter in scatters)
        self._whiteners = [
            whitener(
                np.sum([s.freedom * s.sums[index] / (np.trace(s.sums[index]) + TINY) for s in scatters], 0),
                MOST_TRUST * freedom / (freedom + HALF_TRUST),
            )
            for index in range(len(self.channels))
        ]
        self._turns = []

    def _scatter(self, deviations: Array, freedom: float) -> Scatter:
        return Scatter([deviations[:, c.slice].T @ deviations[:, c.slice] for c in self.channels], freedom)

    def _whiten(self, rows: Array) -> Array:
        rows = np.asarray(rows, np.float32)
        return np.hstack([unit(rows[:, c.slice] @ w) for c, w in zip(self.channels, self._whiteners, strict=True)])

    def _blockwise(self, rows: Array) -> Array:
        return np.hstack([unit(rows[:, c.slice]) for c in self.channels], dtype=np.float32)


def _summarise(rows: Array, groups: Array) -> tuple[Array, Array]:
    """Each group's mean, and the deviations from it in groups of several rows."""
    rows = np.asarray(rows, np.float32)
    means = group_means(rows, groups)
    varied = np.bincount(groups)[groups] > 1
    return means, rows[varied] - means[groups[varied]]


def _trust_in_mean(people: float) -> float:
    """The mean of one or two people is their identity, and subtracting it would erase them."""
    spare = max(people - 2, 0)
    return spare / (spare + HALF_SHIFT - 2)
