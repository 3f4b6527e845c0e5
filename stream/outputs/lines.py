"""Events as JSON Lines, flushed one by one."""

import errno
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import FileIO
from pathlib import Path

from recognizer.errors import InputError
from stream.events import Event

MOST_UNWRITTEN_BYTES = 2_000_000  # about 8,000 events

log = logging.getLogger(__name__)


class Lines:
    def __init__(self, file: FileIO, name: str, live: bool) -> None:
        self._file, self._name, self._live = file, name, live
        self.unwritten = bytearray()
        self._is_full = False

    def write(self, event: Event) -> None:
        if len(self.unwritten) < MOST_UNWRITTEN_BYTES:
            self.unwritten += event.json() + b"\n"
        self.flush()

    def flush(self) -> None:
        try:
            while self.unwritten:
                del self.unwritten[: os.write(self._file.fileno(), self.unwritten)]
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            if not self._live:  # a recording can be played again
                raise InputError(f"{self._name}: {error.strerror}") from None
            if not self._is_full:
                log.error("%s: %s; events wait in memory until there is room", self._name, error.strerror)
        self._is_full = bool(self.unwritten)


@contextmanager
def event_lines(path: Path | None, append: bool) -> Iterator[Callable[[Event], None]]:
    """Yield a function that writes an event to `path`, or with None to standard output.

    Live runs append, and outlast a full disk.
    """
    target, name = path or sys.stdout.fileno(), str(path or "standard output")
    try:
        file = FileIO(target, "a" if path and append else "w", bool(path), opener=partial(os.open, mode=0o600))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with file:
        lines = Lines(file, name, live=append)
        if path and _ends_mid_line(path):
            lines.unwritten += b"\n"
        yield lines.write
        lines.flush()
        if lines.unwritten:
            log.error("%s: stopped with %d events unwritten", name, lines.unwritten.count(b"\n"))


def _ends_mid_line(path: Path) -> bool:
    if not path.stat().st_size:
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
