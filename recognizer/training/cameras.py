"""Simulated cameras, on which the calibrator is fitted and checked. Each runs the product's own memory and matcher."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recognizer.adaptation.memory import Memory
from recognizer.adaptation.records import Remembered
from recognizer.adaptation.visits import Visit
from recognizer.core.linalg import unit
from recognizer.enrolment.gallery import Gallery
from recognizer.faces import Array
from recognizer.priors.calibration import FAR_WIDTH, Calibration
from recognizer.training.footage import SHOTS, Footage

VISITS = 80
GALLERIES = (1, 2, 4, 4, 8, 15, 15, 15, 30, 60, 200, 500)  # people
MOST_REGULARS = 20  # enrolled people who really come
STRANGERS = (15, 15, 60)  # different ones
NEIGHBOURHOODS = (80, 200, 400, 10_000)  # a site's people are those nearest to one face, and so often of one type
PHOTO_WIDTHS = (60, 200)  # px
# Photos of one day flatter. A share of each face is swapped for another's, as months and a real camera would change it.
KEPT_BY_TEMPLATE = (0.75, 1.0)
KEPT_BY_VISIT = np.array([(0.88, 1.0), (0.72, 0.92)])  # near and far
KEPT_BY_SAME_PHOTO = 0.87  # further, where the visit and the template are made from one photo
KEPT_BY_RELATIVE = (0.4, 0.8)  # of an enrolled person's face
CAMERA_SHIFT = (0.3, 1.0)  # of a shot's usual deviation, which all of a camera's faces share
SHARP = 3  # in place of a walk's number: the photo itself
PLANS = ([0], [1], [1], [2], [2, 0], [0, 1, 2], [SHARP])  # the walk that each part of the visits takes


class Trial(NamedTuple):
    features: Array  # (candidates, features)
    truth: Array  # (candidates,) bool
    is_far: bool


def trials(
    calibration: Calibration, footage: Footage, random: np.random.Generator, relatives: float = 0
) -> Iterator[Trial]:
    """The visits to one camera. `relatives` is the share of its strangers who take after someone enrolled."""
    site = Site(footage, _neighbours(calibration, footage, random), random, relatives)
    gallery = Gallery(calibration, site.enrolled, np.array([site.templates(person) for person in site.enrolled]))
    plan, memory = PLANS[random.integers(len(PLANS))], Memory(gallery, [], adapt=True)
    learns = plan != [SHARP] and random.random() < 0.8
    for number in range(VISITS if learns else VISITS // 2):
        person = random.choice(site.regulars if random.random() < 0.5 else site.strangers)
        visit = site.visit(person, plan[number * len(plan) // VISITS])
        candidates, evidence = memory.matcher.compare(visit)
        yield Trial(evidence.features(), gallery.ids[candidates] == person, visit.far)
        if learns and visit.shots > 1:
            memory.remember(Remembered(str(number), visit.to_arrays()))


class Site:
    def __init__(self, footage: Footage, people: Array, random: np.random.Generator, relatives: float) -> None:
        self._footage, self._random = footage, random
        self.enrolled = people[: min(random.choice(GALLERIES), len(people) // 2)]
        self.regulars = self.enrolled[:MOST_REGULARS]
        self.strangers = people[len(self.enrolled) :][: random.choice(STRANGERS)]
        present = np.r_[self.enrolled, self.strangers]
        self._photos = {person: random.permutation(np.flatnonzero(footage.people == person)) for person in present}
        self._absent = np.flatnonzero(~np.isin(footage.people, present))
        self._usual = footage.templates[[photos[0] for photos in self._photos.values()]].mean(0)
        self._type = self._usual - footage.templates.mean(0)
        self._shift = random.uniform(*CAMERA_SHIFT) * footage.deviations[random.choice(self._absent), 0]
        self._takes_after = {
            person: (random.choice(self.regulars), random.uniform(*KEPT_BY_RELATIVE))
            for person in self.strangers
            if random.random() < relatives
        }

    def templates(self, person: int) -> Array:
        own, other = self._footage.templates[[self._photos[person][0], self._random.choice(self._absent)]]
        return _blend(own, other + self._type, self._usual, self._random.uniform(*KEPT_BY_TEMPLATE))

    def visit(self, person: int, walk: int) -> Visit:
        footage, random = self._footage, self._random
        relative, likeness = self._takes_after.get(person, (person, 1))
        photo = random.choice(self._photos[relative][1:] if len(self._photos[relative]) > 1 else self._photos[relative])
        photos = [photo, self._photos[person][0], random.choice(self._absent)]
        if walk == SHARP:
            shots, width, rows = 2, random.uniform(*PHOTO_WIDTHS), footage.templates[photos, 0]
        else:
            shots = int(random.integers(1, SHOTS + 1)) if random.random() < 0.4 else SHOTS
            width, rows = float(footage.widths[photo, walk]), footage.walks[photos, walk, :shots].mean(1)
        levels = [int(width < FAR_WIDTH), 1]  # of the visit and of its far example
        (theirs, own, other), usual = np.stack([rows, footage.far_rows[photos]], 1), self._usual[levels]
        kept = random.uniform(*KEPT_BY_VISIT[levels].T)[:, None]
        kept *= KEPT_BY_SAME_PHOTO if len(self._photos[relative]) == 1 else 1
        row, afar = _blend(_blend(theirs, own, usual, likeness), other + self._type[levels], usual, kept)
        if width < FAR_WIDTH:
            return Visit(row + self._shift, width, shots, grey=False)
        return Visit(row + self._shift / 2, width, shots, grey=False, far_row=afar + self._shift)


def _blend(rows: Array, others: Array, usual: Array, kept: Array | float) -> Array:
    return np.asarray(usual + kept * (rows - usual) + (1 - kept**2) ** 0.5 * (others - usual))


def _neighbours(calibration: Calibration, footage: Footage, random: np.random.Generator) -> Array:
    people, first = np.unique(footage.people, return_index=True)
    faces = footage.templates[first, 1, calibration.channels[0].slice]
    faces = unit(faces - faces.mean(0))
    nearest = np.argsort(-faces @ random.choice(faces))[: random.choice(NEIGHBOURHOODS)]
    return np.asarray(random.permutation(people[nearest]))
