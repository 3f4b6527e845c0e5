"""What commands write on standard error: complaints and progress bars."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from recognizer.core.progress import Progress
from stream.core.addresses import without_login


def hide_addresses(message: str) -> str:
    """Whatever was typed in the wrong place is quoted in errors, as it is or as a path, and may hold a password."""
    for word in sorted(sys.argv[1:], key=len, reverse=True):
        value = word.partition("=")[2] if word.startswith("--") else word
        if (shown := without_login(value)) != value:
            for form in (value, value.strip(), str(Path(value)), value.lower(), repr(value)[1:-1]):
                message = message.replace(form, shown)
    return message


def printable(text: str) -> str:
    """A file's name may hold line ends or a terminal's escape codes, so those are spelt out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def complain(message: str) -> None:
    print("farface:", printable(hide_addresses(message)), file=sys.stderr)


@contextmanager
def progress_bar(label: str, enabled: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yield a function to call with the work done and the work in all. The bar shows only on a terminal."""
    if not enabled or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    bar = Bar(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    task = bar.add_task(label)

    def update(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total or None, refresh=True)

    try:
        yield update
    finally:
        bar.stop()


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def tell_skipped(lines: list[str]) -> None:
    for line in lines:
        print(f"skipped {line}", file=sys.stderr)


@contextmanager
def bars() -> Iterator[Progress]:
    """One progress bar after another: a task that reports no steps finished starts a new one."""
    with ExitStack() as stack:
        updates = []

        def progress(task: str, done: int, total: int) -> None:
            if not done:
                stack.close()
                updates.append(stack.enter_context(progress_bar(task)))
            updates[-1](done, total)

        yield progress
