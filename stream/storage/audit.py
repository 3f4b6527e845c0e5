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
    subject: str | None  # such as a sighting's id, a camera, or what a rename changed
    actor: str | None  # the name of the console's token; none for the command line and Python


def changes(database: Database, limit: int, before: int | None = None) -> list[Change]:
    rows = database.execute(
        "SELECT audit.id, time, action, audit.person_id, name, coalesce(change, subject), actor FROM audit"
        " LEFT JOIN people ON people.id = audit.person_id LEFT JOIN renames ON audit_id = audit.id"
        " WHERE audit.id < ? ORDER BY audit.id DESC LIMIT ?",
        before or LARGEST_ID,
        limit,
    )
    return [Change(number, timestamp(time), *rest) for number, time, *rest in rows]
