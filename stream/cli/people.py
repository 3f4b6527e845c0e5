"""Commands about people and photos."""

import sys
from pathlib import Path

from recognizer.errors import InputError
from stream.cli.options import Common
from stream.cli.progress import complain, progress_bar


def enroll(paths: list[Path], /, *, name: str | None = None, common: Common = Common()) -> None:
    """Enrol people from a folder with one sub-folder each, or one person with --name.

    Args:
        paths: The folder or, with --name, photos, clips and folders of one person.
        name: The person's name.
    """
    with common.open() as farface, progress_bar("Enrolling") as progress:
        if name is not None:
            results = [farface.enroll(name, *paths, progress=progress)]
        elif stray := next((path for path in paths if path.is_file()), None):
            raise InputError(f"{stray}: say who this is with --name, or give a folder with a sub-folder per person")
        elif absent := next((path for path in paths if not path.exists()), None):
            raise InputError(f"{absent}: no such file or folder")
        else:
            results = [farface.enroll_folder(path, progress) for path in paths]
        added = [name for result in results for name in result.added]
        lookalikes = farface.lookalikes(*added) if added else []
    for result in results:
        for reason in result.refused:
            complain(f"skipped {reason}")
        known = f"; {result.duplicates} already enrolled" if result.duplicates else ""
        photos, persons = sum(result.added.values()), len(result.added)
        print(f"Enrolled {_count(photos, 'photo', 'photos')} of {_count(persons, 'person', 'people')}{known}.")
    for one, other in lookalikes:
        complain(f"{one} and {other} seem to have the same face, which may then get neither name: forget one of them")


def people(*, json: bool = False, common: Common = Common()) -> None:
    """List the enrolled people.

    Args:
        json: Print one JSON line per person.
    """
    import msgspec

    with common.open() as farface:
        everyone = farface.people()
    for person in everyone:
        line = msgspec.json.encode({"name": person.name, "photos": person.photos}).decode()
        print(line if json else f"{person.name}\t{_count(person.photos, 'photo', 'photos')}")
    if not everyone:
        print("Nobody is enrolled yet: see `farface enroll --help`.", file=sys.stderr)


def forget(name: str, /, *, common: Common = Common()) -> None:
    """Erase a person's photos, templates and sightings, and what was learnt from them."""
    with common.open() as farface:
        farface.forget(name)
    print(f"Erased {name}.")


def identify(photos: list[Path], /, *, json: bool = False, common: Common = Common()) -> None:
    """Name the faces in photos.

    Args:
        photos: One or more photos.
        json: Print one JSON line per face, with person, score and box.
    """
    import dataclasses

    import msgspec

    failed = False
    with common.open() as farface:
        with progress_bar("Preparing") as progress:
            farface.prepare(progress)
        for photo in photos:
            try:
                if not (matches := farface.identify(photo)):
                    raise InputError(f"{photo}: no face found")
            except InputError as error:
                complain(str(error))
                failed = True
                continue
            shown = str(photo).encode(errors="replace").decode()
            for match in matches:
                if json:
                    print(msgspec.json.encode({"photo": shown} | dataclasses.asdict(match)).decode())
                else:
                    print(f"{shown}\t{match.person or f'({match.reason})'}\t{match.score:.2f}\t{list(match.box)}")
    if failed:
        sys.exit(1)


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
