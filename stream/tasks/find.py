"""Searching the stored sightings for a face."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from recognizer.adaptation.records import Shots
from recognizer.decision.camera import CameraRecognizer
from recognizer.enrolment.gallery import Gallery
from recognizer.enrolment.portraits import cut_out
from recognizer.enrolment.same_face import SameFace
from recognizer.enrolment.subject import find_subject
from recognizer.enrolment.templates import templates
from recognizer.faces import Array, Image
from recognizer.profiles import Profile
from stream.core.events import Event
from stream.core.settings import Settings
from stream.storage import Store
from stream.storage.timeline import Entry, Filter
from stream.tasks.pool import Progress
from stream.tasks.refresh import refresh_signatures, refresh_templates

PROBE_COPIES = 12  # filmed copies of a photo that is searched for: fewer than for enrolment, as someone is waiting
PHOTOS_AT_ONCE = 512  # compared with a page of signatures in one product


@dataclass(frozen=True)
class Found:
    entry: Entry
    likeness: float | None  # None where only its name says whose it is

    @property
    def event(self) -> Event:
        return self.entry.event


@dataclass(frozen=True)
class SearchResult:
    person: str | None  # the enrolled person whose face it is, if anyone's
    sightings: list[Found]  # oldest first


def searching_profile(store: Store, settings: Settings, configured: Profile) -> Profile:
    """The profile that stored the faces, where the settings name the other and only this one would find them."""
    neural, classic = (msgspec.structs.replace(settings, profile=name).parts() for name in ("neural", "classic"))
    has_models, has_neural_faces = (
        all(map(neural.models.has, neural.model_files)),
        store.faces.has_signatures(neural.embeddings[0].name),
    )
    if has_models != has_neural_faces or (configured.name == "neural") == has_models:
        return configured
    return neural if has_models else classic


class Search:
    def __init__(self, store: Store, profile: Profile, progress: Progress | None = None) -> None:
        self._store, self._profile, self._progress = store, profile, progress
        self._rule = SameFace(profile.calibration, profile.fingerprint)

    def for_photo(self, image: Image, false_name_rate: float) -> SearchResult:
        refresh_templates(self._store, self._profile, self._progress)
        subject = find_subject(self._profile, image)
        probe = templates(self._profile, cut_out(subject.image, subject.face), PROBE_COPIES)[None]
        gallery = Gallery(self._profile.calibration, *self._store.people.templates(self._profile.fingerprint))
        shots = Shots(probe[:, 0].repeat(2, 0), np.full(2, subject.face.width), np.ones(2))
        if person_id := CameraRecognizer(gallery, false_name_rate).judge(shots, {}).person:
            return self.for_person(person_id, probe)
        return SearchResult(None, _in_order(found for _, found in self._alike(np.zeros(1, int), probe)))

    def for_person(self, person_id: int, more: Array | None = None) -> SearchResult:
        """Their own sightings, and others of the same face. `more` are templates of further photos of them."""
        theirs = {found.event.id: found for _, found in self.alike([person_id], more)}
        for page in self._store.timeline.pages(Filter(person_id)):
            theirs |= {entry.event.id: Found(entry, None) for entry in page if entry.event.id not in theirs}
        return SearchResult(self._store.people.get(person_id).name, _in_order(iter(theirs.values())))

    def alike(self, people: Collection[int], more: Array | None = None) -> Iterator[tuple[int, Found]]:
        """The stored faces that are the same as these people's photos, each with whose it is."""
        if not self._store.database.value("SELECT 1 FROM faces"):
            return
        refresh_templates(self._store, self._profile, self._progress, of=people)
        owners, photos = self._store.people.templates(self._profile.fingerprint, people)
        if more is not None:
            owners, photos = np.r_[owners, list(people) * len(more)], np.concatenate([photos, more])
        if len(owners):
            yield from self._alike(owners, photos)

    def _alike(self, owners: Array, photos: Array) -> Iterator[tuple[int, Found]]:
        refresh_signatures(self._store, self._profile, self._progress)
        rule = self._rule
        enrolled, gallery = self._store.people.templates(self._profile.fingerprint)
        for seqs, signatures in self._store.faces.signatures(rule.kind, rule.size):
            likeness, nearest = self._nearest(photos, signatures)
            same = likeness >= rule.bars.same
            to_enrolled = rule.to_visits(gallery, signatures[same]) if len(gallery) else np.zeros((0, same.sum()))
            for seq, owner, own, others in zip(
                seqs[same].tolist(), owners[nearest[same]].tolist(), likeness[same].tolist(), to_enrolled.T, strict=True
            ):
                for entry in self._store.timeline.numbered([seq]):
                    rivals = (enrolled != owner) & ((enrolled == entry.person_id) | (others >= rule.bars.sure))
                    if _may_be_theirs(entry, owner, own > others[rivals].max(initial=-1), entry.person_id in enrolled):
                        yield owner, Found(entry, round(own, 3))

    def _nearest(self, photos: Array, signatures: Array) -> tuple[Array, Array]:
        """For each visit, the likeness to the nearest photo, and that photo's index."""
        best, nearest = np.full(len(signatures), -1.0), np.zeros(len(signatures), int)
        for start in range(0, len(photos), PHOTOS_AT_ONCE):
            likeness = self._rule.to_visits(photos[start : start + PHOTOS_AT_ONCE], signatures)
            nearest = np.where(likeness.max(0) > best, start + likeness.argmax(0), nearest)
            best = np.maximum(best, likeness.max(0))
        return best, nearest


def _may_be_theirs(entry: Entry, person_id: int, beats_rivals: bool, was_compared: bool) -> bool:
    """A user's word outranks any likeness, and another's name stands unless the face is nearer to this person."""
    if entry.person_id == person_id:
        return True
    if entry.review and (entry.person_id is not None or entry.named_id == person_id):
        return False
    return beats_rivals and (entry.person_id is None or was_compared)


def _in_order(found: Iterator[Found]) -> list[Found]:
    return sorted(found, key=lambda each: each.entry.place)
