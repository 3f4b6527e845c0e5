"""Work that is repeated in the background."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


@contextmanager
def every(seconds: float, work: Callable[[], None]) -> Iterator[None]:
    """Call `work` on a thread of its own, after each pause of `seconds`, until the block ends."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            try:
                work()
            except Exception:  # one failure must not end it for the rest of the year
                log.exception("background work failed")

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
