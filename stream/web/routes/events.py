"""Events as they happen. Sightings come from the store, so a client that reconnects misses none."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from stream.core.events import Event
from stream.web.context import Shared, Stored
from stream.web.fields import LARGEST_NUMBER

POLL_SECONDS = 0.25  # how soon another process's sighting is noticed, and a stopping server
BATCH = 200  # sightings a query
MOST_WAITING = 256  # `identified` and `unknown` events kept for a slow client

router = APIRouter(tags=["sightings"])


class Inbox:
    """Takes events from the hub's thread without ever making it wait."""

    def __init__(self) -> None:
        self.fresh: deque[Event] = deque(maxlen=MOST_WAITING)
        self._loop, self._news = asyncio.get_running_loop(), asyncio.Event()

    def put(self, event: Event) -> None:
        if event.type != "sighting":
            self.fresh.append(event)
        self._loop.call_soon_threadsafe(self._news.set)

    async def wait(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), POLL_SECONDS)
        self._news.clear()


async def _inbox(context: Shared) -> AsyncIterator[Inbox]:
    inbox = Inbox()
    with context.monitor.listening(inbox.put) if context.monitor else nullcontext():
        yield inbox


def _start(store: Stored, last_event_id: Annotated[int, Header(ge=0, le=LARGEST_NUMBER)] = LARGEST_NUMBER) -> int:
    return min(last_event_id, store.sightings.last_seq)


@router.get("/events", response_class=EventSourceResponse)
async def follow_events(
    context: Shared,
    request: Request,
    store: Stored,
    inbox: Annotated[Inbox, Depends(_inbox)],
    seq: Annotated[int, Depends(_start)],
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent `identified`, `unknown` and `sighting` events. With `Last-Event-ID`, missed sightings come first."""
    yield ServerSentEvent(id=str(seq), comment="connected")
    session, is_last_round = request.state.session, False
    while not is_last_round and (
        context.access.of_session(session) if session else context.access.is_valid(request.state.holder)
    ):
        is_last_round = context.stopping.is_set()
        stored = await run_in_threadpool(store.sightings.after, seq, BATCH)
        while inbox.fresh:
            yield _message(inbox.fresh.popleft())
        for seq, event in stored:
            yield _message(event, str(seq))
        if len(stored) < BATCH and not is_last_round:
            await inbox.wait()


def _message(event: Event, number: str | None = None) -> ServerSentEvent:
    return ServerSentEvent(event=event.type, id=number, raw_data=event.json().decode())
