"""What commands write on standard error: complaints and progress bars."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def complain(message: str) -> None:
    """Print one line. A file's name may hold line ends or a terminal's escape codes, so those are spelt out."""
    print("farface:", re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], message), file=sys.stderr)


@contextmanager
def progress_bar(label: str, enabled: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yield a function to call with the work done and the work in all. The bar shows only on a terminal."""
    if not enabled or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    task = bar.add_task(label)

    def update(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total or None, refresh=True)

    try:
        yield update
    finally:
        bar.stop()
