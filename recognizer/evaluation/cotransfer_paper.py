"""The experiment of Bhatt et al.: small probes against one sharp photo a person, on LPQ and SIFT views."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import stats

from cotransfer import CoTransfer
from recognizer.alignment import CROP
from recognizer.core.progress import Progress, reported
from recognizer.datasets.labelled import LabelledFace
from recognizer.errors import InputError
from recognizer.evaluation import pair_form, person_form
from recognizer.evaluation.pair_form import Outcome, Tracks, among, labelled
from recognizer.evaluation.person_form import Space, Views
from recognizer.evaluation.protocols import grouped
from recognizer.faces import Image
from recognizer.regional import FACE, chi_square, regional_lpq, regional_sift

GALLERY_SIZE = 72  # px
PROBE_SIZES = (48, 32, 24, 16)  # px
SPLITS = 10
TRAINING_SHARE = 0.35  # of the people; the paper has 100 of 337 and 50 of 130
LABELLED_SHARE = 0.4  # of the training people, whose small probes are labelled too, as in the paper
FEWEST_PEOPLE = 8

People = list[tuple[Image, list[list[Image]]]]  # each one's gallery crop, and tracks of probes


def people_of(shots: list[LabelledFace]) -> People:
    """Of ChokePoint, one crop of session 1 and the walks of later sessions. Of photos, the first and the others."""
    people = []
    portal = max((shot.sequence[:3] for shot in shots), default="")
    for own in grouped((s for s in shots if s.sequence.startswith(portal)), lambda shot: shot.person).values():
        if portal:
            walks = grouped(own, lambda shot: shot.sequence)
            first = walks.get(f"{portal}_S1_C2", [])
            gallery, tracks = (
                first[len(first) // 2 :],
                [walk[::3] for name, walk in walks.items() if "_S1_" not in name],
            )
        else:
            gallery, tracks = own, [[shot] for shot in own[1:]]
        if gallery and tracks:
            people.append((gallery[0].crop(), [[shot.crop() for shot in track] for track in tracks]))
    if len(people) < FEWEST_PEOPLE:
        raise InputError(
            f"this experiment needs {FEWEST_PEOPLE} people with a photo and probes, and found {len(people)}"
        )
    return people


@dataclass
class Described:
    gallery: Views
    tracks: list[tuple[int, Views]]

    @classmethod
    def of(cls, people: People, size: int) -> Described:
        tracks = [(index, _views(track, size)) for index, (_, own) in enumerate(people) for track in own]
        return cls(_views([photo for photo, _ in people], GALLERY_SIZE), tracks)

    @cached_property
    def distances(self) -> Tracks:
        return [
            (
                person,
                np.array(
                    [[chi_square(s, known) for s in view] for view, known in zip(views, self.gallery, strict=True)]
                ),
            )
            for person, views in self.tracks
        ]


def table(tested: People, trained: People, sizes: tuple[int, ...], progress: Progress) -> list[dict[str, str]]:
    """A column for each size. If `trained` is `tested`, each split tests on the people that it did not train on."""
    sharp, rows = Described.of(trained, GALLERY_SIZE), dict[str, dict[str, str]]()
    for size in sizes:
        small = Described.of(trained, size)
        probes = small if tested is trained else Described.of(tested, size)
        splits = [_split(sharp, small, probes, seed) for seed in reported(range(SPLITS), f"{size} px", progress)]
        for name in splits[0]:
            rows.setdefault(name, {"Method": name})[f"{size} px"] = _cell(name, splits)
    return list(rows.values())


def _split(sharp: Described, small: Described, tested: Described, seed: int) -> dict[str, Outcome]:
    random, count = np.random.default_rng(seed), len(sharp.gallery[0])
    training, test = np.split(random.permutation(count), [round(TRAINING_SHARE * count)])
    known = training[: round(LABELLED_SHARE * len(training))]
    source = labelled(*among(sharp.distances, training, training, random), random)
    target = labelled(*among(small.distances, known, training, random), random)
    test = test if tested is small else np.arange(len(tested.gallery[0]))
    result = pair_form.outcomes(CoTransfer.fit(source, target), *among(tested.distances, test, test, random), random)

    places = {person: place for place, person in enumerate(test.tolist())}
    tracks = [(places[person], views) for person, views in tested.tracks if person in places]
    taught = [(p, views) for p, views in sharp.tracks if p in training] + [t for t in small.tracks if t[0] in known]
    owners = np.array([person for person, views in taught for _ in views[0]])
    spaces = [Space(np.vstack(view), owners) for view in zip(*(views for _, views in taught), strict=True)]
    shuffled = [tracks[index] for index in random.permutation(len(tracks)).tolist()]
    return result | person_form.outcomes([view[test] for view in tested.gallery], shuffled, spaces)


def _cell(name: str, splits: list[dict[str, Outcome]]) -> str:
    """Rank-1, its gain over fusion with a 95% interval, and the share of genuine pseudo-labels that are right."""
    rank1, fusion = (np.array([split[key].rank1 for split in splits]) for key in (name, "Fusion"))
    if name in ("LPQ", "SIFT", "Fusion"):
        return f"{rank1.mean():.1f}"
    interval = stats.t.ppf(0.975, len(splits) - 1) * stats.sem(rank1 - fusion)
    right = [label for split in splits for label in split[name].right]
    return f"{rank1.mean():.1f} ({(rank1 - fusion).mean():+.1f} ± {interval:.1f})" + (
        f", {np.mean(right):.0%}" if right else ""
    )


def _views(crops: list[Image], size: int) -> Views:
    """Of the crops with their faces held in `size` x `size` pixels."""
    side = round(size * CROP / (FACE[0].stop - FACE[0].start))
    small = [cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA) for crop in crops]
    shrunk = [cv2.resize(crop, (CROP, CROP), interpolation=cv2.INTER_CUBIC) for crop in small]
    return [np.array([view(crop) for crop in shrunk]) for view in (regional_lpq, regional_sift)]
