"""Working through photos on all cores."""

import dataclasses
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from recognizer.errors import InputError
from recognizer.profiles import Profile
from stream.core.threads import usable_cores

MOST_THREADS = 8  # each loads the models
BATCH = 32  # photos in flight, in one transaction, and between two steps of a progress bar

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


class ProfilePool:
    """Threads that each have their own copy of a profile's models."""

    def __init__(self, profile: Profile) -> None:
        profiles = itertools.chain([profile], map(dataclasses.replace, itertools.repeat(profile)))
        self._local = threading.local()
        self._pool = ThreadPoolExecutor(
            min(usable_cores(), MOST_THREADS), initializer=lambda: setattr(self._local, "profile", next(profiles))
        )

    def map[Item, Result](
        self, work: Callable[[Profile, Item], Result], items: Iterable[Item]
    ) -> list[Result | InputError]:
        def apply(item: Item) -> Result | InputError:
            try:
                return work(self._local.profile, item)
            except InputError as error:
                return error

        return list(self._pool.map(apply, items))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)


def batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    return map(list, itertools.batched(items, BATCH, strict=False))
