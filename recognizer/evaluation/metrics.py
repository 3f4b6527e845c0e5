"""Ranks, error rates and their intervals."""

from typing import NamedTuple

import numpy as np

from recognizer.faces import Array

RESAMPLES = 1000
Z = 1.96  # of a 95% interval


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
    drawn = np.random.default_rng(0).integers(len(trials), size=(RESAMPLES, len(trials)))
    low, high = np.quantile(successes[drawn].sum(1) / trials[drawn].sum(1), (0.025, 0.975))
    n, p = len(hits), float(np.mean(hits))
    centre, half = (
        (p + Z**2 / (2 * n)) / (1 + Z**2 / n),
        Z * (p * (1 - p) / n + Z**2 / (4 * n**2)) ** 0.5 / (1 + Z**2 / n),
    )
    return Rate(p, max(min(float(low), centre - half, p), 0), min(max(float(high), centre + half, p), 1))


def ranks(scores: Array, truth: Array) -> Array:
    """The rank, from 1, of column `truth[i]` in row i of `scores`. A tie counts against it."""
    return np.asarray((scores >= scores[np.arange(len(scores)), truth][:, None]).sum(1))


def roc(genuine: Array, impostor: Array) -> tuple[Array, Array, Array]:
    """Rising thresholds, and the false and true accept rates of `score >= threshold`."""
    thresholds = np.r_[np.unique(np.r_[genuine, impostor]), np.inf]
    false, true = (1 - np.searchsorted(np.sort(scores), thresholds) / len(scores) for scores in (impostor, genuine))
    return thresholds, np.asarray(false), np.asarray(true)


def equal_error_threshold(genuine: Array, impostor: Array) -> float:
    """Midway between two neighbouring scores, so that it leaves a margin on other data."""
    thresholds, false, true = roc(genuine, impostor)
    best = int(np.abs(false - (1 - true)).argmin())
    return float(thresholds[max(best - 1, 0) : best + 1].mean())


def half_total_error(genuine: Array, impostor: Array, threshold: float) -> float:
    return float(np.mean(genuine < threshold) + np.mean(impostor >= threshold)) / 2


def equal_error_rate(genuine: Array, impostor: Array) -> float:
    return half_total_error(genuine, impostor, equal_error_threshold(genuine, impostor))
