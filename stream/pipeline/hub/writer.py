"""Storing sightings. The hub leaves it to a thread, so that its loop never waits for the disk or for a lock."""

import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from recognizer.adaptation.records import CameraUpdate
from stream.core.events import Event
from stream.pipeline.hub.grouping import Grouping
from stream.storage import Store
from stream.storage.faces import SeenFace

LIVE_PATIENCE = 0.25  # seconds that a camera's sighting waits for another writer, before it waits in memory


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Record:
    event: Event
    person_id: int | None
    face: SeenFace | None  # without one, nothing is stored
    update: CameraUpdate | None
    revision: int  # of the store, on which it was decided
    grouping: Grouping | None = None


def write(store: Store, record: Record) -> Event | None:
    """Store a sighting with what it taught, and return it with its visitor. None: the store has changed since."""
    store.backlog.store()
    if store.database.revision != record.revision:
        return None
    event = record.grouping.grouped(store, record.event) if record.grouping else record.event
    if not record.face:
        return event
    if not store.backlog:  # or else it takes its place behind those that wait
        try:
            return event if _write_now(store, record, event) else None
        except sqlite3.OperationalError as error:
            cause = store.database.cause(error)
            log.error("sightings cannot be stored (%s); they wait in memory, and events go on", cause)
    store.backlog.hold(event, record.person_id, record.face)
    return event


def mark_finished(store: Store, camera: str, recordings: list[str]) -> None:
    """If this fails, they are only played again."""
    if recordings and not store.backlog:
        with suppress(sqlite3.OperationalError):
            store.recordings.finish(camera, recordings)


def _write_now(store: Store, record: Record, event: Event) -> bool:
    with store.database.transaction():
        if store.database.revision != record.revision:
            return False
        if not store.sightings.add(event, record.person_id, record.face):
            store.database.revise()  # the camera must forget what it has just learnt
        elif record.update:
            store.cameras.save(event.camera, record.update)
    return True


class Writer:
    def __init__(self, store: Store, on_done: Callable[[], None]) -> None:
        """It takes over `store`, and calls `on_done` from its own thread."""
        self._store, self._on_done = store, on_done
        self._thread = ThreadPoolExecutor(1, "writer")
        self._retry: Future[None] | None = None

    def submit[Result](self, work: Callable[[Store], Result]) -> Future[Result]:
        future = self._thread.submit(work, self._store)
        future.add_done_callback(lambda _: self._on_done())
        return future

    def retry(self) -> None:
        """Try again to store the sightings that wait in memory."""
        if self._store.backlog and (self._retry is None or self._retry.done()):
            self._retry = self.submit(lambda store: store.backlog.store())

    def close(self) -> None:
        self._thread.shutdown()
        self._store.close()
