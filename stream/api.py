"""The Python API. The command line and the web console are thin layers over it."""

import math
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from recognizer.adaptation.records import Summary
from recognizer.decision.camera import CameraRecognizer
from recognizer.decision.denials import Denials
from recognizer.decision.stills import Match, identify_faces
from recognizer.enrolment.gallery import Gallery
from recognizer.enrolment.lookalikes import same_faces
from recognizer.enrolment.same_face import SameFace
from recognizer.errors import InputError
from recognizer.faces import Image
from recognizer.photos import as_image, naming, read_photo
from recognizer.profiles import Profile
from stream.core.events import Event
from stream.core.settings import Camera, Settings, load_settings
from stream.storage import Store
from stream.storage.names import clean_name
from stream.storage.people import Person
from stream.storage.visitors import Visitor
from stream.tasks.earlier import name_earlier
from stream.tasks.enrol import Enroller, Enrolment, Offer, Refusal
from stream.tasks.export import export
from stream.tasks.find import Found, Search, SearchResult, searching_profile
from stream.tasks.offers import offers_of_many, offers_of_one
from stream.tasks.pool import Progress
from stream.tasks.portraits import ENOUGH_PIXELS, Crop
from stream.tasks.refresh import prepare, refresh_templates
from stream.tasks.staff_list import Details, details, read_list
from stream.tasks.upkeep import end_consents, forget
from stream.tasks.visitors import enrol_visitor
from stream.tasks.watch import watch

__all__ = [
    "Enrolment",
    "Event",
    "Farface",
    "Found",
    "InputError",
    "Match",
    "Person",
    "Progress",
    "SearchResult",
    "Summary",
    "Visitor",
]

MOST_REASONS = 3  # in the one line of an error

Photo = Path | str | bytes | Image


class Farface:
    """The people and sightings in one data folder. Use it from one thread at a time."""

    def __init__(
        self,
        data: Path | str | None = None,
        *,
        profile: str | None = None,
        models: Path | str | None = None,
        config: Path | str | None = None,
        false_name_rate: float | None = None,
        adapt: bool | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.settings = settings or load_settings(
            config, data=data, profile=profile, models=models, false_name_rate=false_name_rate, adapt=adapt
        )
        self.profile: Profile = self.settings.parts()
        self._matching: tuple[int, dict[int, str], CameraRecognizer] | None = None

    @cached_property
    def store(self) -> Store:
        return end_consents(Store(self.settings.data).tidy(self.settings.retention), self.settings)

    def enroll(
        self, name: str, *sources: Path | str | bytes, insist: bool = False, progress: Progress | None = None
    ) -> Enrolment:
        """Add photos, clips and folders of one person. With `insist`, also those that seem to show someone else.

        If a photo or clip is refused, nothing is added. Bad files in a folder are reported, and the rest enrolled.
        """
        name, result = clean_name(name), Enrolment()
        if not sources:
            raise InputError("name at least one photo or clip")
        offers = offers_of_one(name, [Path(each) if isinstance(each, str) else each for each in sources], result)
        return self.enroll_offers(offers, result, insist, progress)

    def enroll_folder(self, folder: Path | str, progress: Progress | None = None, *, insist: bool = False) -> Enrolment:
        """Enrol each sub-folder, or else each photo, as the person it is named for. Bad files are only reported."""
        result = Enrolment()
        return self.enroll_offers(offers_of_many(Path(folder), result), result, insist, progress)

    def enroll_list(self, path: Path | str, progress: Progress | None = None, *, insist: bool = False) -> Enrolment:
        """Enrol the people of a CSV file, with their ids and ends of consent. Bad rows are only reported."""
        result = Enrolment()
        offers, people = read_list(Path(path), self.settings.zone, result)
        for name, theirs in list(people.items()):
            known = self.store.people.named(name)
            if known and known.outside_id and theirs.outside_id not in (None, known.outside_id):
                result.refusals.append(
                    Refusal(name, f"is enrolled with the id {known.outside_id}; two people need two names")
                )
                offers, _ = [offer for offer in offers if offer.name != name], people.pop(name)
        try:
            return self.enroll_offers(offers, result, insist, progress)
        finally:  # also after an interruption, so that nobody stays past their consent
            for name, theirs in ((name, theirs) for name, theirs in people.items() if self.store.people.named(name)):
                try:
                    self._set_details(name, theirs)
                except InputError as error:
                    result.refusals.append(Refusal(name, str(error)))

    def set_details(self, name: str, *, outside_id: str | None = None, until: str | None = None) -> None:
        """Give someone an id that events carry, or the last day of their consent, after which they are forgotten."""
        self._set_details(name, details(outside_id, until, self.settings.zone))

    def visitors(self) -> list[Visitor]:
        """The unnamed faces that are kept, each with how often it came, the latest first."""
        return self.store.visitors.seen(-math.inf, math.inf)

    def mute(self, visitor: str, muted: bool = True) -> None:
        """Send no `unknown` event for a visitor. Their faces are then kept as long as their sightings."""
        self.store.visitors.mute(visitor, muted)

    def enroll_visitor(self, name: str, visitor: str, *, insist: bool = False) -> Enrolment:
        return self._with_findings(enrol_visitor(self.store, self.profile, visitor, clean_name(name), insist))

    def enroll_sighting(self, name: str, sighting_id: str, *, insist: bool = False) -> Enrolment:
        """Enrol the best shot of a sighting, if it is good enough, and file the sighting under that name."""
        name, result = clean_name(name), Enrolment()
        crop, width = self.store.faces.best_shot(sighting_id)
        offer = Offer(name, Crop(read_photo(crop), width), "this shot", required=True)
        self.profile.fetch_models()
        Enroller(self.store, self.profile, result, insist).enrol([offer])
        self.store.sightings.review(sighting_id, self.store.people.id_of(name))
        return self._with_findings(result)

    def enroll_offers(
        self, offers: Sequence[Offer], result: Enrolment, insist: bool = False, progress: Progress | None = None
    ) -> Enrolment:
        self.profile.fetch_models()
        Enroller(self.store, self.profile, result, insist).enrol(offers, progress)
        if not result.added and not result.duplicates:
            raise InputError(f"nobody could be enrolled: {'; '.join(result.refused[-MOST_REASONS:])}")
        return self._with_findings(result)

    def name_earlier(self, name: str) -> int:
        """Name someone's unnamed sightings, where the recognizer would now. Return how many."""
        person_id = self.store.people.id_of(name)
        self.prepare()
        found = [each for _, each in self._unnamed_sightings([person_id])]
        return name_earlier(self.store, self.profile, self.settings, person_id, found)

    def people(self) -> list[Person]:
        return self.store.people.all()

    def lookalikes(self, *names: str) -> list[tuple[str, str]]:
        """Pairs of names that seem to be enrolled with one face: all, or those that hold one of `names`.

        Only the neural profile can tell.
        """
        known, wanted = self.store.people.names(), [self.store.people.id_of(name) for name in names]
        if self.profile.name != "neural":
            return []
        refresh_templates(self.store, self.profile)
        owners, rows = self.store.people.templates(self.profile.fingerprint)
        pairs = same_faces(
            SameFace(self.profile.calibration, self.profile.fingerprint), owners, rows, wanted or list(known)
        )
        return [(known[one], known[other]) for one, other in pairs if one in known and other in known]

    def merge(self, name: str, into: str) -> None:
        """Make two enrolled people one, who has the photos and sightings of both, and the second's name."""
        self.store.people.merge(self.store.people.id_of(name), self.store.people.id_of(into))

    def find(
        self, photo: Photo | None = None, *, person: str | None = None, progress: Progress | None = None
    ) -> SearchResult:
        """The stored sightings of the face in a photo, or of an enrolled person. The history records the search."""
        if photo is not None and person is None:
            image = as_image(photo, ENOUGH_PIXELS)
            with naming(photo):
                result = self._search(progress).for_photo(image, self.settings.false_name_rate)
        elif person is not None and photo is None:
            result = self._search(progress).for_person(self.store.people.id_of(person))
        else:
            raise InputError("give either a photo or the name of an enrolled person (--person)")
        whom = self.store.people.named(result.person) if result.person else None
        self.store.database.note("searched", whom.id if whom else None, str(len(result.sightings)))
        return result

    def export(self, result: SearchResult, folder: Path | str) -> None:
        """Write what `find` gave, with the pictures, into a new or empty folder."""
        export(self.store, result, Path(folder))

    def forget(self, name: str, progress: Progress | None = None) -> None:
        """Erase a person's photos, templates and sightings, every stored face of theirs, and what was learnt."""
        person_id = self.store.people.id_of(name)
        self._matching = None
        forget(self.store, self.settings, self.profile, person_id, progress)

    def forget_found(self, result: SearchResult) -> int:
        """Erase the sightings that `find` gave for someone who is not enrolled. Return how many."""
        if result.person is not None:
            raise InputError(f"this is {result.person}, who is enrolled: forget them by name")
        return self.store.erase.sightings(found.event.id for found in result.sightings)

    def identify(self, photo: Photo) -> list[Match]:
        """Name the faces in a photo, widest first. An array is taken as 8-bit BGR, as OpenCV gives it, or grey."""
        image = as_image(photo)
        while self._matching is None or self._matching[0] != self.store.database.revision:
            self.prepare()
            revision, fingerprint = self.store.database.revision, self.profile.fingerprint
            enrolled = self.store.people.templates(fingerprint)
            gallery = Gallery(self.profile.calibration, *enrolled)
            self._matching = (
                revision,
                self.store.people.names(),
                CameraRecognizer(
                    gallery,
                    self.settings.false_name_rate,
                    denials=Denials(gallery.calibration, self.store.cameras.denials(fingerprint)),
                ),
            )
        with naming(photo):
            return identify_faces(self.profile, self._matching[2], self._matching[1], image)

    def watch(
        self, source: Path | str, camera: str | None = None, stop: threading.Event | None = None, *, again: bool = False
    ) -> Iterator[Event]:
        """Yield the events of a video, folder or camera, and store its sightings, all in this process.

        A recording that was stored before is not stored again, unless it is to be judged `again`.
        """
        yield from watch(self.store, self.profile, self.settings, (camera, Camera(source=str(source))), stop, again)

    def cameras(self) -> dict[str, Summary]:
        """What each camera has learnt."""
        return self.store.cameras.summaries()

    def reset_camera(self, camera: str) -> None:
        if camera not in self.cameras():
            raise InputError(f"no camera named {camera} has learnt anything")
        self.store.cameras.reset(camera)

    def prepare(self, progress: Progress | None = None) -> None:
        """Fetch the models, and compute again whatever was stored under another profile or prior."""
        if not self.store.people.names():
            raise InputError(f"nobody is enrolled in {self.settings.data}: run `farface enroll` first")
        prepare(self.store, self.profile, [], progress)

    def close(self) -> None:
        if store := self.__dict__.pop("store", None):
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _set_details(self, name: str, new: Details) -> None:
        person = self.store.people.get(self.store.people.id_of(name))
        self.store.people.set_details(
            person.id, new.outside_id or person.outside_id, new.consent_ends or person.consent_ends
        )

    def _search(self, progress: Progress | None = None) -> Search:
        return Search(self.store, searching_profile(self.store, self.settings, self.profile), progress)

    def _unnamed_sightings(self, people: list[int]) -> Iterator[tuple[int, Found]]:
        return (pair for pair in self._search().alike(people) if not (pair[1].entry.person_id or pair[1].entry.review))

    def _with_findings(self, result: Enrolment) -> Enrolment:
        if result.added:
            names = {self.store.people.id_of(name): name for name in result.added}
            result.lookalikes = self.lookalikes(*result.added)
            for person_id, found in self._unnamed_sightings(list(names)):
                result.earlier.setdefault(names[person_id], []).append(found.event.id)
        return result
