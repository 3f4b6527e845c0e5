"""Commands that search the stored faces, and erase them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.errors import InputError
from stream.cli.options import Common
from stream.cli.progress import complain, counted, printable, progress_bar

if TYPE_CHECKING:
    from stream.api import SearchResult


def find(
    photo: Path | None = None,
    /,
    *,
    person: str | None = None,
    json: bool = False,
    export: Path | None = None,
    common: Common = Common(),
) -> None:
    """List the stored sightings of a face, oldest first.

    Args:
        photo: A photo of one person, enrolled or not.
        person: Instead of a photo, the name of an enrolled person.
        json: Print one JSON line per sighting: its event, with the likeness.
        export: Also write them, with their pictures, into this new or empty folder.
    """
    import msgspec

    from stream.tasks.export import check_export_folder

    with common.open() as farface, progress_bar("Preparing") as progress:
        if export:
            check_export_folder(export, farface.settings.data)
        result = farface.find(photo, person=person, progress=progress)
        if export:
            farface.export(result, export)
    if json:
        for found in result.sightings:
            print(msgspec.json.encode(msgspec.to_builtins(found.event) | {"likeness": found.likeness}).decode())
    else:
        _list(result)
    if not result.sightings:
        print("No stored sighting shows this face.", file=sys.stderr)
    if export:
        print(
            f"Wrote {export}. Look through it before you hand it over: it may show look-alikes.",
            file=sys.stderr,
        )


def forget(
    name: str | None = None, /, *, photo: Path | None = None, yes: bool = False, common: Common = Common()
) -> None:
    """Erase a person's photos and sightings, every stored face of theirs, and what was learnt from them.

    Args:
        name: An enrolled person.
        photo: Instead of a name, a photo of someone who is not enrolled. What will go is shown first.
        yes: Do not ask.
    """
    if (name is None) == (photo is None):
        raise InputError("give either the NAME of an enrolled person, or --photo")
    with common.open() as farface:
        if name is not None:
            with progress_bar("Preparing") as progress:
                farface.forget(name, progress)
            print(f"Erased {name}.")
            return
        with progress_bar("Preparing") as progress:
            result = farface.find(photo, progress=progress)
        if result.person is None:
            _list(result)
            if result.sightings and not yes and not _agrees(f"Erase {counted(len(result.sightings), 'sighting')}?"):
                complain("nothing was erased; add --yes to erase without being asked")
                sys.exit(1)
        print(f"Erased {counted(farface.forget_found(result), 'sighting')}.")


def _list(result: SearchResult) -> None:
    for found in result.sightings:
        event, likeness = found.event, "" if found.likeness is None else f"{found.likeness:.2f}"
        cells = event.start, event.camera, event.person or f"({event.reason})", likeness, event.id
        print(*map(printable, cells), sep="\t")


def _agrees(question: str) -> bool:
    print(f"{question} This cannot be undone. [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer.endswith("\n"):
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")
