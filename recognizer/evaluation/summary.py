"""Evaluate splits and gather the figures in one dictionary, ready for JSON."""

from typing import Any, NamedTuple

import numpy as np

from recognizer.core.progress import Progress, silent
from recognizer.core.roc import equal_error_threshold, half_total_error
from recognizer.describer import Describer
from recognizer.enhancement.degradation import SIGMAS
from recognizer.errors import InputError
from recognizer.evaluation import product
from recognizer.evaluation.metrics import ranks, rate
from recognizer.evaluation.protocols import GROUPS, Split
from recognizer.evaluation.scoring import Scored, score
from recognizer.faces import Array
from recognizer.profiles import Profile

Summary = dict[str, Any]
FALSE_NAME_RATE = 0.01  # of strangers, at which the open-set rate is read
CMC_RANKS = 20
ROC_POINTS = np.geomspace(1e-4, 1, 41)  # false accept rates


class Product(NamedTuple):
    profile: Profile
    false_name_rate: float


def evaluate(
    splits: list[Split],
    method: Describer | Product,
    size: int | None = None,
    adapt: bool = True,
    progress: Progress = silent,
) -> Summary:
    """Score the splits that the data can fill, with probes no wider than `size` px. "rank1" pools them all.

    A describer stands for the paper's matcher on its rows.
    """
    usable, is_product = [split for split in splits if split.usable], isinstance(method, Product)
    if isinstance(method, Product):
        results = [product.score(split, size, adapt, progress, *method) for split in usable]
    else:
        results = [score(split, method, size, adapt, progress) for split in usable]
    if not results:
        raise InputError("too little data for this protocol: it needs two enrolled people and a probe of one of them")
    parts = {result.split.name: _summarise(result, is_product) for result in results}
    pooled = np.average([part["rank1"] for part in parts.values()], weights=[part["probes"] for part in parts.values()])
    channels = (method.profile.calibration if isinstance(method, Product) else method).channels
    weights = {channel.name: float(channel.weight) for channel in channels}
    summary = {"rank1": float(pooled), "size": size, "adapted": adapt, "weights": weights, "splits": parts}
    if {result.split.group for result in results} == set(GROUPS):
        summary["half_total_error"] = _verify(results)
    return summary


def _summarise(result: Scored, is_product: bool) -> Summary:
    same = result.truth[:, None] == result.enrolled
    known = same.any(1)
    people, scores, same = result.truth[known], result.scores[known], same[known]
    places = ranks(scores, same.argmax(1))
    genuine, impostor = scores[same], scores[~same].reshape(len(scores), -1)
    threshold = equal_error_threshold(genuine, impostor.ravel())
    # Without real strangers, each probe plays one against the gallery minus its own person.
    strangers = impostor.max(1) if known.all() else result.scores[~known].max(1)
    cut = np.quantile(strangers, 1 - FALSE_NAME_RATE, method="higher")
    rates = {
        "rank1": rate(places == 1, people),
        "vote": rate(result.votes[known] == people, people),
        "equal_error_rate": rate(((genuine < threshold) + (impostor >= threshold).mean(1)) / 2, people),
        "named": rate((places == 1) & (genuine > cut), people),
        "strangers_named": rate(strangers > cut, people if known.all() else result.truth[~known]),
    }
    if is_product:  # its votes are the names that it gave, by its own threshold
        rates["named"] = rates.pop("vote")
        rates["wrong"] = rate((result.votes != "") & (result.votes != result.truth), result.truth)
        del rates["strangers_named"]
    accepted = [float(np.mean(genuine >= level)) for level in np.quantile(impostor, 1 - ROC_POINTS)]
    return {
        "people": len(result.enrolled),
        "gallery": len(result.split.gallery),
        "probes": len(people),
        "strangers": int((~known).sum()),
        **{name: figure.value for name, figure in rates.items()},
        "intervals": {name: [figure.low, figure.high] for name, figure in rates.items()},
        "cmc": [float(np.mean(places <= rank + 1)) for rank in range(min(CMC_RANKS, len(result.enrolled)))],
        "roc": {"false_accepts": ROC_POINTS.tolist(), "true_accepts": accepted},
        "blur": {
            camera: {"sigma": fitted.sigma_, "sigmas": SIGMAS.tolist(), "divergences": fitted.divergences_.tolist()}
            for camera, fitted in result.degraders.items()
        },
    }


def _verify(results: list[Scored]) -> dict[str, float]:
    """Each group's half total error, at the threshold of equal error on the other group."""

    def trials(group: str) -> tuple[Array, Array]:
        own = [result for result in results if result.split.group == group]
        scores = np.concatenate([result.scores.ravel() for result in own])
        same = np.concatenate([(result.truth[:, None] == result.enrolled).ravel() for result in own])
        return scores[same], scores[~same]

    return {
        group: half_total_error(*trials(group), equal_error_threshold(*trials(other)))
        for group, other in zip(GROUPS, reversed(GROUPS), strict=True)
    }
