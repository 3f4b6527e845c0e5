"""A folder per person, on disk or in a tar archive. Labeled Faces in the Wild has this layout."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from recognizer.core.progress import Progress, reported, silent
from recognizer.datasets.archives import is_archive, walk
from recognizer.datasets.labelled import Collection
from recognizer.errors import InputError
from recognizer.faces import Detector
from recognizer.photos import SUFFIXES, photos_by_person

Photo = tuple[str, str, Path | bytes]  # person, name for messages, content


def read_folder(root: Path, detector: Detector, progress: Progress = silent) -> Collection:
    """Each person's shots come in the order of their file names."""
    photos = _archived(root) if is_archive(root) else _listed(photos_by_person(root))
    if not photos:
        raise InputError(f"{root} has no photos in a folder per person")
    return _read(photos, detector, progress)


def read_people(people: Mapping[str, Sequence[Path]], detector: Detector, progress: Progress = silent) -> Collection:
    return _read(_listed(people), detector, progress)


def _listed(people: Mapping[str, Sequence[Path]]) -> list[Photo]:
    return [(person, str(path), path) for person, paths in people.items() for path in paths]


def _archived(root: Path) -> list[Photo]:
    members = walk(root, lambda path: is_archive(path) or path.suffix.lower() in SUFFIXES)
    return sorted((path.parent.name, str(path), content) for path, content in members if path.parent.name)


def _read(photos: list[Photo], detector: Detector, progress: Progress) -> Collection:
    collection = Collection()
    for person, name, source in reported(photos, "Finding faces", progress):
        collection.add_photo(detector, source, name, person)
    return collection
