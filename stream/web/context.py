"""What the routes share: the settings, the store, the running pipeline's monitor and the one Farface."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Annotated

from fastapi import Depends, Request

from stream.api import Farface, Person
from stream.core.settings import Settings
from stream.outputs.monitor import Monitor
from stream.storage import Store
from stream.storage.names import plain
from stream.web.access import Access


class Context:
    def __init__(self, settings: Settings, monitor: Monitor | None) -> None:
        self.settings, self.monitor = settings, monitor
        # While one connection stays open, SQLite does not rebuild its log for each request.
        self._held = Store(settings.data)
        self.access = Access(settings.data, self._held.tokens)
        self.cookie = f"farface-{settings.console.port}"  # browsers share cookies between the ports of a host
        self.stopping = threading.Event()
        self._farface = Farface(settings=settings)
        self._people: tuple[int, list[tuple[str, Person]]] = -1, []
        self._queue = ThreadPoolExecutor(1, "console-faces")

    async def in_turn[Result](self, work: Callable[[Farface], Result]) -> Result:
        """Use the Farface on its own thread. Requests that wait for it hold up no others."""
        return await asyncio.wrap_future(self._queue.submit(copy_context().run, work, self._farface))

    def people(self, store: Store) -> list[tuple[str, Person]]:
        """Each with their name in plain letters, in that order."""
        if self._people[0] != (revision := store.database.revision):
            known = {person.name: name for name, person in self._people[1]}
            named = [(known.get(person.name) or plain(person.name), person) for person in store.people.all()]
            self._people = revision, sorted(named, key=lambda each: each[0])
        return self._people[1]

    def close(self) -> None:
        self._queue.shutdown(cancel_futures=True)
        self._farface.close()
        self._held.close()


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(_context)]


def _store(context: Shared) -> Iterator[Store]:
    with Store(context.settings.data) as store:
        yield store


Stored = Annotated[Store, Depends(_store)]
