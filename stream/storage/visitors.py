"""Unnamed faces that come back. A visitor is only the sightings that share its id, so it goes when their faces do."""

from dataclasses import dataclass

import numpy as np

from recognizer.faces import Array
from stream.storage.database import Database
from stream.storage.faces import NoSuchSighting

COMPARED = 2000  # the latest faces of visitors, with which a new one is compared
PER_MUTED = 8  # and of each muted visitor, however old


@dataclass(frozen=True)
class Visitor:
    id: str
    visits: int
    first: float
    last: float
    latest_sighting: str
    muted: bool


class Visitors:
    def __init__(self, database: Database) -> None:
        self._db = database

    def signatures(self, kind: str, size: int, camera: str, until: int | None) -> tuple[list[str], Array]:
        """Visitors' faces, and whose each is. Those of other cameras count up to sighting number `until`."""
        select = (
            "SELECT seq, visitor, signature FROM sightings INDEXED BY {} CROSS JOIN faces USING (seq) WHERE {}"
            " AND person_id IS NULL AND signature_kind = ?1 AND (camera = ?2 OR seq <= coalesce(?3, seq))"
            " ORDER BY {} DESC LIMIT {}"
        )
        latest = select.format("sightings_of_visitors", "visitor IS NOT NULL", "seq", COMPARED)
        rows = set(self._db.execute(latest, kind, camera, until))
        for muted in self._db.column("SELECT visitor FROM muted"):
            sql = select.format("sightings_by_visitor", "visitor = ?4", "start", PER_MUTED)
            rows |= set(self._db.execute(sql, kind, camera, until, muted))
        whole = sorted(row for row in rows if len(row[2]) == 2 * size)
        return [row[1] for row in whole], np.frombuffer(b"".join(row[2] for row in whole), np.float16).reshape(-1, size)

    def count(self, visitor: str, camera: str, until: int | None) -> int:
        sql = "SELECT count(*) FROM sightings WHERE visitor = ? AND +person_id IS NULL"
        return int(self._db.value(f"{sql} AND (+camera = ? OR seq <= coalesce(?, seq))", visitor, camera, until))

    def is_muted(self, visitor: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM muted WHERE visitor = ?", visitor))

    def seen(self, since: float, until: float, limit: int = -1) -> list[Visitor]:
        """Those who came in this time, the latest first, with all their kept visits."""
        rows = self._db.execute(
            "SELECT visitor, count(*), min(start), max(finish), (SELECT id FROM sightings WHERE visitor = s.visitor"
            " AND +person_id IS NULL ORDER BY start DESC), visitor IN muted FROM sightings s WHERE +person_id IS NULL"
            " AND visitor IN (SELECT visitor FROM sightings INDEXED BY visitors_by_time WHERE visitor IS NOT NULL"
            " AND start >= ? AND start < ?) GROUP BY visitor ORDER BY 4 DESC LIMIT ?",
            since,
            until,
            limit,
        )
        return [
            Visitor(key, count, first, last, latest, bool(muted)) for key, count, first, last, latest, muted in rows
        ]

    def sightings(self, visitor: str) -> list[str]:
        """Their ids, the widest face first."""
        sql = "SELECT id FROM sightings WHERE visitor = ? AND +person_id IS NULL ORDER BY width DESC"
        if not (ids := self._db.column(sql, visitor)):
            raise NoSuchSighting(f"there is no visitor {visitor}, or their faces have expired")
        return ids

    def mute(self, visitor: str, muted: bool) -> None:
        with self._db.transaction():
            self.sightings(visitor)
            self._db.execute(
                "REPLACE INTO muted VALUES (?)" if muted else "DELETE FROM muted WHERE visitor = ?", visitor
            )
            self._db.note("visitor muted" if muted else "visitor unmuted", subject=visitor)
