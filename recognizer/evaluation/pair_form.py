"""One split of the experiment of Bhatt et al., with their ensembles on pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cotransfer import CoTransfer, Pairs
from cotransfer.trusted import MOST_IMPOSTORS
from recognizer.faces import Array

TRACK_LEAD = 0.3  # margins by which a track's best match must beat its second best to label its frames

Tracks = list[tuple[int, Array]]  # the person's index in the gallery, and distances (views, shots, gallery, regions)
Learn = Callable[[CoTransfer, Array, Array, np.random.Generator], Array]


@dataclass
class Outcome:
    rank1: float  # percent
    right: list[bool] = field(default_factory=list)  # for each genuine pseudo-label


def among(tracks: Tracks, seen: Array, enrolled: Array, random: np.random.Generator) -> tuple[list[Array], Array]:
    """The shuffled tracks of the people `seen` against those `enrolled`, and (probes, gallery) true labels."""
    chosen = [(person, distances[:, :, enrolled]) for person, distances in tracks if person in seen]
    random.shuffle(chosen)
    genuine = np.array([enrolled == person for person, distances in chosen for _ in distances[0]])
    # A probe's mean distance to the gallery tells of its pose and blur, not of who it is.
    return [distances - distances.mean(axis=2, keepdims=True) for _, distances in chosen], genuine


def labelled(tracks: list[Array], genuine: Array, random: np.random.Generator) -> Pairs:
    genuine = genuine.ravel()
    rows = np.concatenate([np.flatnonzero(genuine), random.permutation(np.flatnonzero(~genuine))[:MOST_IMPOSTORS]])
    view1, view2 = np.concatenate(tracks, axis=1).reshape(2, len(genuine), -1)[:, rows]
    return Pairs.of(view1, view2, genuine[rows])


def outcomes(start: CoTransfer, tracks: list[Array], genuine: Array, random: np.random.Generator) -> dict[str, Outcome]:
    def rank1(scores: Array) -> float:
        return float(100 * genuine[range(len(genuine)), scores.argmax(axis=1)].mean())

    lpq, sift = start.view_scores(*np.concatenate(tracks, axis=1))
    result = {"LPQ": Outcome(rank1(lpq)), "SIFT": Outcome(rank1(sift)), "Fusion": Outcome(rank1(lpq + sift))}
    learners: dict[str, Learn] = {"Pairs": _algorithm_1, "Pairs, track labels": _track_labels}
    for name, learn in (learners | {"Pairs, true labels": _true_labels}).items():
        model, labels = CoTransfer.from_arrays(start.to_arrays()), []
        scores: list[Array] = []
        for track in tracks:  # each is scored before it is learnt from
            truth = np.empty(0) if name in learners else genuine[len(scores)]
            scores.extend(model.decision_function(*track))
            labels.append(learn(model, track, truth, random))
        given = np.concatenate(labels, axis=1) > 0
        result[name] = Outcome(rank1(np.array(scores)), (given & genuine)[given].tolist() if name in learners else [])
    return result


def _algorithm_1(model: CoTransfer, track: Array, *_: object) -> Array:
    """The paper's method, one probe at a time. Only a probe's best match may be called genuine."""
    labels = []
    for probe in track.swapaxes(0, 1):
        scores = model.view_scores(*probe)
        best = scores == scores.max(axis=1, keepdims=True)
        labels.append(model.learn_unlabelled(*probe, may_be_genuine=best.all(0), may_be_impostor=~best.any(0)))
    return np.stack(labels, axis=1)


def _track_labels(model: CoTransfer, track: Array, _: Array, random: np.random.Generator) -> Array:
    """Where both views clearly agree on a whole track, its name labels all its shots, the hard ones too."""
    scores = model.view_scores(*track.mean(axis=1))
    second, best = np.sort(scores.mean(axis=0))[-2:]
    if scores[0].argmax() != scores[1].argmax() or best - second < TRACK_LEAD:
        return np.zeros(track.shape[:3])
    return _teach(model, track, scores[0] == scores[0].max(), random, trust=False)


def _true_labels(model: CoTransfer, track: Array, truth: Array, random: np.random.Generator) -> Array:
    """What no pseudo-label can be expected to beat."""
    return _teach(model, track, truth, random, trust=True)


def _teach(model: CoTransfer, track: Array, genuine: Array, random: np.random.Generator, trust: bool) -> Array:
    for view1, view2 in track.swapaxes(0, 1):
        model.learn_labelled(Pairs.of(view1, view2, genuine)[random.permutation(len(genuine))], trust=trust)
    return np.broadcast_to(np.where(genuine, 1, -1), track.shape[:3])
