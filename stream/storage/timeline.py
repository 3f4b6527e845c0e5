"""Reading sightings newest first, a page at a time. A page costs the same however deep it lies."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from stream.core.events import Event
from stream.storage.database import Database
from stream.storage.faces import NoSuchSighting
from stream.storage.sightings import EVENT_COLUMNS, WITH_NAMES, as_event

SELECT = (
    "SELECT start, seq, person_id, named_id, (SELECT name FROM people WHERE id = named_id), review,"
    f" has_face, seq IN (SELECT seq FROM frames), {EVENT_COLUMNS} FROM {WITH_NAMES}"
)
EXPORT_PAGE = 1000  # rows a query: no read stays open long enough to keep erased data in the log

Place = tuple[float, int]
"""Where a sighting stands in the timeline: its start, then its number."""
Review = Literal["confirmed", "corrected", "rejected"]


@dataclass(frozen=True)
class Filter:
    person_id: int | None = None
    unnamed: bool = False
    camera: str | None = None
    since: float = -math.inf
    until: float = math.inf  # not included
    visitor: str | None = None


@dataclass(frozen=True)
class Entry:
    place: Place
    person_id: int | None
    named_id: int | None  # whom the recognizer named, before any review
    named: str | None
    review: Review | None
    has_picture: bool
    has_frame: bool
    event: Event


@dataclass(frozen=True)
class Presence:
    person_id: int
    person: str
    outside_id: str | None
    first: float
    last: float
    visits: int


class Timeline:
    def __init__(self, database: Database) -> None:
        self._db = database

    def page(self, wanted: Filter, limit: int, before: Place | None = None) -> list[Entry]:
        # One upper bound, since SQLite would seek to only one of two.
        end = min((wanted.until, 0), before or (math.inf, 0))
        terms: dict[str, tuple[object, ...]] = {"start >= ?": (wanted.since,), "(start, seq) < (?, ?)": end}
        if wanted.person_id is not None:
            terms["person_id = ?"] = (wanted.person_id,)
        if wanted.unnamed:
            terms["person_id IS NULL"] = ()
        if wanted.camera is not None:
            terms["camera = ?"] = (wanted.camera,)
        if wanted.visitor is not None:
            terms["visitor = ?"] = (wanted.visitor,)
        if wanted.unnamed and wanted.person_id is not None:
            return []
        sql = f"{SELECT} WHERE {' AND '.join(terms)} ORDER BY start DESC, seq DESC LIMIT ?"
        values = [value for some in terms.values() for value in some]
        return [_entry(row) for row in self._db.execute(sql, *values, limit)]

    def pages(self, wanted: Filter) -> Iterator[list[Entry]]:
        before = None
        while entries := self.page(wanted, EXPORT_PAGE, before):
            yield entries
            before = entries[-1].place

    def one(self, sighting_id: str) -> Entry:
        row = self._db.execute(f"{SELECT} WHERE sightings.id = ?", sighting_id).fetchone()
        if row is None:
            raise NoSuchSighting("no such sighting")
        return _entry(row)

    def numbered(self, seqs: Iterable[int]) -> list[Entry]:
        """Those of these sightings that are still there."""
        return [_entry(row) for seq in seqs for row in self._db.execute(f"{SELECT} WHERE seq = ?", seq)]

    def presence(self, wanted: Filter) -> list[Presence]:
        """For each enrolled person who was seen, by name."""
        sql = (
            "SELECT person_id, name, outside_id, min(start), max(finish), count(*) FROM sightings"
            " INDEXED BY sightings_by_time CROSS JOIN people ON people.id = person_id WHERE start >= ? AND start < ?"
            " AND name IS NOT NULL AND camera = coalesce(?, camera) AND person_id = coalesce(?, person_id)"
            " GROUP BY person_id ORDER BY name"
        )
        return [
            Presence(*row) for row in self._db.execute(sql, wanted.since, wanted.until, wanted.camera, wanted.person_id)
        ]

    def next_start(self, since: float) -> float | None:
        start: float | None = self._db.value("SELECT min(start) FROM sightings WHERE start >= ?", since)
        return start

    def cameras(self) -> list[str]:
        """The cameras that have sightings. It hops from each to the next, where DISTINCT may read every row."""
        rows = self._db.execute(
            "WITH RECURSIVE found (name) AS (SELECT min(camera) FROM sightings UNION ALL"
            " SELECT (SELECT min(camera) FROM sightings WHERE camera > name) FROM found WHERE name IS NOT NULL)"
            " SELECT name FROM found WHERE name IS NOT NULL"
        )
        return [row[0] for row in rows]


def _entry(row: tuple[Any, ...]) -> Entry:
    start, seq, person_id, named_id, named, review, has_picture, has_frame = row[:8]
    return Entry(
        (start, seq), person_id, named_id, named, review, bool(has_picture), bool(has_frame), as_event(row[8:])
    )
