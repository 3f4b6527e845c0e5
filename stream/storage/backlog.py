"""Sightings that wait in memory while the database cannot be written, as on a full disk."""

import logging
import sqlite3
from collections import deque
from dataclasses import replace

from stream.core.events import Event
from stream.storage.database import BUSY_SECONDS, Database
from stream.storage.faces import SeenFace
from stream.storage.people import People
from stream.storage.sightings import Sightings

MOST_WAITING = 2000  # sightings: a day at a busy door, in some tens of megabytes
BATCH = 20  # in one transaction, so that a little room is of use

log = logging.getLogger(__name__)


class Backlog:
    def __init__(self, database: Database, people: People, sightings: Sightings) -> None:
        self._db, self._people, self._sightings = database, people, sightings
        self._waiting: deque[tuple[Event, int | None, SeenFace | None]] = deque(maxlen=MOST_WAITING)
        self._lost = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def hold(self, event: Event, person_id: int | None, face: SeenFace) -> None:
        if len(self._waiting) == MOST_WAITING:
            self._lost += 1
            if self._lost == 1:
                log.error("%d sightings wait to be stored; from now on the oldest are lost", MOST_WAITING)
        self._waiting.append((event, person_id, replace(face, remembered=False)))

    def store(self) -> None:
        """Store as many as there is room for, oldest first."""
        if not self._waiting:
            return
        try:
            self._drop_the_forgotten()
            while self._waiting:
                self._store_batch()
        except sqlite3.OperationalError, sqlite3.IntegrityError:  # the second: someone was forgotten just now
            return
        log.warning("the database can be written again; %d sightings were lost", self._lost)
        self._lost = 0

    def close(self) -> None:
        if self._waiting:
            self._db.wait_for_locks(BUSY_SECONDS)
            self.store()
        if self._waiting:
            log.error("stopped with %d sightings that could not be stored", len(self._waiting) + self._lost)

    def _drop_the_forgotten(self) -> None:
        known = {None, *self._people.names()}
        kept = [
            (event, person_id, face if face and face.likely_id in known else None)
            for event, person_id, face in self._waiting
            if person_id in known
        ]
        self._waiting = deque(kept, MOST_WAITING)

    def _store_batch(self) -> None:
        count = min(BATCH, len(self._waiting))
        with self._db.transaction():
            for index in range(count):
                self._sightings.add(*self._waiting[index])
            self._db.revise()  # what the cameras learnt meanwhile was not kept, so they go back to what was
        for _ in range(count):
            self._waiting.popleft()
