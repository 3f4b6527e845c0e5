"""How long work tells its caller how far it is."""

from collections.abc import Callable, Iterator, Sequence

Progress = Callable[[str, int, int], None]  # what is being done, steps finished, steps in all


def silent(task: str, done: int, total: int) -> None:
    """The default: tell nobody."""


def reported[Item](items: Sequence[Item], task: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item
    progress(task, len(items), len(items))
