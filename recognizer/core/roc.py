"""Error rates of scores for genuine and impostor pairs."""

import numpy as np

from recognizer.faces import Array


def equal_error_threshold(genuine: Array, impostor: Array) -> float:
    """Midway between two neighbouring scores, so that it leaves a margin on other data."""
    from sklearn.metrics import roc_curve

    is_genuine = np.arange(len(genuine) + len(impostor)) < len(genuine)
    false, true, thresholds = roc_curve(is_genuine, np.r_[genuine, impostor], drop_intermediate=False)
    best = max(int(np.abs(false - (1 - true)).argmin()), 1)  # the first threshold is infinite
    return float(thresholds[best : best + 2].mean())


def half_total_error(genuine: Array, impostor: Array, threshold: float) -> float:
    return float(np.mean(genuine < threshold) + np.mean(impostor >= threshold)) / 2


def equal_error_rate(genuine: Array, impostor: Array) -> float:
    return half_total_error(genuine, impostor, equal_error_threshold(genuine, impostor))
