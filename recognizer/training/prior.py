"""Fit a prior on labelled faces (Banerjee and Das, section IV-D). The same faces always give the same prior.

Equation 21 is binary, so MFKL classifies *pairs* as one person or two, from each channel's similarity. Its weights
then hold for people it never saw. Each pair is two different photos, one of them shown as a small face, and is
scored by channels that were fitted on other people. A share of the people is kept from MFKL, for validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recognizer.alignment import FACE_WIDTH, TEMPLATE
from recognizer.core.linalg import unit
from recognizer.core.progress import Progress, reported, silent
from recognizer.core.roc import equal_error_rate
from recognizer.describer import EMBEDDING, Encoder, Prior
from recognizer.enhancement.hallucination import Hallucinator
from recognizer.enhancement.restoration import restore, tight_crop
from recognizer.enhancement.simulation import as_filmed
from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.features import FEATURES
from recognizer.features.embedding import BUILT_IN, Embedding
from recognizer.kernels import KERNELS, KernelMap, Landmarks, kernels_for
from recognizer.mfkl import Blocks, select
from recognizer.models import ModelStore

FEWEST_PEOPLE = 16  # with two photos each: two halves, of which a quarter each must make impostor pairs
MOST_PHOTOS = 1000  # bounds time and memory
SMALL = (16, 26)  # px: the faces on which the weights are fitted
COPIES = (SMALL, SMALL, SMALL, (26, 40), (40, FACE_WIDTH))  # ranges of face width in which each photo is shown
PAIRS = 1500  # of each class, from each half of the people
VALIDATION_EVERY = 4  # one person in this many
MOST_CHANNELS = {"classic": 5, "neural": 4}  # bounds the time for a face and the size of the prior

Key = tuple[str, str]  # feature, kernel


@dataclass(frozen=True)
class Samples:
    faces: Array  # (n, 48, 48), restored
    embeddings: Array  # (n, 128), or (n, 0) in the classic profile
    people: Array  # (n,) numbers
    photos: Array  # (n,) numbers: copies of one photo share theirs
    widths: Array  # (n,) px

    def __getitem__(self, chosen: Array) -> Samples:
        return Samples(*(values[chosen] for values in vars(self).values()))


def train(crops: Array, labels: Array, profile: str, models: ModelStore, progress: Progress = silent) -> Prior:
    """Fit a profile's prior on aligned crops, (n, 112, 112, 3), and the names of their people, (n,)."""
    samples, hallucinator = make_samples(
        crops, labels, Embedding(BUILT_IN[EMBEDDING], models) if profile == "neural" else None, progress
    )
    fitting, validation = _score_pairs(samples, progress)
    weights = weigh(*fitting, MOST_CHANNELS[profile])
    if profile == "neural":  # the embedding comes first, and marks a neural prior even without weight
        weights = {(EMBEDDING, "linear"): 0.0} | weights
    encoders = {}
    for feature, kernel in reported([key for key in weights if key[0] != EMBEDDING], "Fitting the prior", progress):
        encoders[_name((feature, kernel))] = fit_encoders(samples, feature, [kernel])[0]
    named = {_name(key): weight for key, weight in weights.items()}
    return Prior(named, encoders, hallucinator, _validate(*validation, weights))


def make_samples(
    crops: Array, labels: Array, embedding: Embedding | None, progress: Progress = silent
) -> tuple[Samples, Hallucinator]:
    """Each usable photo as it is and in degraded copies, and the hallucinator that restored them."""
    random = np.random.default_rng(0)
    photos, people = _choose(labels, random)
    hallucinator = Hallucinator().fit(tight_crop(crops[photos]))
    faces, embeddings, widths = [], [], []
    for photo in reported(photos.tolist(), "Degrading photos", progress):
        sizes = [random.uniform(*limits) for limits in COPIES]
        copies = [crops[photo], *(as_filmed(crops[photo], TEMPLATE, w, random) for w in sizes)]
        widths.append([FACE_WIDTH, *sizes])
        faces.append(restore(copies, widths[-1], hallucinator))
        embeddings.append(embedding.transform(copies) if embedding else np.empty((len(copies), 0)))
    each = 1 + len(COPIES)
    samples = Samples(
        np.vstack(faces), np.vstack(embeddings), people.repeat(each), photos.repeat(each), np.ravel(widths)
    )
    return samples, hallucinator


def _choose(labels: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The photos to train on and their people, who are numbered in random order."""
    names, counts = np.unique(labels, return_counts=True)
    usable = random.permutation(names[counts > 1])[: MOST_PHOTOS // 2]
    if len(usable) < FEWEST_PEOPLE:
        raise InputError(f"training needs {FEWEST_PEOPLE} people with two or more photos each, and found {len(usable)}")
    chosen = [random.permutation(np.flatnonzero(labels == name))[: MOST_PHOTOS // len(usable)] for name in usable]
    return np.concatenate(chosen), np.arange(len(usable)).repeat([len(photos) for photos in chosen])


def fit_encoders(samples: Samples, name: str, kernels: Sequence[str] = ()) -> list[Encoder]:
    """A feature under each of `kernels`, by default all that are defined on it."""
    feature = FEATURES[name]().fit(samples.faces, samples.people)
    rows = feature.symmetric(samples.faces)
    landmarks = Landmarks().fit(rows)
    points = landmarks.points()
    exact = points.astype(float)  # the inverse of their Gram matrix would magnify float32 rounding
    return [
        Encoder(
            feature, k, landmarks, KernelMap().fit(KERNELS[k](rows, points), KERNELS[k](exact, exact), samples.people)
        )
        for k in kernels or kernels_for(rows)
    ]


def _score_pairs(samples: Samples, progress: Progress) -> list[tuple[Blocks, Array]]:
    """Pairs for fitting and pairs for validation: each channel's similarities, and which pairs are genuine."""
    random = np.random.default_rng(1)
    similarities: dict[Key, list[Array]] = {}
    genuine, set_aside = [], []
    for half in (0, 1):
        seen, unseen = samples[samples.people % 2 == half], samples[samples.people % 2 != half]
        aside = unseen.people // 2 % VALIDATION_EVERY == 0
        first, second = np.hstack([_pairs(unseen, among, random) for among in (~aside, aside)])
        genuine.append(unseen.people[first] == unseen.people[second])
        set_aside.append(aside[first])
        blocks = (
            {(EMBEDDING, "linear"): unit(unseen.embeddings - seen.embeddings.mean(0))} if seen.embeddings.size else {}
        )
        for name in reported(list(FEATURES), f"Comparing kernels, half {half + 1} of 2", progress):
            blocks |= {(name, e.kernel): e.transform(unseen.faces) for e in fit_encoders(seen, name)}
        for key, rows in blocks.items():
            similarities.setdefault(key, []).append((rows[first] * rows[second]).sum(1, keepdims=True))
    aside, y = np.concatenate(set_aside), np.concatenate(genuine)
    return [({key: np.vstack(parts)[part] for key, parts in similarities.items()}, y[part]) for part in (~aside, aside)]


def _pairs(samples: Samples, among: Array, random: np.random.Generator) -> Array:
    """(2, n) indices: equally many genuine and impostor pairs of different photos, the second one small."""
    possible = among[:, None] & (among & (samples.widths <= SMALL[1])) & (samples.photos[:, None] != samples.photos)
    same = samples.people[:, None] == samples.people
    genuine, impostor = np.flatnonzero(possible & same), np.flatnonzero(possible & ~same)
    count = min(PAIRS, len(genuine), len(impostor))
    chosen = np.concatenate([random.choice(pairs, count, replace=False) for pairs in (genuine, impostor)])
    return np.array(np.divmod(chosen, len(among)))


def weigh(similarities: Blocks, genuine: Array, most: int) -> dict[Key, float]:
    """Each kept channel's share of the fused similarity."""
    while True:
        selection = select(similarities, genuine)
        slopes = {key: float(normal[0]) for key, normal in selection.normals.items()}
        if (len(slopes) <= most and min(slopes.values()) > 0) or len(slopes) == 1:
            break
        # Too many channels, or one that counts against a match, which only fits a quirk of these photos.
        weakest = min(slopes, key=lambda key: np.sign(slopes[key]) * selection.weights[key])
        similarities = {key: similarities[key] for key in slopes if key != weakest}
    return {key: round(slope / sum(slopes.values()), 4) for key, slope in slopes.items()}


def _validate(similarities: Blocks, genuine: Array, weights: dict[Key, float]) -> dict[str, Any]:
    scores = {_name(key): values[:, 0] for key, values in similarities.items()}
    scores["fused"] = np.sum([weight * similarities[key][:, 0] for key, weight in weights.items()], axis=0)
    rates = {name: round(equal_error_rate(values[genuine], values[~genuine]), 4) for name, values in scores.items()}
    return {"pairs": len(genuine), "equal_error_rate": rates}


def _name(key: Key) -> str:
    return EMBEDDING if key[0] == EMBEDDING else ":".join(key)
