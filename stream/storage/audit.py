"""Reading the record of users' changes, newest first."""

from dataclasses import dataclass

from stream.core.events import timestamp
from stream.storage.database import Database

LARGEST_ID = 2**63 - 1  # that SQLite can hold


@dataclass(frozen=True)
class Change:
    id: int
    time: str
    action: str
    person_id: int | None
    person: str | None  # their name today; none once they are erased
    subject: str | None  # a sighting's id or a camera


def changes(database: Database, limit: int, before: int | None = None) -> list[Change]:
    rows = database.execute(
        "SELECT audit.id, time, action, person_id, name, subject FROM audit LEFT JOIN people ON people.id = person_id"
        " WHERE audit.id < ? ORDER BY audit.id DESC LIMIT ?",
        before or LARGEST_ID,
        limit,
    )
    return [Change(number, timestamp(time), *rest) for number, time, *rest in rows]
