"""Letting sightings and their faces expire, by age and by size. Enrolled photos never expire."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from recognizer.errors import InputError
from stream.config import Retention, Settings
from stream.periodic import every
from stream.storage.database import Database

PASS_SECONDS = 600  # rare, since a pass that expires a remembered visit makes the recognizers reload
BATCH = 200  # rows in one transaction, so that a running pipeline never waits long to write
READER_SECONDS = 1  # to wait for a reader, such as a backup, before leaving the log to the next pass
DAY = 86_400

# A user's review is a label that the camera learns from, so its face stays as long as the sighting.
UNREVIEWED_FACES = "SELECT seq FROM sightings CROSS JOIN faces USING (seq) WHERE review IS NULL"

log = logging.getLogger(__name__)


@contextmanager
def expiring(settings: Settings) -> Iterator[None]:
    """Apply the retention limits now, and then regularly until the block ends."""

    def one_pass() -> None:
        try:
            with closing(Database(settings.data)) as database:
                expire(database, settings.retention, time.time())
        except (sqlite3.OperationalError, InputError) as error:
            log.warning("old sightings could not be erased yet: %s", error)

    one_pass()
    with every(PASS_SECONDS, one_pass):
        yield


def expire(database: Database, limits: Retention, now: float) -> None:
    old = "SELECT seq FROM sightings WHERE stored < ?"
    while _delete(database, "sightings", old, now - limits.days * DAY):
        pass
    strangers = f"{UNREVIEWED_FACES} AND +person_id IS NULL AND stored < ? ORDER BY stored DESC"
    while _delete(database, "faces", strangers, now - limits.stranger_days * DAY):
        pass
    _shrink(database, limits.megabytes * 1e6)
    if database.value("PRAGMA freelist_count") or database.connection.total_changes:
        database.scrub(READER_SECONDS)


def _shrink(database: Database, most_bytes: float) -> None:
    """Erase the oldest faces, which take most of the room, and then if need be the oldest sightings."""
    if _used_bytes(database) <= most_bytes:
        return
    most_bytes += database.value(  # a large gallery must not crowd out every sighting
        "SELECT (SELECT total(length(image)) FROM photos) + (SELECT total(length(arrays)) FROM templates)"
    )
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
    with database.transaction():
        if database.value(f"SELECT EXISTS (SELECT 1 FROM faces WHERE {batch} AND +remembered_by NOT NULL)", *values):
            database.revise()
        database.execute(f"DELETE FROM {table} WHERE {batch}", *values)
    return True
