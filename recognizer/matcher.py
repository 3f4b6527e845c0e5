"""The base matcher: eigen-domain adaptation and nearest neighbour in each channel (Banerjee and Das, section IV-E).

Rows are RKHS coordinates already, so the linear form of the adaptation is the kernel form. Blocks are scaled to unit
length, where the nearest by equation 15 is the one with the largest cosine. The fused score is the cosines' mean
under the MFKL weights (equation 20).
"""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from recognizer.core.linalg import TINY, group_means, unit, whitener
from recognizer.describer import Channel
from recognizer.faces import Array
from recognizer.kda import EDA

SAMPLE = 512  # probe rows that `adapt` looks at
SAME_PERSON = (0.35, 0.55)  # fused cosines between which two probes go from different people to one
COUNTING_ROUNDS = 2  # a camera makes all its faces alike, so they are counted again once some of its mean is gone
HALF_SHIFT = 4  # people in a domain at which half of its mean is put down to the domain, not to them
HALF_TRUST = 80  # degrees of freedom at which a within-person scatter counts as much as no scatter
MOST_TRUST = 0.95  # the rest stays a sphere, so that directions never seen to vary are not amplified
PRIOR_FREEDOM = 90  # what the expected scatter counts for
TRACK_FREEDOM = 80  # the most that tracks count for: they show how a face varies in seconds, not from day to day
COMPONENTS = 32  # of the subspaces that are aligned
FEWEST_TO_TURN = 10  # people in each domain: the subspace of fewer is just those people
TURN = 0.3  # share of the way that the gallery is turned to the probes' subspace


class Scatter(NamedTuple):
    """How one person's rows vary: a sum of outer products per channel, and its degrees of freedom."""

    sums: list[Array]
    freedom: float


class Expected(NamedTuple):
    """What rows are like before any have been seen. The means and the whitening are shrunk towards it."""

    gallery_mean: Array
    probe_mean: Array
    within: list[Array]  # a scatter matrix per channel


class Matcher:
    """`channels` must cover the columns of a row, in order."""

    def __init__(self, channels: Sequence[Channel], expected: Expected | None = None, turn: float = TURN) -> None:
        self.channels, self._expected, self._turn = list(channels), expected, turn
        self._turns: list[EDA] = []
        self.weights = np.array([channel.weight for channel in channels], np.float32)
        self._column_weights = self.weights.repeat([c.slice.stop - c.slice.start for c in channels])

    def fit(self, rows: Array, labels: Sequence[object] | Array) -> Self:
        """Enrol rows, (n, d), and forget any adaptation. `classes_` then names the columns of every score."""
        self.classes_, people = np.unique(np.asarray(labels), return_inverse=True)
        self._people, deviations = _summarise(rows, people)
        self._scatters = [self._scatter(deviations, len(rows) - len(self._people))]
        self._people_mean = self._people.mean(0)
        if self._expected:
            self._scatters.append(Scatter(self._expected.within, PRIOR_FREEDOM))
        self.diversity_ = 0.0
        self._place(self._people_mean, self._scatters)
        self._rough = self._blockwise(self._people - self._gallery_centre) * self._column_weights
        return self

    def adapt(self, probe_rows: Array, tracks: Sequence[object] | Array | None = None) -> Self:
        """Fit to a camera from its unlabelled rows, replacing any earlier adaptation. A track is one person."""
        if len(probe_rows):
            chosen = np.linspace(0, len(probe_rows) - 1, min(len(probe_rows), SAMPLE), dtype=int)
            groups = np.unique(chosen if tracks is None else np.asarray(tracks)[chosen], return_inverse=True)[1]
            visits, deviations = _summarise(probe_rows[chosen], groups)
            self._adapt(visits, deviations, len(chosen) - len(visits))
        return self

    def adapted(self, visits: Array, deviations: Array) -> Self:
        """A copy, sharing the gallery, that is fitted to tracks' means and to shots' deviations from those."""
        other = copy.copy(self)
        other._adapt(visits, deviations, len(deviations))
        return other

    def transform(self, rows: Array) -> Array:
        """Probe rows in the adapted space: each block whitened and of unit length."""
        return self._whiten(rows - self._probe_centre)

    def transform_gallery(self, rows: Array) -> Array:
        """Rows of enrolled photos, moved into the same space."""
        placed = self._whiten(rows - self._gallery_centre)
        for channel, eda in zip(self.channels, self._turns, strict=False):
            block = placed[:, channel.slice]
            move = (block - eda.source_mean_) @ eda.source_axes_ @ (eda.turned_axes_ - eda.source_axes_).T
            block[:] = unit(block + self._turn * self.probe_trust_ * move)
        return placed

    def templates(self, people: Array | slice = slice(None)) -> Array:
        return self.transform_gallery(self._people[people])

    def shortlist(self, row: Array, count: int) -> Array:
        """Indices of people who may be near a probe, found without moving the whole gallery into the space."""
        if len(self._people) <= count:
            return np.arange(len(self._people))
        probe = self.transform(row[None])[0]
        back = np.concatenate([unit(w @ probe[c.slice]) for c, w in zip(self.channels, self._whiteners, strict=True)])
        return np.sort(np.argpartition(-(self._rough @ back), count)[:count])

    def shares(self, visits: Array) -> Array:
        """One over the number of these probe rows that look like each of them, so that a regular counts once."""
        return self._shares(visits - self._probe_centre)

    def cosines(self, probes: Array, others: Array) -> Array:
        """(channels, n, m) between rows of the adapted space."""
        return np.array([probes[:, c.slice] @ others[:, c.slice].T for c in self.channels])

    def fused(self, probes: Array, others: Array) -> Array:
        """(n, m) in -1..1, between rows of the adapted space."""
        return np.asarray((probes * self._column_weights) @ others.T)

    def pooled(self, probes: Array, weights: Array) -> Array:
        """(1, d): a weighted mean within the adapted space."""
        return self._blockwise(weights[None] @ probes)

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
        origin = centre = self._expected.probe_mean if self._expected else np.zeros_like(visits[0])
        for _ in range(COUNTING_ROUNDS):
            shares = self._shares(visits - centre)
            self.diversity_, mean = float(shares.sum()), np.average(visits, 0, shares)
            centre = origin + _trust_in_mean(self.diversity_) * (mean - origin)
        tracks = self._scatter(deviations, TRACK_FREEDOM * freedom / (freedom + TRACK_FREEDOM))
        self._place(mean, [*self._scatters, tracks])
        if self._turn and min(self.diversity_, len(self._people)) >= FEWEST_TO_TURN:
            # Lemma 1, after whitening: before it, the probes' principal components are pose and light, not people.
            people, probes = self.templates(slice(None, None, 1 + len(self._people) // SAMPLE)), self.transform(visits)
            self._turns = [EDA(COMPONENTS).fit(people[:, c.slice], probes[:, c.slice]) for c in self.channels]

    def _shares(self, centred: Array) -> Array:
        visits = self._blockwise(centred)
        different, same = SAME_PERSON
        alike = np.clip((self.fused(visits, visits) - different) / (same - different), 0, 1)
        return np.asarray(1 / np.maximum(alike.sum(1), 1))

    def _place(self, probe_mean: Array, scatters: list[Scatter]) -> None:
        self.probe_trust_, self.gallery_trust_ = _trust_in_mean(self.diversity_), _trust_in_mean(len(self._people))
        if self._expected:
            gallery_from, probes_from = self._expected.gallery_mean, self._expected.probe_mean
        else:  # both sides start at the origin, so move neither further than the other can follow
            gallery_from = probes_from = np.zeros_like(probe_mean)
            self.gallery_trust_ = min(self.gallery_trust_, self.probe_trust_)
        self._gallery_centre = gallery_from + self.gallery_trust_ * (self._people_mean - gallery_from)
        self._probe_centre = probes_from + self.probe_trust_ * (probe_mean - probes_from)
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
