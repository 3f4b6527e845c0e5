"""Enrolled people, their photos, and the templates computed from those."""

import difflib
import logging
import time
import zlib
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from recognizer.enrolment.portraits import Portrait
from recognizer.errors import InputError
from recognizer.faces import Array
from stream.storage.database import Database
from stream.storage.names import clean_name, name_checksum, name_key
from stream.storage.private import is_intact, pack, padding, unpack

PEOPLE = (
    "SELECT id, name, (SELECT count(*) FROM photos WHERE person_id = people.id), created, outside_id, consent_ends"
    " FROM people WHERE name IS NOT NULL"
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    photos: int
    created: float
    outside_id: str | None = None
    consent_ends: float | None = None  # Unix time at which they are forgotten


class NoSuchPerson(InputError):
    pass


def photo_columns(portrait: Portrait) -> dict[str, object]:
    content = pack({"jpeg": portrait.jpeg, "landmarks": portrait.landmarks, "width": np.array(portrait.width)})
    return {"checksum": zlib.crc32(portrait.jpeg), "content": content}


class People:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Person]:
        return [Person(*row) for row in self._db.execute(f"{PEOPLE} ORDER BY name")]

    def get(self, person_id: int) -> Person:
        row = self._db.execute(f"{PEOPLE} AND id = ?", person_id).fetchone()
        if row is None:
            raise NoSuchPerson("no such person")
        return Person(*row)

    def names(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT id, name FROM people WHERE name IS NOT NULL"))

    def named(self, name: str) -> Person | None:
        """Whoever has this name in any spelling. Format 1 let spellings be different people, so the exact one wins."""
        found = [Person(*row) for row in self._db.execute(f"{PEOPLE} AND checksum = ?", name_checksum(name))]
        alike = [person for person in found if name_key(person.name) == name_key(name)]
        return min(alike, key=lambda person: (person.name != name, person.id), default=None)

    def id_of(self, name: str) -> int:
        if person := self.named(name):
            return person.id
        name = clean_name(name)
        close = difflib.get_close_matches(name, self.names().values(), n=1)
        raise NoSuchPerson(f"nobody named {name} is enrolled" + (f"; did you mean {close[0]}?" if close else ""))

    def owner(self, portrait: Portrait) -> Person | None:
        """Whoever has this very photo."""
        rows = self._db.execute("SELECT id, person_id FROM photos WHERE checksum = ?", zlib.crc32(portrait.jpeg))
        for photo_id, person_id in rows.fetchall():
            if (stored := self.portrait(photo_id)) and stored.jpeg == portrait.jpeg:
                return self.get(person_id)
        return None

    def add_photo(self, name: str, portrait: Portrait, fingerprint: str, templates: Array) -> bool:
        """Add a photo, and the person if new. Return False if they have this photo already."""
        name = clean_name(name)
        with self._db.transaction():
            person, owner = self.named(name), self.owner(portrait)
            if owner and owner != person:
                raise InputError(f"the same photo is already enrolled as {owner.name}")
            if owner:
                return False
            person_id = person.id if person else self._add(name)
            photo_id = self._db.put("photos", person_id=person_id, **photo_columns(portrait))
            self.set_templates(photo_id, fingerprint, templates)
            self._db.changed("enrolled", person_id)
        return True

    def photo_ids(self, person_id: int) -> list[int]:
        return self._db.column("SELECT id FROM photos WHERE person_id = ? ORDER BY id", person_id)

    def portrait(self, photo_id: int) -> Portrait | None:
        if (content := self._db.value("SELECT content FROM photos WHERE id = ?", photo_id)) is None:
            return None
        parts = unpack(content)
        return Portrait(parts["jpeg"].tobytes(), parts["landmarks"], float(parts["width"]))

    def photos_without_templates(self, fingerprint: str) -> list[int]:
        sql = "SELECT id FROM photos EXCEPT SELECT photo_id FROM templates WHERE fingerprint = ?"
        return self._db.column(sql, fingerprint)

    def set_templates(self, photo_id: int, fingerprint: str, templates: Array) -> None:
        if self._db.value("SELECT 1 FROM photos WHERE id = ?", photo_id):
            content = pack({"rows": templates.astype(np.float16)})
            self._db.put("templates", photo_id=photo_id, fingerprint=fingerprint, content=content)

    def templates(self, fingerprint: str, of: Collection[int] | None = None) -> tuple[Array, Array]:
        """Return each photo's person id (photos,) and templates (photos, levels, d), for everyone or for some."""
        some = "" if of is None else f"AND person_id IN ({','.join(map(str, of))})"
        sql = "SELECT id, person_id, templates.content FROM photos CROSS JOIN templates ON id = photo_id"
        owners, templates = [], []
        for photo_id, owner, content in self._db.execute(
            f"{sql} WHERE fingerprint = ? {some} ORDER BY id", fingerprint
        ).fetchall():
            if is_intact(content):
                owners.append(owner)
                templates.append(unpack(content)["rows"])
            else:
                log.warning("a stored template is damaged, and will be computed again from its photo")
                self._db.execute("DELETE FROM templates WHERE photo_id = ?", photo_id)
                self._db.revise()
        return np.array(owners, np.int64), np.array(templates)

    def rename(self, person_id: int, name: str) -> None:
        name = clean_name(name)
        with self._db.transaction():
            person = self.get(person_id)
            if (other := self.named(name)) and other.id != person_id:
                raise InputError(f"someone named {other.name} is already enrolled; if they are one person, merge them")
            self._write(replace(person, name=name))
            entry = self._db.note("renamed", person_id)
            self._db.put("renames", audit_id=entry, person_id=person_id, change=f"{person.name} → {name}")
            self._db.revise()

    def set_details(self, person_id: int, outside_id: str | None, consent_ends: float | None) -> None:
        outside_id = outside_id and clean_name(outside_id)
        with self._db.transaction():
            person = self.get(person_id)
            if (outside_id, consent_ends) == (person.outside_id, person.consent_ends):
                return
            if other := self._db.value(
                "SELECT name FROM people WHERE outside_id = ? AND id != ?", outside_id, person_id
            ):
                raise InputError(f"the id {outside_id} is already that of {other}")
            self._write(replace(person, outside_id=outside_id, consent_ends=consent_ends))
            self._db.changed("details changed", person_id)

    def outside_ids(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT id, outside_id FROM people WHERE outside_id IS NOT NULL"))

    def without_consent(self, now: float) -> list[int]:
        return self._db.column("SELECT id FROM people WHERE consent_ends <= ? AND name IS NOT NULL", now)

    def merge(self, person_id: int, into: int) -> None:
        """Give one person's photos and sightings to another, and drop their name."""
        with self._db.transaction():
            if (going := self.get(person_id)) == (staying := self.get(into)):
                raise InputError("name two different people to merge")
            ends = min(filter(None, (going.consent_ends, staying.consent_ends)), default=None)
            self._write(replace(staying, outside_id=staying.outside_id or going.outside_id, consent_ends=ends))
            for table, column in (
                *((table, "person_id") for table in ("photos", "sightings", "enrolments", "audit")),
                ("sightings", "named_id"),
                ("sightings", "likely_id"),
            ):
                self._db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", into, person_id)
            self._db.execute(
                "UPDATE sightings SET review = 'confirmed' WHERE review = 'corrected' AND ? = named_id"
                " AND named_id = person_id",
                into,
            )
            self._db.execute("DELETE FROM people WHERE id = ?", person_id)
            self._db.changed("merged", into, str(person_id))

    def _write(self, person: Person) -> None:
        values = name_checksum(person.name), person.consent_ends, person.name, person.outside_id
        sql = "UPDATE people SET checksum = ?, consent_ends = ?, name = ?, outside_id = ?, padding = ? WHERE id = ?"
        self._db.execute(sql, *values, padding(person.created, *values), person.id)

    def _add(self, name: str) -> int:
        now = time.time()
        person_id = self._db.put(
            "people", created=now, checksum=name_checksum(name), consent_ends=None, name=name, outside_id=None
        )
        self._db.execute("INSERT INTO enrolments VALUES (?, ?)", now, person_id)
        return person_id
