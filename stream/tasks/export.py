"""A search's sightings with their pictures, as someone who asks for their data is given them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from recognizer.errors import InputError
from stream.outputs.spreadsheet import as_csv
from stream.storage import Store
from stream.storage.faces import NoSuchSighting
from stream.tasks.find import SearchResult


def exported_files(store: Store, result: SearchResult) -> Iterator[tuple[str, bytes]]:
    person = store.people.named(result.person) if result.person else None
    store.database.note("exported", person.id if person else None, str(len(result.sightings)))
    yield "sightings.csv", "".join(as_csv([[found.entry for found in result.sightings]])).encode()
    yield "sightings.jsonl", b"".join(found.event.json() + b"\n" for found in result.sightings)
    for found in result.sightings:
        with suppress(NoSuchSighting):  # its picture has expired
            yield f"sighting-{found.event.id}.jpg", store.faces.best_shot(found.event.id)[0]
    for number, photo_id in enumerate(store.people.photo_ids(person.id) if person else [], 1):
        if portrait := store.people.portrait(photo_id):
            yield f"enrolled-{number}.jpg", portrait.jpeg


def check_export_folder(folder: Path, data: Path) -> None:
    if folder.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{folder}: is in the data folder, where no erasure would reach it")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not a new or empty folder, so the export could mix with other files")


def export(store: Store, result: SearchResult, folder: Path) -> None:
    check_export_folder(folder, store.database.path.parent)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, content in exported_files(store, result):
        with open(folder / name, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(content)
