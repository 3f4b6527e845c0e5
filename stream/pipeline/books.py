"""A run's view of the store: who is enrolled, what cameras have learnt, and where sightings are recorded."""

import logging
import sqlite3

from recognizer.identity.records import Lesson
from stream.config import Camera
from stream.events import Event
from stream.pipeline.messages import Draw, Enrolled, Recall
from stream.storage import Store
from stream.storage.sightings import SeenFace

log = logging.getLogger(__name__)


class Books:
    def __init__(self, store: Store, fingerprint: str) -> None:
        self.fingerprint, self._store = fingerprint, store
        self.opening_seq = store.sightings.last_seq
        self.reload()

    def is_stale(self) -> bool:
        """Whether someone has enrolled, forgotten, reviewed or reset since the last reload.

        A run asks this all the time, so it is also the moment to try sightings that are waiting for room.
        """
        self._store.backlog.store()
        return self._store.database.revision != self._revision

    def reload(self) -> None:
        self._revision = self._store.database.revision  # read first: a change that slips in makes us stale again
        self._names = self._store.people.names()

    def name(self, person_id: int | None) -> str | None:
        return None if person_id is None else self._names.get(person_id)

    def enrolled(self) -> Enrolled:
        return Enrolled(*self._store.people.templates(self.fingerprint))

    def recall(self, camera: str) -> Recall:
        cameras = self._store.cameras
        return Recall(camera, cameras.memory(camera, self.fingerprint), cameras.state(camera, self.fingerprint))

    def areas(self, name: str, camera: Camera) -> Draw:
        return Draw(name, *(self._store.cameras.areas(name) or (camera.zones, camera.masks)))

    def record(self, event: Event, person_id: int | None, face: SeenFace, lesson: Lesson | None) -> bool:
        """Store a sighting with what it taught, unless it was decided on data that has changed since."""
        if self.is_stale():
            return False
        if not self._store.backlog:  # or else it takes its place behind those that wait
            try:
                return self._write(event, person_id, face, lesson)
            except sqlite3.OperationalError as error:
                cause = self._store.database.cause(error)
                log.error("sightings cannot be stored (%s); they wait in memory, and events go on", cause)
        self._store.backlog.hold(event, person_id, face)
        return True

    def _write(self, event: Event, person_id: int | None, face: SeenFace, lesson: Lesson | None) -> bool:
        with self._store.database.transaction():
            if self._store.database.revision != self._revision:
                return False
            self._store.sightings.add(event, person_id, face)
            if lesson:
                self._store.cameras.save(event.camera, self.fingerprint, lesson)
        return True
