"""The Python API. The command line and the web console are thin layers over it."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from recognizer.errors import InputError
from recognizer.faces import Image
from recognizer.identity.camera import CameraRecognizer
from recognizer.identity.gallery import Gallery
from recognizer.identity.records import Summary
from recognizer.identity.stills import Match, identify_faces
from recognizer.identity.templates import copies_for, templates
from recognizer.lookalikes import same_faces
from recognizer.photos import files_below, files_by_person, is_photo, naming, read_photo
from recognizer.portraits import portrait_from_crop
from recognizer.profiles import Profile
from stream.config import Camera, Settings, load_settings
from stream.enrolment import Prepared, in_batches, prepare
from stream.events import Event
from stream.pipeline.books import Books
from stream.pipeline.inline import decided, described
from stream.pipeline.recognizing import Recognizer
from stream.refresh import bring_up_to_date
from stream.sources.feeds import resolve
from stream.spotting.areas import Areas
from stream.storage import Store
from stream.storage.people import Person, clean_name
from stream.storage.retention import expiring

__all__ = ["Enrolment", "Event", "Farface", "InputError", "Match", "Person", "Progress", "Summary"]

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


@dataclass
class Enrolment:
    added: dict[str, int] = field(default_factory=dict)  # new photos, by name
    duplicates: int = 0  # photos that were enrolled already
    refused: list[str] = field(default_factory=list)  # each names a file and the reason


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
        return Store(self.settings.data)

    def enroll(self, name: str, *sources: Path | str | bytes, progress: Progress | None = None) -> Enrolment:
        """Add photos, clips and folders of one person.

        If a photo or clip is refused, nothing is added. Bad files in a folder are reported, and the rest enrolled.
        """
        name = clean_name(name)
        if not sources:
            raise InputError("name at least one photo or clip")
        self.profile.fetch_models()
        items = [Path(source) if isinstance(source, str) else source for source in sources]
        folders = {item: files_below(item) for item in items if isinstance(item, Path) and item.is_dir()}
        result = Enrolment(refused=[f"{folder}: holds no photos" for folder in folders if not folders[folder]])
        if named := [item for item in items if item not in folders]:
            batches = in_batches(self.profile, partial(prepare, copies=copies_for(len(named))), named)
            self._add(name, [one for batch in batches for _, found in batch for one in found], result)
        return self._add_files([(name, file) for files in folders.values() for file in files], result, progress)

    def enroll_folder(self, folder: Path | str, progress: Progress | None = None) -> Enrolment:
        """Enrol each sub-folder as the person it is named for. Bad files are reported, and the rest enrolled."""
        folder = Path(folder)
        people = files_by_person(folder)
        files = [(name, file) for name, theirs in people.items() for file in theirs]
        if not files:
            raise InputError(f"{folder}: holds no sub-folders with photos; for one person's photos, give --name")
        self.profile.fetch_models()
        loose = [path for path in sorted(folder.iterdir()) if is_photo(path)]
        refused = [f"{path}: is in no person's sub-folder" for path in loose]
        refused += [f"{folder / name}: holds no photos" for name in people if not people[name]]
        return self._add_files(files, Enrolment(refused=refused), progress)

    def enroll_sighting(self, name: str, sighting_id: str) -> Enrolment:
        """Enrol the best shot of a sighting, if it is good enough, and file the sighting under that name."""
        name = clean_name(name)
        crop, width = self.store.sightings.best_shot(sighting_id)
        portrait = portrait_from_crop(read_photo(crop), width)
        found = [(portrait, templates(self.profile, portrait))]
        with self.store.database.transaction():
            result = self._add(name, found, Enrolment())
            self.store.sightings.review(sighting_id, self.store.people.id_of(name))
        return result

    def people(self) -> list[Person]:
        return self.store.people.all()

    def lookalikes(self, *names: str) -> list[tuple[str, str]]:
        """Pairs of names that seem to be enrolled with one face: all, or those that hold one of `names`.

        Only the neural profile can tell.
        """
        known, wanted = self.store.people.names(), [self.store.people.id_of(name) for name in names]
        owners, rows = self.store.people.templates(self.profile.fingerprint)
        pairs = same_faces(self.profile.identity_prior, owners, rows, wanted or list(known))
        return [(known[one], known[other]) for one, other in pairs]

    def forget(self, name: str) -> None:
        """Erase a person's photos, templates and sightings, and what was learnt from them."""
        self.store.people.forget(self.store.people.id_of(name))
        self._matching = None

    def identify(self, photo: Path | str | bytes | Image) -> list[Match]:
        """Name the faces in a photo, widest first. An array is taken as 8-bit BGR, as OpenCV gives it, or grey."""
        photo = Path(photo) if isinstance(photo, str) else photo
        image = read_photo(photo) if isinstance(photo, Path | bytes) else photo
        if self._matching is None or self._matching[0] != self.store.database.revision:
            self.prepare()
            revision = self.store.database.revision
            gallery = Gallery(self.profile.identity_prior, *self.store.people.templates(self.profile.fingerprint))
            self._matching = (
                revision,
                self.store.people.names(),
                CameraRecognizer(gallery, self.settings.false_name_rate),
            )
        with naming(photo):
            return identify_faces(self.profile, self._matching[2], self._matching[1], image)

    def watch(
        self, source: Path | str, camera: str | None = None, stop: threading.Event | None = None
    ) -> Iterator[Event]:
        """Yield the events of a video, folder or camera, and store its sightings, all in this process."""
        with tempfile.TemporaryDirectory(prefix="farface-") as scratch, expiring(self.settings):
            feeds = resolve([(camera, Camera(source=str(source)))], Path(scratch))
            self.prepare()
            books = Books(self.store, self.profile.fingerprint)
            recognizer = Recognizer(self.profile.identity_prior, self.settings.false_name_rate, self.settings.adapt)
            for feed, configured in feeds:
                drawn = books.areas(feed.camera, configured)
                findings = described(feed, Areas(drawn.zones, drawn.masks), self.profile, stop or threading.Event())
                yield from decided(findings, feed.camera, recognizer, books)

    def cameras(self) -> dict[str, Summary]:
        """What each camera has learnt."""
        return self.store.cameras.summaries(self.profile.fingerprint)

    def reset_camera(self, camera: str) -> None:
        if camera not in self.cameras():
            raise InputError(f"no camera named {camera} has learnt anything")
        self.store.cameras.reset(camera)

    def prepare(self, progress: Progress | None = None, may_be_empty: bool = False) -> None:
        """Fetch the models, and compute again whatever was stored under another profile or prior."""
        if not may_be_empty and not self.store.people.names():
            raise InputError(f"nobody is enrolled in {self.settings.data}: run `farface enroll` first")
        self.profile.fetch_models()
        bring_up_to_date(self.store, self.profile, progress)

    def close(self) -> None:
        if store := self.__dict__.pop("store", None):
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add_files(self, files: list[tuple[str, Path]], result: Enrolment, progress: Progress | None) -> Enrolment:
        """Add each file under its name, or note why not. Raise only if the whole enrolment came to nothing."""
        done = 0
        for batch in in_batches(self.profile, partial(_prepare_or_refuse, copies=copies_for(len(files))), files):
            with self.store.database.transaction():
                for (name, file), found in batch:
                    try:
                        if isinstance(found, InputError):
                            result.refused.append(str(found))
                        else:
                            self._add(clean_name(name), found, result)
                    except InputError as error:
                        result.refused.append(f"{file}: {error}")
            done += len(batch)
            if progress:
                progress(done, len(files))
        if not result.added and not result.duplicates:
            raise InputError(f"nobody could be enrolled: {result.refused[-1]}")
        return result

    def _add(self, name: str, found: list[Prepared], result: Enrolment) -> Enrolment:
        with self.store.database.transaction():
            for portrait, rows in found:
                if self.store.people.add_photo(name, portrait, self.profile.fingerprint, rows):
                    result.added[name] = result.added.get(name, 0) + 1
                else:
                    result.duplicates += 1
        return result


def _prepare_or_refuse(profile: Profile, item: tuple[str, Path], copies: int) -> list[Prepared] | InputError:
    try:
        return prepare(profile, item[1], copies)
    except InputError as error:
        return error
