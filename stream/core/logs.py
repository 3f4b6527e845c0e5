"""Logs on standard error, as text or JSON lines, and keeping camera passwords out of sight."""

import logging
import os
import queue
import sys
import threading
from contextlib import suppress

import msgspec

from stream.core.addresses import without_login
from stream.core.events import timestamp
from stream.core.settings import Monitoring

MOST_WAITING = 10_000  # lines
PARTING_SECONDS = 1


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {"time": timestamp(record.created), "level": record.levelname.lower(), "logger": record.name}
        return msgspec.json.encode(fields | {"message": super().format(record)}).decode()


class Unblocking(logging.Handler):
    """Writes on a thread of its own, so that a stalled reader of the log holds up no camera."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.Queue[str | None] = queue.Queue(MOST_WAITING)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(self.format(record) + "\n")

    def close(self) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(None)
        self._thread.join(PARTING_SECONDS)
        super().close()

    def _run(self) -> None:
        for line in iter(self._lines.get, None):
            with suppress(OSError):
                os.write(2, line.encode(errors="replace"))


def configure_logs(settings: Monitoring) -> None:
    handler = Unblocking()
    text = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else text)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("stream").setLevel(settings.log_level.upper())


def hide_logins() -> None:
    """Rewrite this process's command line if it holds a camera's address, which any user could read with ps."""
    if (shown := [without_login(word) for word in sys.argv]) != sys.argv:
        import setproctitle

        setproctitle.setproctitle(" ".join(shown))
