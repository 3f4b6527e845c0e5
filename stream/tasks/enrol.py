"""Enrolling: the same checks and the same templates, whichever way and in whatever batch the photos come."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from recognizer.enrolment.lookalikes import belonging
from recognizer.enrolment.portraits import Portrait
from recognizer.enrolment.same_face import SameFace
from recognizer.enrolment.templates import templates
from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.profiles import Profile
from stream.storage import Store
from stream.storage.names import clean_name, name_key
from stream.tasks.pool import BATCH, ProfilePool, Progress
from stream.tasks.portraits import INSIST, Source, portraits
from stream.tasks.refresh import refresh_templates


class Offer(NamedTuple):
    """One photo or clip that is offered for a person."""

    name: str
    source: Source
    label: str  # for messages
    required: bool = False  # if it is refused, nothing of this person's is enrolled


class Refusal(NamedTuple):
    file: str
    reason: str


@dataclass
class Enrolment:
    added: dict[str, int] = field(default_factory=dict)  # new photos, by name
    duplicates: int = 0  # photos that were enrolled already
    people: set[str] = field(default_factory=set)  # who has a new photo or had one already
    refusals: list[Refusal] = field(default_factory=list)
    lookalikes: list[tuple[str, str]] = field(default_factory=list)  # pairs of names that seem to have one face
    earlier: dict[str, list[str]] = field(default_factory=dict)  # ids of unnamed sightings that seem theirs, by name

    @property
    def refused(self) -> list[str]:
        return [f"{file}: {reason}" for file, reason in self.refusals]


class _Photo(NamedTuple):
    offer: Offer
    portrait: Portrait
    templates: Array


class Enroller:
    def __init__(self, store: Store, profile: Profile, result: Enrolment, insist: bool) -> None:
        self._store, self._profile, self._result, self._insist = store, profile, result, insist
        self._rule = SameFace(profile.calibration, profile.fingerprint)

    def enrol(self, offers: Sequence[Offer], progress: Progress | None = None) -> None:
        """Each person is added in one step, so an enrolment that was cut short can simply be repeated."""
        done = 0
        with ProfilePool(self._profile) as pool:
            for batch in _whole_people(offers):
                for theirs in self._prepared(pool, batch).values():
                    self._add(theirs)
                done += len(batch)
                if progress:
                    progress(done, len(offers))

    def _prepared(self, pool: ProfilePool, offers: list[Offer]) -> dict[str, list[_Photo]]:
        new: list[tuple[Offer, Portrait]] = []
        for offer, found in zip(offers, pool.map(self._portraits, offers), strict=True):
            if isinstance(found, InputError):
                self._refuse(offer, str(found))
            else:
                new += [(offer, portrait) for portrait in found if self._is_new(offer, portrait)]
        people: dict[str, list[_Photo]] = {}
        for (offer, portrait), rows in zip(new, pool.map(templates, [each for _, each in new]), strict=True):
            if isinstance(rows, InputError):
                raise rows
            people.setdefault(name_key(offer.name), []).append(_Photo(offer, portrait, rows))
        return people

    def _portraits(self, profile: Profile, offer: Offer) -> list[Portrait]:
        clean_name(offer.name)
        return portraits(profile, offer.source, self._insist)

    def _is_new(self, offer: Offer, portrait: Portrait) -> bool:
        owner = self._store.people.owner(portrait)
        if owner and name_key(owner.name) != name_key(offer.name):
            self._refuse(offer, f"the same photo is already enrolled as {owner.name}")
        elif owner:
            self._result.duplicates += 1
            self._result.people.add(owner.name)
        return not owner

    def _add(self, photos: list[_Photo]) -> None:
        people, name = self._store.people, photos[0].offer.name
        if known := people.named(name):
            refresh_templates(self._store, self._profile, of=[known.id])
        with self._store.database.transaction():
            for photo in self._of_one_person(photos):
                if self._is_new(photo.offer, photo.portrait):
                    people.add_photo(name, photo.portrait, self._profile.fingerprint, photo.templates)
                    shown = people.get(people.id_of(name)).name
                    self._result.added[shown] = self._result.added.get(shown, 0) + 1
                    self._result.people.add(shown)

    def _of_one_person(self, photos: list[_Photo]) -> list[_Photo]:
        if self._insist:
            return photos
        name = photos[0].offer.name
        person = self._store.people.named(name)
        known = self._store.people.templates(self._profile.fingerprint, [person.id] if person else [])[1]
        belongs = belonging(self._rule, np.array([photo.templates for photo in photos]), known)
        if person:
            reason = f"shows someone other than the enrolled {person.name}; choose another name or, if it is them,"
        elif belongs.any():
            reason = f"shows someone other than the rest of the photos of {name}; if it is them,"
        else:
            reason = f"the photos of {name} show several people; sort them or, if they are one person,"
        for photo in (photo for photo, fits in zip(photos, belongs, strict=True) if not fits):
            self._refuse(photo.offer, f"{reason} {INSIST}")
        return [photo for photo, fits in zip(photos, belongs, strict=True) if fits]

    def _refuse(self, offer: Offer, reason: str) -> None:
        reason = reason.removeprefix(f"{offer.label}: ").removeprefix("the photo: ")
        if offer.required:
            raise InputError(f"{offer.label}: {reason}")
        self._result.refusals.append(Refusal(offer.label, reason))


def _whole_people(offers: Sequence[Offer]) -> Iterator[list[Offer]]:
    """Batches that keep each person's photos together, since they are checked against one another."""
    people: dict[str, list[Offer]] = {}
    for offer in offers:
        people.setdefault(name_key(offer.name), []).append(offer)
    batch: list[Offer] = []
    for theirs in people.values():
        batch += theirs
        if len(batch) >= BATCH:
            yield batch
            batch = []
    if batch:
        yield batch
