"""Ranks, and shares with their intervals."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from recognizer.faces import Array

RESAMPLES = 1000


class Rate(NamedTuple):
    value: float
    low: float
    high: float


def rate(hits: Array, people: Array) -> Rate:
    """The share of true `hits`, with a 95% interval.

    One person's frames fail together, so people are resampled, not frames. Resampling gives no width when nothing
    fails, so the interval also covers Wilson's.
    """
    groups = np.unique(people, return_inverse=True)[1]
    successes, trials = np.bincount(groups, hits), np.bincount(groups)
    wilson = stats.binomtest(round(successes.sum()), len(hits)).proportion_ci(method="wilson")
    resampled = wilson
    if len(trials) > 1:
        resampled = stats.bootstrap(
            (successes, trials),
            lambda some, all_, axis: some.sum(axis) / all_.sum(axis),
            paired=True,
            n_resamples=RESAMPLES,
            method="percentile",
            rng=0,
        ).confidence_interval
    share = float(np.mean(hits))
    return Rate(share, float(min(resampled.low, wilson.low, share)), float(max(resampled.high, wilson.high, share)))


def ranks(scores: Array, truth: Array) -> Array:
    """The rank, from 1, of column `truth[i]` in row i of `scores`. A tie counts against it."""
    return np.asarray((scores >= scores[np.arange(len(scores)), truth][:, None]).sum(1))
