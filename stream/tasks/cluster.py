"""Spreading recordings over a Dask cluster, a task for each. Names are decided here, so no gallery leaves this host."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import msgspec

from recognizer.errors import InputError
from recognizer.profiles import Profile
from stream.core.health import Health
from stream.core.settings import Settings, load_settings
from stream.outputs.monitor import Monitor
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.inline import Decider, DescribedFinding, described
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.pipeline.transport import wire
from stream.pipeline.transport.messages import Described, SetAreas
from stream.sources.frames import Feed
from stream.tasks.plan import Plan
from stream.tasks.pool import Progress
from stream.tracking.areas import Areas
from stream.tracking.findings import Message, TrackMessage
from stream.tracking.tracker import Tracker

RETRIES = 2
AHEAD = 3  # recordings in hand for each of the cluster's threads, which bounds the results that wait
CONNECT_SECONDS = 10


class Task(Message):
    feed: Feed
    areas: SetAreas
    parts: str  # the settings that choose the models, as JSON
    fingerprint: str
    keep_frames: bool


class Result(Message):
    findings: list[tuple[TrackMessage, Described | None]]
    health: Health


def search(frames: list[bytes]) -> list[bytes]:
    """What a worker runs: the detector and the enhancer over one recording."""
    task: Task = wire.decode(frames, Task)
    profile, health = _profile(task.parts, threading.get_ident()), Health()
    if profile.fingerprint != task.fingerprint:
        raise InputError("a worker's version of farface, or its trained prior, differs from this host's")
    tracker = Tracker(
        profile.detector, Areas(task.areas.zones, task.areas.masks), task.feed.first_track, task.keep_frames
    )
    return wire.encode(
        Result(list(described(task.feed, tracker, Enhancer(profile), health, threading.Event())), health)
    )


@cache
def _profile(parts: str, thread: int) -> Profile:
    """A network serves one thread."""
    return load_settings(**msgspec.json.decode(parts)).parts()


def run_on_cluster(
    address: str,
    planned: Plan,
    settings: Settings,
    profile: Profile,
    run_store: RunStore,
    monitor: Monitor,
    stop: threading.Event,
    progress: Progress | None,
    on_tick: Callable[[], None],
) -> int:
    """Return how many recordings are unfinished. Those that fail are added to the plan's unreadable ones."""
    parts = msgspec.json.encode({"profile": settings.profile, "embeddings": settings.embeddings}, enc_hook=str).decode()
    tasks = [
        Task(feed, run_store.areas(feed, camera), parts, profile.fingerprint, settings.keep_frames)
        for feeds, camera in planned.cameras
        for feed in feeds
    ]
    recognizer, enhancer = Recognizer(profile.calibration, settings.false_name_rate, settings.adapt), Enhancer(profile)
    done = 0
    with _connect(address) as client:
        results = _in_order(client, tasks, stop, on_tick)
        for feeds, _ in planned.cameras:
            decider = Decider(feeds[0].camera, recognizer, enhancer, run_store)
            for feed in feeds:
                if (future := next(results, None)) is None:
                    return len(tasks) - done
                findings, health = _outcome(future, feed, planned)
                for event, crop in decider.events(feed, findings, health, feed is feeds[-1]):
                    monitor.publish(event, crop)
                done += 1
                if progress:
                    progress(done, len(tasks))
    return 0


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs farface's `cluster` extra (pip install '.[cluster]')") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error})") from None


def _in_order(client: Any, tasks: list[Task], stop: threading.Event, on_tick: Callable[[], None]) -> Iterator[Any]:
    """Each task's future, once it is done."""
    waiting, futures = iter(enumerate(tasks)), deque[Any]()
    while True:
        room = AHEAD * max(sum(client.nthreads().values()), 1) - len(futures)
        for number, task in islice(waiting, max(room, 0)):
            futures.append(client.submit(search, wire.encode(task), retries=RETRIES, priority=-number, pure=False))
        while futures and not futures[0].done() and not stop.wait(0.05):
            on_tick()
        if stop.is_set() or not futures:
            return
        yield futures.popleft()


def _outcome(future: Any, feed: Feed, planned: Plan) -> tuple[list[DescribedFinding], Health]:
    try:
        result: Result = wire.decode(future.result(), Result)
    except Exception as error:  # whatever a worker raised, or Dask's word that it was lost too often
        planned.unreadable.append(f"{feed.location}: {str(error).removeprefix(f'{feed.location}: ')}")
        return [], Health("failed")
    return result.findings, result.health
