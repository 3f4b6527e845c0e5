"""Assemble a run: check everything that can be checked, then start the workers, the services and the hub."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import msgspec

from recognizer.errors import InputError
from recognizer.profiles import users_files
from stream.core.events import Event
from stream.core.settings import Camera, Settings
from stream.outputs.annotated import open_videos, video_paths
from stream.outputs.lines import event_lines
from stream.outputs.monitor import Monitor
from stream.outputs.targets import check_outputs
from stream.pipeline.hub.camera_queue import CameraQueue
from stream.pipeline.hub.dispatch import Dispatcher
from stream.pipeline.hub.forks import Fork
from stream.pipeline.hub.loop import Hub
from stream.pipeline.hub.open_tracks import OpenTracks
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.supervisor import Supervisor, worker_counts
from stream.pipeline.hub.writer import LIVE_PATIENCE, Writer
from stream.pipeline.transport.link import HubLink
from stream.pipeline.transport.messages import Welcome
from stream.sources.feeds import resolve
from stream.storage import Store
from stream.storage.database import BUSY_SECONDS
from stream.tasks.cluster import run_on_cluster
from stream.tasks.plan import Finished, plan
from stream.tasks.pool import Progress
from stream.tasks.refresh import prepare
from stream.tasks.services import start_services
from stream.tasks.upkeep import following


@dataclass(frozen=True)
class Job:
    cameras: Sequence[tuple[str | None, Camera]]
    events: Path | None = None  # or else standard output
    annotate: Path | None = None
    start: float | None = None
    again: bool = False
    cluster: str | None = None


@dataclass(frozen=True)
class Outcome:
    unreadable: list[str]
    unfinished: int  # recordings


def run_pipeline(
    settings: Settings,
    job: Job,
    monitor: Monitor,
    stop: threading.Event,
    on_start: Callable[[], None] = lambda: None,
    on_tick: Callable[[], None] = lambda: None,
    progress: Progress | None = None,
    forks: list[Fork] | None = None,
) -> Outcome:
    """Watch the cameras until they end or `stop` is set. `on_start` is called once all has been checked."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="farface-")))
        # The run keeps the prior that it starts with, even if `farface train` replaces it meanwhile.
        for trained in users_files(settings.data):
            shutil.copy(trained, scratch)
        store = stack.enter_context(Store(settings.data)).tidy(settings.retention)
        profile = msgspec.structs.replace(settings, data=scratch).parts()
        sources = resolve(job.cameras, scratch, store.addresses)
        live, lossy = any(feed.kind == "live" for feed, _ in sources), any(feed.lossy for feed, _ in sources)
        if job.cluster and (lossy or job.annotate):
            raise InputError("--cluster is only for recordings, and takes no --realtime or --annotate")
        finished: Finished = "again" if job.again else "replay" if job.annotate else "recall"
        planned = plan(store, sources, all(name for name, _ in job.cameras), settings.zone, job.start, finished)
        names = [feeds[0].camera for feeds, _ in planned.cameras]
        check_outputs(job.events, video_paths(job.annotate, names).values(), [c for _, c in job.cameras], settings.data)
        prepare(store, profile, names, progress)
        link = stack.enter_context(
            closing(HubLink(scratch, settings.workers.listen, settings.workers.keys, monitor.counters))
        )
        feeds = sum(len(feeds) for feeds, _ in planned.cameras)
        counts = worker_counts(settings, feeds) if feeds and not job.cluster else {}
        supervisor = stack.enter_context(closing(Supervisor(settings, scratch, counts, forks or [])))
        planned.begin(store)
        run_store = RunStore(store, profile, planned.opening)
        queues = [
            CameraQueue(feeds, camera, OpenTracks(feeds[0].camera, run_store), bool(job.annotate))
            for feeds, camera in planned.cameras
        ]
        monitor.cameras = {queue.name: queue.health for queue in queues}
        stack.enter_context(start_services(settings, monitor, live))
        on_start()
        stack.enter_context(following(settings, profile))
        videos = stack.enter_context(open_videos(job.annotate, names))
        write_line = stack.enter_context(event_lines(job.events, append=live, lossy=lossy))
        stack.enter_context(monitor.listening(write_line))
        for event in planned.recalled:
            _recall(event, write_line)
        if job.cluster and feeds:
            unfinished = run_on_cluster(
                job.cluster, planned, settings, profile, run_store, monitor, stop, progress, on_tick
            )
            return Outcome(planned.unreadable, unfinished)

        writer = Writer(Store(settings.data, LIVE_PATIENCE if lossy else BUSY_SECONDS), link.bell.ring)
        stack.enter_context(closing(writer))
        embeddings = msgspec.json.encode(settings.embeddings, enc_hook=str).decode()
        welcome = Welcome(settings.profile, run_store.fingerprint, settings.false_name_rate, settings.adapt, embeddings)
        work = Dispatcher(queues, run_store, writer, monitor, link.send, videos, settings.keep_frames)
        Hub(link, supervisor, work, run_store, monitor, welcome).run(stop, on_tick)
        return Outcome(planned.unreadable, sum(queue.unfinished for queue in queues))


def _recall(sighting: Event, write: Callable[[Event], None]) -> None:
    if sighting.person or (sighting.reason == "stranger" and not sighting.muted):
        write(msgspec.structs.replace(sighting, type="identified" if sighting.person else "unknown"))
    write(sighting)
