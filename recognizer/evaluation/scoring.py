"""Run a split through degradation, the describer and the matcher, one probe camera at a time.

The probes' labels play no part: adaptation is not even told which frames belong to one track.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from recognizer.alignment import TEMPLATE
from recognizer.core.linalg import group_means
from recognizer.core.progress import Progress, reported, silent
from recognizer.datasets.labelled import LabelledFace
from recognizer.describer import BATCH, Describer
from recognizer.enhancement.degradation import SAMPLE, Degrader, degrade
from recognizer.evaluation.protocols import Split, grouped
from recognizer.faces import Array
from recognizer.matcher import Matcher


@dataclass(frozen=True)
class Scored:
    split: Split
    enrolled: Array  # (people,) names
    truth: Array  # (probes,) names
    scores: Array  # (probes, people)
    votes: Array  # (probes,) names
    degraders: dict[str, Degrader]  # by camera


def shrunk(shot: LabelledFace, size: int | None) -> LabelledFace:
    """A probe whose face is no more than `size` px wide."""
    if size is None or shot.width <= size:
        return shot
    crop = degrade(shot.crop(), size)
    return replace(shot, image=crop[..., 0].copy() if shot.image.ndim == 2 else crop, landmarks=TEMPLATE, width=size)


def fit_degrader(gallery: list[LabelledFace], probes: list[LabelledFace]) -> Degrader:
    sharp, seen = ([shot.crop() for shot in shots[:: 1 + len(shots) // SAMPLE]] for shots in (gallery, probes))
    return Degrader(float(np.median([shot.width for shot in probes]))).fit(sharp, seen)


def describe(
    describer: Describer,
    shots: list[LabelledFace],
    degrader: Degrader | None = None,
    progress: Progress = silent,
    task: str = "",
) -> Array:
    rows = []
    for start in reported(range(0, len(shots), BATCH), task, progress):
        batch = shots[start : start + BATCH]
        crops, widths = np.array([shot.crop() for shot in batch]), np.array([shot.width for shot in batch])
        if degrader:
            crops, widths = degrader.transform(crops), np.minimum(widths, degrader.width)
        rows.append(describer.describe(crops, widths))
    return np.vstack(rows)


def score(split: Split, describer: Describer, size: int | None, adapt: bool, progress: Progress = silent) -> Scored:
    truth, scores, votes, degraders = [], [], [], {}
    for camera, shots in grouped(split.probes, lambda shot: shot.camera).items():
        probes, task = [shrunk(shot, size) for shot in shots], f"{split.name} {camera}".strip()
        degraders[camera] = fit_degrader(split.gallery, probes)
        gallery = describe(describer, split.gallery, degraders[camera], progress, f"{task}: gallery")
        rows = describe(describer, probes, None, progress, f"{task}: probes")
        matcher = Matcher(describer.channels).fit(gallery, [shot.person for shot in split.gallery])
        if adapt:
            matcher.adapt(rows)
        people = np.array([shot.person for shot in probes])
        if split.by_visit:
            people, visits = np.unique(people, return_inverse=True)
            rows = group_means(rows, visits)
        truth.append(people)
        scores.append(_in_batches(matcher.decision_function, rows))
        votes.append(_in_batches(matcher.predict, rows))
    return Scored(split, matcher.classes_, np.concatenate(truth), np.vstack(scores), np.concatenate(votes), degraders)


def _in_batches(function: Callable[[Array], Array], rows: Array) -> Array:
    return np.concatenate([function(rows[start : start + BATCH]) for start in range(0, len(rows), BATCH)])
