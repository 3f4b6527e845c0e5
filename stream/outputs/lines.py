"""Events as JSON Lines, flushed one by one."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from recognizer.errors import InputError
from stream.events import Event


@contextmanager
def event_lines(path: Path | None, append: bool) -> Iterator[Callable[[Event], None]]:
    """Yield a function that writes an event to `path`, or with None to standard output."""
    target = path or sys.stdout.fileno()
    try:
        file = open(target, "ab" if append else "wb", closefd=bool(path), opener=partial(os.open, mode=0o600))  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None

    def write(event: Event) -> None:
        file.write(event.json() + b"\n")
        file.flush()

    with file:
        yield write
