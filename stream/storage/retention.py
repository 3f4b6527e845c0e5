"""Letting sightings and their faces expire, by age and by size. Enrolled photos never expire."""

import logging

import msgspec

from stream.core.settings import Retention
from stream.storage import clock
from stream.storage.clock import DAY
from stream.storage.database import Database, taking_turns

BATCH = 200  # rows in one transaction, so that a running pipeline never waits long to write
PAGES_AT_ONCE = 2000  # given back to the file system in one transaction

# A user's review is a label that the camera learns from, so its face stays as long as the sighting.
# So does that of a muted visitor, who must be known again.
STRANGERS = (
    "SELECT seq FROM sightings INDEXED BY strangers_by_age WHERE has_face AND person_id IS NULL AND review IS NULL"
    " AND (visitor IS NULL OR visitor NOT IN muted)"
)

log = logging.getLogger(__name__)


def limits_in_force(database: Database, stated: Retention | None) -> Retention:
    """The stated limits, which are then remembered, or else the last ones. A command that is given no config must not
    erase by the defaults what a service keeps for longer."""
    stored = msgspec.json.decode(database.value("SELECT limits FROM retention"), type=Retention)
    if stated not in (None, stored):
        database.execute("UPDATE retention SET limits = ?", msgspec.json.encode(stated).decode())
    return stated or stored


def apply_retention(database: Database, stated: Retention | None) -> None:
    reading = clock.advance(database)
    if reading.doubted is not None:
        log.warning("%s", reading.warning)
    expire(database, limits_in_force(database, stated), reading.now)


def expire(database: Database, limits: Retention, now: float) -> None:
    while _delete(database, "sightings", "SELECT seq FROM sightings WHERE stored < ?", now - limits.days * DAY):
        pass
    while _delete(database, "faces", f"{STRANGERS} AND stored < ?", now - limits.stranger_days * DAY):
        pass
    _shrink(database, limits.megabytes * 1e6)
    gone = "FROM muted WHERE NOT EXISTS (SELECT 1 FROM sightings WHERE visitor = muted.visitor)"
    if database.value(f"SELECT 1 {gone}"):
        database.execute(f"DELETE {gone}")
    database.empty_log()


def give_back_room(database: Database) -> None:
    """Shorten the file by the pages of deleted rows."""
    for _ in range(0, database.value("PRAGMA freelist_count"), PAGES_AT_ONCE):
        with taking_turns():
            database.connection.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
    database.empty_log()


def _shrink(database: Database, most_bytes: float) -> None:
    """Erase the oldest faces, which take most of the room, and then if need be the oldest sightings."""
    if _used_bytes(database) <= most_bytes:
        return
    for table in ("photos", "templates"):  # a large gallery must not crowd out every sighting
        most_bytes += database.value(f"SELECT total(length(padding) + length(content)) FROM {table}")
    faces = "SELECT seq FROM faces CROSS JOIN sightings USING (seq) WHERE review IS NULL ORDER BY seq"
    for table, oldest in (("faces", faces), ("sightings", "SELECT seq FROM sightings ORDER BY seq")):
        while _used_bytes(database) > most_bytes and _delete(database, table, oldest):
            pass


def _used_bytes(database: Database) -> int:
    pages = database.value("PRAGMA page_count") - database.value("PRAGMA freelist_count")
    return int(pages * database.value("PRAGMA page_size"))


def _delete(database: Database, table: str, selection: str, *values: object) -> bool:
    """Delete one batch of the selected rows. Return whether there were any."""
    batch = f"seq IN ({selection} LIMIT {BATCH})"
    if not database.value(f"SELECT EXISTS ({selection})", *values):  # the long search takes no write lock
        return False
    with taking_turns(), database.transaction():
        if database.value(f"SELECT EXISTS (SELECT 1 FROM sightings WHERE {batch} AND +remembered)", *values):
            database.revise()
        database.execute(f"DELETE FROM {table} WHERE {batch}", *values)
    return True
