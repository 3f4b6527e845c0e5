"""The base matcher: eigen-domain adaptation and nearest neighbour in each channel (Banerjee and Das, section IV-E).

Rows are RKHS coordinates already, so the linear form of the adaptation is the kernel form. Blocks are scaled to unit
length, where the nearest by equation 15 is the one with the largest cosine. The fused score is the cosines' mean
under the MFKL weights (equation 20).
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from recognizer.describer import Channel
from recognizer.faces import Array
from recognizer.kda import EDA
from recognizer.linalg import group_means, unit, whitener

SAMPLE = 512  # probe rows that `adapt` looks at
SAME_PERSON = (0.35, 0.55)  # fused cosines between which two probes go from different people to one
HALF_SHIFT = 5  # people in a domain at which half of its mean is put down to the domain, not to them
HALF_TRUST = 80  # degrees of freedom at which a within-person scatter counts as much as no scatter
MOST_TRUST = 0.95  # the rest stays a sphere, so that directions never seen to vary are not amplified
COMPONENTS = 32  # of the subspaces that are aligned
FEWEST_TO_TURN = 10  # people in each domain: the subspace of fewer is just those people
TURN = 0.3  # share of the way that the gallery is turned to the probes' subspace


class Scatter(NamedTuple):
    """How one person's rows vary: a sum of outer products per channel, and its degrees of freedom."""

    sums: list[Array]
    freedom: int


class Matcher:
    """`channels` must cover the columns of a row, in order."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self.channels = list(channels)
        self.weights = np.array([channel.weight for channel in channels], np.float32)

    def fit(self, rows: Array, labels: Sequence[object] | Array) -> Self:
        """Enrol rows, (n, d), and forget any adaptation. `classes_` then names the columns of every score."""
        self.classes_, people = np.unique(np.asarray(labels), return_inverse=True)
        self._people, self._within = self._summarise(rows, people)
        self._place(self._people, np.zeros(rows.shape[1], np.float32), self._within)
        self.diversity_ = 0.0
        return self

    def adapt(self, probe_rows: Array, tracks: Sequence[object] | Array | None = None) -> Self:
        """Fit to a camera from its unlabelled rows, replacing any earlier adaptation. A track is one person."""
        if not len(probe_rows):
            return self
        chosen = np.linspace(0, len(probe_rows) - 1, min(len(probe_rows), SAMPLE), dtype=int)
        groups = np.unique(chosen if tracks is None else np.asarray(tracks)[chosen], return_inverse=True)[1]
        visits, within = self._summarise(probe_rows[chosen], groups)
        shares = self._shares(visits)
        self.diversity_ = float(shares.sum())
        trust = _trust_in_mean(self.diversity_)
        gallery = self._people - min(trust, _trust_in_mean(len(self._people))) * self._people.mean(0)
        sums = [ours + theirs for ours, theirs in zip(self._within.sums, within.sums, strict=True)]
        centre = trust * np.average(visits, 0, shares)
        self._place(gallery, centre, Scatter(sums, self._within.freedom + within.freedom))
        if min(self.diversity_, len(gallery)) >= FEWEST_TO_TURN:
            self._turn(self.transform(visits), TURN * trust)
        return self

    def transform(self, rows: Array) -> Array:
        """Probe rows in the adapted space, where `templates_` lie: each block whitened and of unit length."""
        return self._whiten(rows - self._centre)

    def channel_scores(self, rows: Array) -> Array:
        """(channels, n, people) cosines."""
        probes = self.transform(rows)
        return np.array([probes[:, c.slice] @ self.templates_[:, c.slice].T for c in self.channels])

    def decision_function(self, rows: Array) -> Array:
        """(n, people) fused scores in -1..1."""
        return np.asarray(self._weighted(self.transform(rows)) @ self.templates_.T)

    def predict(self, rows: Array) -> Array:
        """The paper's vote: each channel names its nearest person, with its weight. The fused score breaks ties."""
        scores = self.channel_scores(rows)
        votes = np.tensordot(self.weights, (scores == scores.max(2, keepdims=True)) + 1e-3 * scores, 1)
        return np.asarray(self.classes_[votes.argmax(1)])

    def _summarise(self, rows: Array, groups: Array) -> tuple[Array, Scatter]:
        rows = np.asarray(rows, np.float32)
        means = group_means(rows, groups)
        varied = np.bincount(groups)[groups] > 1
        deviations = rows[varied] - means[groups[varied]]
        sums = [deviations[:, c.slice].T @ deviations[:, c.slice] for c in self.channels]
        return means, Scatter(sums, len(rows) - len(means))

    def _shares(self, visits: Array) -> Array:
        """One over the number of visits that look like each visit, so that a regular counts once."""
        blocks = np.hstack([unit(visits[:, c.slice]) for c in self.channels])
        different, same = SAME_PERSON
        alike = np.clip((self._weighted(blocks) @ blocks.T - different) / (same - different), 0, 1)
        return np.asarray(1 / np.maximum(alike.sum(1), 1))

    def _turn(self, visits: Array, share: float) -> None:
        """Lemma 1, after whitening: before it, the probes' principal components are pose and light, not people."""
        for channel in self.channels:
            people = self.templates_[:, channel.slice]
            eda = EDA(COMPONENTS).fit(people[:: 1 + len(people) // SAMPLE], visits[:, channel.slice])
            move = (people - eda.source_mean_) @ eda.source_axes_ @ (eda.turned_axes_ - eda.source_axes_).T
            people[:] = unit(people + share * move)

    def _place(self, gallery: Array, centre: Array, within: Scatter) -> None:
        trust = MOST_TRUST * within.freedom / (within.freedom + HALF_TRUST)
        self._whiteners = [whitener(scatter, trust) for scatter in within.sums]
        self._centre = centre
        self.templates_ = self._whiten(gallery)

    def _whiten(self, rows: Array) -> Array:
        blocks = (unit(rows[:, c.slice] @ w) for c, w in zip(self.channels, self._whiteners, strict=True))
        return np.hstack(list(blocks), dtype=np.float32)

    def _weighted(self, rows: Array) -> Array:
        return np.asarray(rows * self.weights.repeat([c.slice.stop - c.slice.start for c in self.channels]))


def _trust_in_mean(people: float) -> float:
    """The mean of one or two people is their identity, and subtracting it would erase them."""
    spare = max(people - 2, 0)
    return spare / (spare + HALF_SHIFT - 2)
