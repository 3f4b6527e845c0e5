"""Fit the calibrator by maximum likelihood, and find the bar at which each share of visits gets a wrong name."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from recognizer.faces import Array
from recognizer.priors.calibration import Calibration
from recognizer.priors.calibrator import chances
from recognizer.training.cameras import Trial, trials
from recognizer.training.footage import Footage

START = {"calibrator": np.array([-8.0, 3, 0, 1, *[0] * 9]), "bar": np.array([[-2.0, -1.0]] * 2)}
CAMERAS = (100, 150, 500)  # in each round. The labels depend on the calibrator, so it is fitted more than once.
RELATIVES = 0.1  # of strangers. Real sites have look-alikes far more often than a random set of photos does.
BAR_CAMERAS = 300
CANDIDATES = 6  # the likeliest of each visit
SHARES = np.geomspace(0.002, 0.05, 8)  # of visits


def fit_calibrator(calibration: Calibration, footage: Footage) -> Calibration:
    random = np.random.default_rng(0)
    calibration = Calibration(calibration.arrays | START)
    for count in CAMERAS:
        visits = [each for _ in range(count) for each in trials(calibration, footage, random, RELATIVES)]
        weights = _likeliest_weights(visits, calibration.calibrator.weights)
        calibration = Calibration(calibration.arrays | {"calibrator": weights})
    return fit_bar(calibration, footage)


def fit_bar(calibration: Calibration, footage: Footage) -> Calibration:
    """Near faces must keep the rate even among relatives, which costs a network few names. Far faces could not."""
    near_relatives = RELATIVES if calibration.channels[0].is_network else RELATIVES / 3
    random, weights, lines = np.random.default_rng(1), calibration.calibrator.weights, []
    for far, relatives in ((False, near_relatives), (True, 0)):
        visits = [each for _ in range(BAR_CAMERAS) for each in trials(calibration, footage, random, relatives)]
        answers = [(chances(each.features @ weights), each.truth) for each in visits if each.is_far == far]
        wrong = [0 if truth[chance.argmax()] else chance.max() for chance, truth in answers]
        lines.append(np.polyfit(np.log(SHARES), logit(np.quantile(wrong, 1 - SHARES)), 1)[::-1])
    return Calibration(calibration.arrays | {"bar": np.array(lines)})


def _likeliest_weights(visits: Sequence[Trial], start: Array) -> Array:
    features, truth = np.zeros((len(visits), CANDIDATES, len(start))), np.zeros((len(visits), CANDIDATES))
    absent = np.full(truth.shape, -np.inf)
    for number, visit in enumerate(visits):
        top = np.argsort(-visit.features @ start)[:CANDIDATES]
        features[number, : len(top)], truth[number, : len(top)], absent[number, : len(top)] = (
            visit.features[top],
            visit.truth[top],
            0,
        )

    def loss(weights: Array) -> tuple[float, Array]:
        log_odds = features @ weights
        total = np.logaddexp.reduce(log_odds + absent, axis=1, initial=0).sum() - (truth * log_odds).sum()
        return total / len(visits), np.einsum("vc,vcf->f", chances(log_odds + absent) - truth, features) / len(visits)

    return np.asarray(minimize(loss, start, jac=True).x)
