"""One split of the experiment of Bhatt et al., with an ensemble for each person, as cameras have."""

import numpy as np

from cotransfer.per_class import ClassEnsembles
from recognizer.core.linalg import principal_axes, residuals, unit
from recognizer.evaluation.pair_form import Outcome
from recognizer.faces import Array

LEAD = 0.02  # cosine by which a track's best match must beat its second best, on the gallery alone, to be labelled
MARGIN = 0.2  # cosine at which a probe is as likely a person as not
AXES = 100  # of the scatter within people
BATCH = 5  # tracks between two fits

Views = list[Array]  # (faces, regions, bins) histograms in each view


class Space:
    """One view's rows, with the ways in which the training people's faces vary damped, as a calibration does."""

    def __init__(self, histograms: Array, people: Array) -> None:
        rows = _rooted(histograms)
        deviations, self.usual = residuals(rows, people), rows.mean(0)
        self._axes = principal_axes(deviations, AXES)
        variances = (deviations @ self._axes).var(0)
        self._damping = 1 - np.sqrt(variances[-1] / variances)

    def placed(self, rows: Array) -> Array:
        return unit(rows - (rows @ self._axes * self._damping) @ self._axes.T)


def outcomes(gallery: Views, tracks: list[tuple[int, Views]], spaces: list[Space]) -> dict[str, Outcome]:
    """Each track's person is a place in the gallery."""
    rooted, people = [_rooted(view) for view in gallery], np.arange(len(gallery[0]))
    sources = [space.placed(rows - rows.mean(0)) for rows, space in zip(rooted, spaces, strict=True)]
    examples: list[list[Array]] = [[] for _ in gallery]
    labels: list[int] = []
    fixed, learnt, right = [], [], []
    for start in range(0, len(tracks), BATCH):
        ensembles = [
            ClassEnsembles(own[np.unique(labels)], np.array(rows), np.array(labels), MARGIN)
            for own, rows in zip(sources, examples, strict=True)
            if labels
        ]
        for person, views in tracks[start : start + BATCH]:  # each is scored before it is learnt from
            shots = [space.placed(_rooted(view) - space.usual) for view, space in zip(views, spaces, strict=True)]
            given = [rows @ own.T for rows, own in zip(shots, sources, strict=True)]
            taught = [
                e.decision_function(rows, people, s) for e, rows, s in zip(ensembles, shots, sources, strict=False)
            ]
            fixed += list(np.sum(given, 0).argmax(1) == person)
            learnt += list(np.sum(taught or given, 0).argmax(1) == person)
            if (label := _label(np.mean(given, 1))) is not None:
                labels.append(label)
                right.append(label == person)
                for kept, rows in zip(examples, shots, strict=True):
                    kept.append(unit(rows.mean(0)))
    return {
        "Per person, before learning": Outcome(100 * float(np.mean(fixed))),
        "Per person": Outcome(100 * float(np.mean(learnt)), right),
    }


def _label(scores: Array) -> int | None:
    """From a track's (views, people) scores, if the views clearly agree."""
    second, best = np.sort(scores.mean(0))[-2:]
    return int(scores[0].argmax()) if len(set(scores.argmax(1))) == 1 and best - second >= LEAD else None


def _rooted(histograms: Array) -> Array:
    """Rows whose cosine is the Hellinger kernel, a close kin of the chi-square distance."""
    return unit(np.sqrt(histograms, dtype=np.float32)).reshape(len(histograms), -1)
