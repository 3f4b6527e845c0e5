"""Enrolled people, their photos, and the templates computed from those."""

import difflib
import hashlib
import time
import unicodedata
from dataclasses import dataclass

import numpy as np

from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.portraits import Portrait
from stream.storage.arrays import pack, unpack
from stream.storage.database import Database

LONGEST_NAME = 200  # characters
PEOPLE = "SELECT id, name, (SELECT count(*) FROM photos WHERE person_id = people.id), created FROM people"


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    photos: int
    created: float


class NoSuchPerson(InputError):
    pass


def clean_name(name: str) -> str:
    """The one spelling of a name, however its accents and spaces were typed."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"a name needs 1 to {LONGEST_NAME} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"the name {name!a} holds control characters or is not UTF-8")
    return name


class People:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Person]:
        return [Person(*row) for row in self._db.execute(f"{PEOPLE} ORDER BY name")]

    def get(self, person_id: int) -> Person:
        row = self._db.execute(f"{PEOPLE} WHERE id = ?", person_id).fetchone()
        if row is None:
            raise NoSuchPerson("no such person")
        return Person(*row)

    def names(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT id, name FROM people"))

    def has(self, name: str | None) -> bool:
        return bool(self._db.value("SELECT 1 FROM people WHERE name = ?", name))

    def id_of(self, name: str) -> int:
        name = clean_name(name)
        if found := self._db.value("SELECT id FROM people WHERE name = ?", name):
            return int(found)
        close = difflib.get_close_matches(name, self.names().values(), n=1)
        raise NoSuchPerson(f"nobody named {name} is enrolled" + (f"; did you mean {close[0]}?" if close else ""))

    def add_photo(self, name: str, portrait: Portrait, fingerprint: str, templates: Array) -> bool:
        """Add a photo, and the person if new. Return False if they have this photo already."""
        name, digest = clean_name(name), hashlib.sha256(portrait.jpeg).hexdigest()
        with self._db.transaction():
            owner = self._db.value(
                "SELECT name FROM photos JOIN people ON people.id = person_id WHERE digest = ?", digest
            )
            if owner == name:
                return False
            if owner:
                raise InputError(f"the same photo is already enrolled as {owner}")
            if not self.has(name):  # an ignored insert would use up an id
                self._db.execute("INSERT INTO people VALUES (NULL, ?, ?)", name, time.time())
            person_id = self.id_of(name)
            geometry = pack({"landmarks": portrait.landmarks, "width": np.array(portrait.width)})
            photo_id = self._db.value(
                "INSERT INTO photos VALUES (NULL, ?, ?, ?, ?) RETURNING id", person_id, digest, geometry, portrait.jpeg
            )
            self.set_templates(photo_id, fingerprint, templates)
            self._db.changed("enrolled", person_id)
        return True

    def photo_ids(self, person_id: int) -> list[int]:
        return [row[0] for row in self._db.execute("SELECT id FROM photos WHERE person_id = ? ORDER BY id", person_id)]

    def portrait(self, photo_id: int) -> Portrait | None:
        row = self._db.execute("SELECT image, geometry FROM photos WHERE id = ?", photo_id).fetchone()
        if row is None:
            return None
        geometry = unpack(row[1])
        return Portrait(row[0], geometry["landmarks"], float(geometry["width"]))

    def photos_without_templates(self, fingerprint: str) -> list[int]:
        rows = self._db.execute(
            "SELECT id FROM photos EXCEPT SELECT photo_id FROM templates WHERE fingerprint = ?", fingerprint
        )
        return [row[0] for row in rows]

    def set_templates(self, photo_id: int, fingerprint: str, templates: Array) -> None:
        packed = pack({"rows": templates.astype(np.float16)})
        self._db.execute(
            "REPLACE INTO templates SELECT id, ?, ? FROM photos WHERE id = ?", fingerprint, packed, photo_id
        )

    def templates(self, fingerprint: str) -> tuple[Array, Array]:
        """Return each photo's person id (photos,) and templates (photos, levels, d)."""
        rows = self._db.execute(
            "SELECT person_id, arrays FROM templates JOIN photos ON id = photo_id WHERE fingerprint = ? ORDER BY id",
            fingerprint,
        ).fetchall()
        return np.array([row[0] for row in rows], np.int64), np.array([unpack(row[1])["rows"] for row in rows])

    def rename(self, person_id: int, name: str) -> None:
        name = clean_name(name)
        with self._db.transaction():
            if self._db.value("SELECT 1 FROM people WHERE name = ? AND id != ?", name, person_id):
                raise InputError(f"someone named {name} is already enrolled")
            if not self._db.execute("UPDATE people SET name = ? WHERE id = ?", name, person_id).rowcount:
                raise NoSuchPerson("no such person")
            self._db.changed("renamed", person_id)

    def forget(self, person_id: int) -> None:
        """Erase a person's photos, templates and sightings, faces that resembled them, and SVMs trained on them."""
        with self._db.erasure():
            if not self._db.execute("DELETE FROM people WHERE id = ?", person_id).rowcount:
                raise NoSuchPerson("no such person")
            self._db.execute("DELETE FROM learnt")  # any camera's SVMs may have seen their templates
            self._db.changed("erased", person_id)

    def erase_photo(self, person_id: int, number: int, total: int) -> None:
        """Erase the `number`th of a person's `total` photos. A repeat is refused, as it would hit the next one."""
        with self._db.erasure():
            person = self.get(person_id)
            if person.photos != total:
                raise InputError(f"the photos of {person.name} have changed, and are now {person.photos}; look again")
            if not 0 < number <= total:
                raise NoSuchPerson("no such photo")
            if total == 1:
                raise InputError(f"this is the only photo of {person.name}: add another first, or forget them")
            self._db.execute("DELETE FROM photos WHERE id = ?", self.photo_ids(person_id)[number - 1])
            self._db.execute("DELETE FROM learnt")
            self._db.changed("photo erased", person_id)
