"""Erasing people, photos and sightings, so that no byte of them stays in the data folder.

One short transaction decides an erasure and lists what must go. The list is then worked off in turns, between which
cameras can store their sightings. Whoever opens the folder after a crash finishes it.
"""

from collections.abc import Iterable

from recognizer.errors import InputError
from stream.storage.database import BUSY_SECONDS, Database, taking_turns
from stream.storage.faces import NoSuchSighting
from stream.storage.people import NoSuchPerson, People

BATCH = 100  # sightings in one turn
PHOTO_KEY = "'photo ' || id || ' ' || checksum"
FACE_KEY = "'face ' || id"
AT_THE_SAME_TIME = (
    "SELECT b.seq FROM sightings a CROSS JOIN sightings b WHERE a.seq = ? AND EXISTS (SELECT 1 FROM frames)"
    " AND b.camera = a.camera AND b.start BETWEEN a.start - 86400 AND a.finish + 5 AND b.finish >= a.start - 5"
)


class Erasure:
    def __init__(self, database: Database) -> None:
        self._db, self._people = database, People(database)

    def person(self, person_id: int, also: Iterable[int] = ()) -> None:
        """Erase a person with their sightings, those numbered in `also`, and unnamed faces that resembled them."""
        with self._db.transaction():
            self._people.get(person_id)
            self._db.execute(
                "UPDATE people SET checksum = NULL, name = NULL, outside_id = NULL WHERE id = ?", person_id
            )
            self._db.execute("UPDATE enrolments SET person_id = NULL WHERE person_id = ?", person_id)
            for table in ("photos", "renames"):
                self._db.execute(f"DELETE FROM {table} WHERE person_id = ?", person_id)
            self._list("likely_id = ? AND +person_id IS NULL AND review IS NULL", person_id, whole=False)
            self._list("person_id = ?", person_id)
            self._list_each(also)
            # A user has said that these are other people. Their faces now expire like any stranger's.
            self._db.execute("UPDATE sightings SET review = NULL WHERE named_id = ? AND review = 'rejected'", person_id)
            self._db.changed("erased", person_id)
        self.finish()

    def photo(self, person_id: int, number: int, total: int) -> None:
        """Erase the `number`th of a person's `total` photos. A repeat is refused, as it would hit the next one."""
        with self._db.transaction():
            person = self._people.get(person_id)
            if person.photos != total:
                raise InputError(f"the photos of {person.name} have changed, and are now {person.photos}; look again")
            if not 0 < number <= total:
                raise NoSuchPerson("no such photo")
            if total == 1:
                raise InputError(f"this is the only photo of {person.name}: add another first, or forget them")
            photo_id = self._people.photo_ids(person_id)[number - 1]
            self._db.execute(f"REPLACE INTO erased SELECT {PHOTO_KEY} FROM photos WHERE id = ?", photo_id)
            self._db.execute("DELETE FROM photos WHERE id = ?", photo_id)
            self._db.changed("photo erased", person_id)
        self.finish()

    def sighting(self, sighting_id: str) -> None:
        with self._db.transaction():
            if not self._list("id = ?", sighting_id):
                raise NoSuchSighting("no such sighting")
            self._db.changed("sighting erased", subject=sighting_id)
        self.finish()

    def sightings(self, sighting_ids: Iterable[str]) -> int:
        """Erase the sightings of one face, and return how many were still there."""
        with self._db.transaction():
            if count := sum(self._list("id = ?", sighting_id) for sighting_id in set(sighting_ids)):
                self._db.changed("face erased", subject=str(count))
        self.finish()
        return count

    def repeat(self, keys: Iterable[str]) -> None:
        """Erase the photos and sightings that another copy of this database has erased."""
        with self._db.transaction():
            self._db.connection.executemany("REPLACE INTO erased VALUES (?)", ((key,) for key in keys))
            self._db.execute(f"DELETE FROM photos WHERE {PHOTO_KEY} IN erased")
            self._list(f"{FACE_KEY} IN erased", whole=False)
            self._list("id IN erased")
        self.finish()

    @property
    def is_unfinished(self) -> bool:
        sql = "SELECT EXISTS (SELECT 1 FROM erasing) OR EXISTS (SELECT 1 FROM people WHERE checksum IS NULL)"
        return bool(self._db.value(sql))

    def finish(self) -> None:
        while self.is_unfinished:
            with taking_turns(), self._db.transaction():
                self._erase_some()
        if not self._db.empty_log(BUSY_SECONDS):
            raise InputError(
                f"erased, but another program is reading {self._db.path}, so copies stay in its log until farface next"
                " opens it"
            )

    def _list(self, condition: str, *values: object, whole: bool = True) -> int:
        sql = f"REPLACE INTO erasing SELECT seq, {whole:d} FROM sightings WHERE {condition}"
        return self._db.execute(sql, *values).rowcount

    def _list_each(self, seqs: Iterable[int]) -> None:
        for seq in seqs:
            self._list("seq = ?", seq)

    def _erase_some(self) -> None:
        batch = self._db.execute("SELECT seq, whole FROM erasing LIMIT ?", BATCH).fetchall()
        for seq, whole in batch:
            if self._db.value("SELECT remembered FROM sightings WHERE seq = ?", seq):
                self._db.revise()
            self._db.execute(
                f"REPLACE INTO erased SELECT {'id' if whole else FACE_KEY} FROM sightings WHERE seq = ?", seq
            )
            self._db.execute(f"DELETE FROM frames WHERE seq IN ({AT_THE_SAME_TIME})", seq)  # they show this face too
            self._db.execute(f"DELETE FROM {'sightings' if whole else 'faces'} WHERE seq = ?", seq)
            self._db.execute("DELETE FROM erasing WHERE seq = ?", seq)
        if not batch:
            self._db.execute("DELETE FROM people WHERE checksum IS NULL")
