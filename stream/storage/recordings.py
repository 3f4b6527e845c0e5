"""Which recordings have been played, so that none is stored twice and an interrupted batch goes on."""

from collections.abc import Iterable
from typing import NamedTuple

from stream.storage.cameras import Cameras
from stream.storage.database import Database


class Known(NamedTuple):
    content: str
    camera: str
    start: float
    seconds: float
    opening: int  # the last sighting before the run that first met it
    sightings: int | None = None  # how many it gave, once it is finished


class Recordings:
    def __init__(self, database: Database) -> None:
        self._db = database

    def known(self, content: str, camera: str | None) -> Known | None:
        """Under this camera's name or, with None, under any."""
        sql = "SELECT * FROM recordings WHERE content = ?1 AND camera = coalesce(?2, camera) ORDER BY sightings DESC"
        row = self._db.execute(sql, content, camera).fetchone()
        return row and Known(*row)

    def begin(self, recordings: Iterable[Known]) -> None:
        """Take back what an earlier play of each has stored and taught, but for the sightings that users reviewed."""
        theirs = "FROM sightings WHERE recording = ? AND +camera = ? AND +review IS NULL"
        with self._db.transaction():
            for each in recordings:
                self._db.execute("REPLACE INTO recordings VALUES (?, ?, ?, ?, ?, ?)", *each)
                which = each.content, each.camera
                if not self._db.value(f"SELECT 1 {theirs}", *which):
                    continue
                sql = f"SELECT count(*), count(person_id) {theirs} AND (remembered OR displaced_by)"
                if (counts := self._db.execute(sql, *which).fetchone())[0]:
                    Cameras(self._db).take_back(each.camera, *counts)
                sql = "UPDATE sightings SET remembered = has_face, displaced_by = NULL WHERE displaced_by IN"
                self._db.execute(f"{sql} (SELECT seq {theirs})", *which)
                self._db.execute(f"DELETE {theirs}", *which)
                self._db.revise()

    def finish(self, camera: str, contents: Iterable[str]) -> None:
        count = "SELECT count(*) FROM sightings WHERE recording = ?1 AND +camera = ?2"
        sql = f"UPDATE recordings SET sightings = ({count}) WHERE content = ?1 AND camera = ?2"
        with self._db.transaction():
            for content in contents:
                self._db.execute(sql, content, camera)
