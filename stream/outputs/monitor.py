"""What a running pipeline shows to other threads: the console, the outputs and the health check."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recognizer.faces import Image
from stream.core.events import Event
from stream.core.health import Health
from stream.tracking.findings import Picture

if TYPE_CHECKING:
    from stream.outputs.delivery import Delivery

WATCHED_SECONDS = 3  # previews stop this long after the last request for one
STALLED_SECONDS = 60  # longer than the hub may wait for the database


@dataclass(frozen=True)
class View:
    picture: Picture
    names: dict[int, str | None]  # by track


class Monitor:
    """The hub writes, and any thread reads. The dictionaries are replaced, never changed, so need no lock."""

    def __init__(self) -> None:
        self.cameras: dict[str, Health] = {}
        self.workers: dict[str, int] = {}  # ready, by role
        self.counters: Counter[str] = Counter()
        self.deliveries: list[Delivery] = []
        self.ticked = time.monotonic()  # when the hub last went round its loop
        self.crop: Image | None = None  # the face of the event that listeners are being called with
        self.is_reloadable = self.is_reloading = False
        self.reload = threading.Event()  # set to start the cameras afresh, after a change to them
        self._views: dict[str, View] = {}
        self._asked: dict[str, float] = {}
        self._listeners: list[Callable[[Event], None]] = []
        self._lock = threading.Lock()

    @property
    def loop_age(self) -> float:
        return time.monotonic() - self.ticked

    @property
    def is_stalled(self) -> bool:
        return self.loop_age > STALLED_SECONDS

    @contextmanager
    def listening(self, listener: Callable[[Event], None]) -> Iterator[None]:
        """Call `listener` with each event. It runs on the hub's thread, so it must not wait."""
        with self._lock:
            self._listeners = [*self._listeners, listener]
        try:
            yield
        finally:
            with self._lock:
                self._listeners = [other for other in self._listeners if other is not listener]

    def publish(self, event: Event, crop: Image | None = None) -> None:
        self.crop = crop
        self.counters[event.type] += 1
        for listener in self._listeners:
            listener(event)

    def view(self, camera: str) -> View | None:
        """The camera's latest picture. Asking is what makes the pipeline encode pictures for a while."""
        if camera in self.cameras:
            self._asked = self._asked | {camera: time.monotonic()}
        return self._views.get(camera)

    def show(self, camera: str, view: View) -> None:
        self._views = self._views | {camera: view}

    def watched(self) -> list[str]:
        """The cameras that someone is looking at. Pictures of the others are let go."""
        cameras = [camera for camera, asked in self._asked.items() if time.monotonic() - asked < WATCHED_SECONDS]
        cameras = [camera for camera in cameras if camera in self.cameras]
        self._views = {camera: view for camera, view in self._views.items() if camera in cameras}
        return cameras
