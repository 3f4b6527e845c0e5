"""Whose photos a folder holds: a sub-folder or a file for each person, or the folders of other programs."""

import re
from collections.abc import Sequence
from pathlib import Path

from recognizer.errors import InputError
from recognizer.photos import files_below, files_by_person, is_photo
from stream.tasks.enrol import Enrolment, Offer, Refusal

UNSORTED = "train"  # the folder in which Frigate keeps every face that it saw, beside those of its people
LIBRARIES = ("clips/faces", ".storage/train")  # where Frigate and Double Take keep their people
NO_NAME = re.compile(
    r"(?i)[\W\d_]*|(img|dsc[nf]?|pxl|p|image|photo|picture|scan|screenshot|whatsapp image)([\W\d_].*)?|[\da-f-]{20,}"
)
HINT = "for one person's photos give --name, and for a list a CSV file"
COUNTER = re.compile(r"\s*\(\d+\)$|[ _-]\d$| - Copy$")


def offers_of_one(name: str, sources: Sequence[Path | bytes], result: Enrolment) -> list[Offer]:
    offers = []
    for source in sources:
        if isinstance(source, Path) and source.is_dir():
            offers += _offers_from(name, files_below(source), source, result)
        else:
            offers.append(Offer(name, source, str(source) if isinstance(source, Path) else "the photo", required=True))
    return offers


def offers_of_many(folder: Path, result: Enrolment) -> list[Offer]:
    folder = _library(folder)
    people, offers = files_by_person(folder), []
    if not any(is_photo(file) for files in people.values() for file in files) and (
        flat := _by_file_name(folder, result)
    ):
        return flat
    if not any(people.values()):
        raise InputError(
            f"{folder}: holds no photos that are named for people, nor a sub-folder for each person; {HINT}"
        )
    loose = filter(is_photo, sorted(folder.iterdir()))
    result.refusals += [Refusal(str(path), "is in no person's sub-folder") for path in loose]
    for name, files in people.items():
        if name == UNSORTED:
            reason = "is where Frigate keeps unsorted faces; if it is a person, enrol it with --name"
            result.refusals.append(Refusal(str(folder / name), reason))
        else:
            offers += _offers_from(name, files, folder / name, result)
    return offers


def _library(folder: Path) -> Path:
    """Given another program's folder, the part of it that has a sub-folder for each person."""
    for place in LIBRARIES:
        for inner in (folder / place, folder / Path(place).name):
            is_theirs = inner.parts[-2:] == Path(place).parts or (
                inner.name == UNSORTED and (folder / "matches").is_dir()
            )
            if is_theirs and inner.is_dir():
                return inner
    return folder


def _by_file_name(folder: Path, result: Enrolment) -> list[Offer]:
    photos = list(filter(is_photo, sorted(folder.iterdir())))
    nameless = [photo for photo in photos if NO_NAME.fullmatch(photo.stem)]
    result.refusals += [Refusal(str(photo), "is not named for a person") for photo in nameless]
    return [Offer(COUNTER.sub("", photo.stem), photo, str(photo)) for photo in photos if photo not in nameless]


def _offers_from(name: str, files: list[Path], folder: Path, result: Enrolment) -> list[Offer]:
    if not files:
        result.refusals.append(Refusal(str(folder), "holds no photos"))
    return [Offer(name, file, str(file)) for file in files]
