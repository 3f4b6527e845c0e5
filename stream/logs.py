"""Logs on standard error, as text or JSON lines, and keeping camera passwords out of sight."""

import logging
import sys

import msgspec

from stream.config import Monitoring, is_live, without_login
from stream.events import timestamp


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {"time": timestamp(record.created), "level": record.levelname.lower(), "logger": record.name}
        return msgspec.json.encode(fields | {"message": super().format(record)}).decode()


def configure_logs(settings: Monitoring) -> None:
    handler = logging.StreamHandler()
    text = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else text)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("stream").setLevel(settings.log_level.upper())


def hide_logins() -> None:
    """Rewrite this process's command line if it holds a camera's address, which any user could read with ps."""
    if any(map(is_live, sys.argv)):
        import setproctitle

        setproctitle.setproctitle(" ".join(without_login(word) if is_live(word) else word for word in sys.argv))
