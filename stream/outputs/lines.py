"""Events as JSON Lines, flushed one by one."""

import errno
import logging
import os
import select
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from io import FileIO
from pathlib import Path

from recognizer.errors import InputError
from stream.core.events import Event

MOST_UNWRITTEN_BYTES = 2_000_000  # about 8,000 events
RETRY_SECONDS = 1  # on a full disk
PARTING_SECONDS = 3  # that a run on cameras waits for its reader at the end
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger(__name__)


class Lines:
    """Writes on a thread of its own. Recordings wait for a slow reader or end on a full disk, but cameras go on."""

    def __init__(self, file: FileIO, name: str, lossy: bool, start: bytes) -> None:
        self._file, self._name, self._lossy = file, name, lossy
        self._unwritten, self._changed = bytearray(start), threading.Condition()
        self._error: Exception | None = None
        self._dropped, self._is_closed = 0, False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def write(self, event: Event) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._lossy or self._has_room or self._error)
            if self._error:
                raise self._error
            if self._has_room:
                self._unwritten += event.json() + b"\n"
                self._changed.notify_all()
                return
        self._dropped += 1
        if self._dropped == 1:
            log.error("%s takes no events, so further ones are left out; their sightings are stored", self._name)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join(PARTING_SECONDS if self._lossy else None)
        if self._error:
            raise self._error
        if unwritten := self._dropped + self._unwritten.count(b"\n"):
            log.error("%s: stopped with %d events unwritten", self._name, unwritten)

    @property
    def _has_room(self) -> bool:
        return len(self._unwritten) < MOST_UNWRITTEN_BYTES

    def _run(self) -> None:
        was_full = False
        while data := self._next():
            try:
                select.select([], [self._file], [])  # whoever shares standard output may have made it non-blocking
                count, was_full = os.write(self._file.fileno(), data), False
            except OSError as error:
                if error.errno not in NO_ROOM or not self._lossy:  # a recording can be played again
                    self._fail(InputError(f"{self._name}: {error.strerror}") if error.errno in NO_ROOM else error)
                    return
                if not was_full:
                    log.error("%s: %s; events wait in memory until there is room", self._name, error.strerror)
                count, was_full = 0, True
            with self._changed:
                del self._unwritten[:count]
                self._changed.notify_all()
                if was_full:
                    self._changed.wait(RETRY_SECONDS)

    def _next(self) -> bytes:
        """Whole lines, and no more than a pipe takes in one piece, so that a reader never gets half of one."""
        with self._changed:
            self._changed.wait_for(lambda: self._unwritten or self._is_closed)
            return bytes(self._unwritten[: self._unwritten.rfind(b"\n", 0, select.PIPE_BUF) + 1 or None])

    def _fail(self, error: Exception) -> None:
        with self._changed:
            self._error = error
            self._changed.notify_all()


@contextmanager
def event_lines(path: Path | None, append: bool, lossy: bool) -> Iterator[Callable[[Event], None]]:
    """Yield a function that writes an event to `path`, or with None to standard output."""
    target, name = path or sys.stdout.fileno(), str(path or "standard output")
    try:
        file = FileIO(target, "a" if path and append else "w", bool(path), opener=partial(os.open, mode=0o600))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with file, closing(Lines(file, name, lossy, b"\n" if path and _ends_mid_line(path) else b"")) as lines:
        yield lines.write


def _ends_mid_line(path: Path) -> bool:
    if not path.stat().st_size:
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
