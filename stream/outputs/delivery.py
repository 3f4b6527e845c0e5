"""Delivering events to one output: sightings from the store until each is acknowledged, and the others at once."""

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from recognizer.errors import InputError
from recognizer.faces import Image
from recognizer.photos import as_jpeg
from stream.core.events import Event
from stream.outputs.monitor import Monitor
from stream.storage import Store

POLL_SECONDS = 1.0  # between looks for changes that come with no event, such as an enrolment
RETRY_SECONDS = (0.5, 1, 2, 4, 8)  # the last repeats
FRESH_SECONDS = 10  # an older `identified` would set off automations for someone who has gone
MOST_FRESH = 256
PARTING_SECONDS = 10  # at the end of a run, to deliver what is left
SAVE_EVERY = 50  # sightings between writes of the cursor while catching up, so the most that a crash repeats

log = logging.getLogger(__name__)


class Undelivered(Exception):
    """The receiver did not acknowledge. The message is safe to log."""


class Refused(Undelivered):
    """The receiver is there, but will not take this."""


def network_cause(error: Exception) -> str:
    """What went wrong, without quoting an address or anything that the receiver sent."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return getattr(error, "strerror", None) or type(error).__name__


class Output(Protocol):
    key: str  # of its cursor
    label: str  # for logs and metrics
    pictures: bool  # whether events come with their face

    def refresh(self, store: Store) -> None:
        """Connect if need be, and bring whatever the receiver keeps up to date."""

    def send(self, event: Event, picture: bytes | None) -> None:
        """Return once the receiver has acknowledged the event, or raise Undelivered."""

    def close(self) -> None: ...


class Delivery:
    """One output's thread and connection to the store, so that a slow receiver delays nobody else."""

    def __init__(self, output: Output, data: Path, monitor: Monitor) -> None:
        self.output, self._store, self._monitor = output, Store(data), monitor
        self.problem: str | None = None
        self.delivered = self.failures = 0
        self._saved = self._store.cursors.get(output.key)
        self._cursor = self._newest = self._store.sightings.last_seq
        if self._saved is not None:
            self._cursor = self._saved
        self._save()
        self._fresh: deque[tuple[float, Event, Image | None]] = deque(maxlen=MOST_FRESH)
        self._news, self._parting = threading.Event(), threading.Event()
        self._deadline = float("inf")
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        """At most this many stored sightings are still to be delivered."""
        return max(self._newest - self._cursor, 0)

    def hear(self, event: Event) -> None:
        if event.type != "sighting":
            self._fresh.append((time.monotonic(), event, self._monitor.crop if self.output.pictures else None))
        self._news.set()

    def part(self, deadline: float) -> None:
        """Deliver what is left, but give up at the first failure or at the deadline."""
        self._deadline = deadline
        self._parting.set()
        self._news.set()

    def join(self) -> None:
        self._thread.join(max(self._deadline - time.monotonic(), 0) + 1)
        if self._thread.is_alive() or self.waiting:
            log.warning("%s has not had every sighting; the next run delivers the rest", self.output.label)

    def _run(self) -> None:
        failures = 0
        with self._store, closing(self.output):
            while True:
                last_round = self._parting.is_set()
                self._news.clear()
                failures = 0 if self._try_round() else failures + 1
                if last_round:
                    return
                if failures:
                    self._parting.wait(RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1])
                elif not self._parting.is_set():
                    self._news.wait(POLL_SECONDS)

    def _try_round(self) -> bool:
        problem = None
        try:
            self._round()
        except (Undelivered, sqlite3.Error) as error:
            problem = str(error)
        except Exception as error:  # the thread must live on, and a library's message may quote a secret
            problem = f"unexpected {type(error).__name__}"
        self._save()
        if problem != self.problem:
            log.warning("%s: %s", self.output.label, f"{problem}; trying again" if problem else "works again")
        self.problem = problem
        self.failures += problem is not None
        return problem is None

    def _round(self) -> None:
        while time.monotonic() < self._deadline:
            self._newest = self._store.sightings.last_seq
            self.output.refresh(self._store)
            if fresh := self._next_fresh():
                self._send(*fresh)
            elif rows := self._store.sightings.after(self._cursor, 1):  # one by one: a forgotten person's are gone
                self._send(rows[0][1], self._stored_picture(rows[0][1]))
                self._cursor = rows[0][0]
            else:
                self._cursor = max(self._cursor, self._newest)
                return
            self.delivered += 1
            if self.delivered % SAVE_EVERY == 0:
                self._save()

    def _send(self, event: Event, picture: bytes | None) -> None:
        self.output.refresh(self._store)  # the event may name someone who was enrolled since the last refresh
        self.output.send(event, picture)

    def _next_fresh(self) -> tuple[Event, bytes | None] | None:
        while self._fresh:
            heard, event, crop = self._fresh.popleft()
            is_forgotten = event.person is not None and not self._store.people.named(event.person)
            if time.monotonic() - heard < FRESH_SECONDS and not is_forgotten:
                return event, None if crop is None else as_jpeg(crop, 90)
        return None

    def _stored_picture(self, event: Event) -> bytes | None:
        with suppress(InputError):  # it has expired
            return self._store.faces.best_shot(event.id)[0] if self.output.pictures else None
        return None

    def _save(self) -> None:
        if self._cursor != self._saved:
            with suppress(sqlite3.OperationalError):  # on a full disk, the cursor in memory serves until there is room
                self._store.cursors.set(self.output.key, self._cursor)
                self._saved = self._cursor


@contextmanager
def delivering(outputs: Sequence[Output], data: Path, monitor: Monitor) -> Iterator[list[Delivery]]:
    deliveries = monitor.deliveries = []
    try:
        with ExitStack() as stack:
            for output in outputs:
                deliveries.append(Delivery(output, data, monitor))
                stack.enter_context(monitor.listening(deliveries[-1].hear))
            yield deliveries
    finally:
        deadline = time.monotonic() + PARTING_SECONDS
        for delivery in deliveries:
            delivery.part(deadline)
        for delivery in deliveries:
            delivery.join()
