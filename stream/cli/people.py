"""Commands about people and photos."""

import sys
from pathlib import Path

from recognizer.errors import InputError
from stream.cli.options import Common
from stream.cli.progress import complain, counted, progress_bar
from stream.core.times import local

LISTS = (".csv", ".tsv", ".txt")


def enroll(
    paths: list[Path],
    /,
    *,
    name: str | None = None,
    insist: bool = False,
    name_earlier: bool = False,
    id: str | None = None,
    until: str | None = None,
    common: Common = Common(),
) -> None:
    """Enrol people from a folder or a CSV file, or one person with --name.

    Args:
        paths: A folder with a sub-folder or a photo named for each person, a CSV file or, with --name, one person's.
        name: The person's name.
        insist: Also take photos that seem to show someone else, or no person.
        name_earlier: Put the names on these people's earlier, unnamed sightings.
        id: With --name, their id in another system, which events then carry.
        until: With --name, the last day of their consent, after which they are forgotten.
    """
    from stream.tasks.staff_list import details

    if (id or until) and name is None:
        raise InputError("--id and --until are for one person, with --name; for several, use a CSV file")
    with common.open() as farface, progress_bar("Enrolling") as progress:
        if name is not None:
            details(id, until, farface.settings.zone)  # refused before anything is enrolled
            results = [farface.enroll(name, *paths, insist=insist, progress=progress)]
            farface.set_details(name, outside_id=id, until=until)
        elif stray := next((path for path in paths if path.is_file() and path.suffix.lower() not in LISTS), None):
            raise InputError(
                f"{stray}: say who this is with --name; for several people, give their folder or a CSV file"
            )
        elif absent := next((path for path in paths if not path.exists()), None):
            raise InputError(f"{absent}: no such file or folder")
        else:
            results = [
                (farface.enroll_folder if path.is_dir() else farface.enroll_list)(path, progress, insist=insist)
                for path in paths
            ]
        names = sorted({name for result in results for name in result.people}) if name_earlier else []
        named = {name: farface.name_earlier(name) for name in names}
    for result in results:
        for reason in result.refused:
            complain(f"skipped {reason}")
        known = f"; {result.duplicates} already enrolled" if result.duplicates else ""
        photos, persons = sum(result.added.values()), len(result.added)
        print(f"Enrolled {counted(photos, 'photo')} of {counted(persons, 'person', 'people')}{known}.")
        for person, ids in result.earlier.items() if not name_earlier else ():
            seen = counted(len(ids), "earlier unnamed sighting")
            print(f"{person} seems to be in {seen}: see `farface find --person`, or repeat with --name-earlier.")
        for one, other in result.lookalikes:
            complain(
                f"{one} and {other} seem to have the same face, which may then get neither name: see `farface merge`"
            )
    for person, count in named.items():
        if count:
            print(f"Named {counted(count, 'earlier sighting')} as {person}.")


def merge(name: str, into: str, /, *, common: Common = Common()) -> None:
    """Make two enrolled people one, who keeps the photos and sightings of both.

    Args:
        name: The name that goes.
        into: The name that stays.
    """
    with common.open() as farface:
        farface.merge(name, into)
    print(f"Merged {name} into {into}.")


def people(*, json: bool = False, common: Common = Common()) -> None:
    """List the enrolled people.

    Args:
        json: Print one JSON line per person.
    """
    import msgspec

    with common.open() as farface:
        everyone = farface.people()
    for person in everyone:
        until = person.consent_ends and local(person.consent_ends - 1, farface.settings.zone).date().isoformat()
        more = {key: value for key, value in {"outside_id": person.outside_id, "until": until}.items() if value}
        line = msgspec.json.encode({"name": person.name, "photos": person.photos} | more).decode()
        print(line if json else "\t".join([person.name, counted(person.photos, "photo"), *map(str, more.values())]))
    if not everyone:
        print("Nobody is enrolled yet: see `farface enroll --help`.", file=sys.stderr)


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
