"""The background services of a run, each started only if the settings ask for it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from stream.config import Settings
from stream.monitor import Monitor


@contextmanager
def start_services(settings: Settings, monitor: Monitor) -> Iterator[None]:
    with ExitStack() as stack:
        if settings.console.enabled:
            from stream.web.server import console

            stack.enter_context(console(settings, monitor))
        yield
