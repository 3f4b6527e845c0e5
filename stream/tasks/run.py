"""Assemble a run: check everything that can be checked, then start the workers, the services and the hub."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path

import msgspec

from recognizer.errors import InputError
from recognizer.profiles import users_files
from stream.core.settings import Camera, Settings
from stream.outputs.annotated import open_videos, video_paths
from stream.outputs.lines import event_lines
from stream.outputs.monitor import Monitor
from stream.outputs.targets import check_outputs
from stream.pipeline.hub.camera_queue import CameraQueue
from stream.pipeline.hub.dispatch import Dispatcher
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
from stream.tasks.pool import Progress
from stream.tasks.refresh import prepare
from stream.tasks.services import start_services
from stream.tasks.upkeep import following


def run_pipeline(
    settings: Settings,
    cameras: Sequence[tuple[str | None, Camera]],
    monitor: Monitor,
    stop: threading.Event,
    *,
    events: Path | None,
    annotate: Path | None = None,
    servers: Callable[[], AbstractContextManager[object]] = nullcontext,
    on_tick: Callable[[], None] = lambda: None,
    progress: Progress | None = None,
) -> None:
    """Watch the cameras until they end or `stop` is set. Events go to `events`, or else to standard output."""
    if not cameras:
        raise InputError("nothing to watch: name a video, a folder or a camera, or list cameras in a config file")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="farface-")))
        # The run keeps the prior that it starts with, even if `farface train` replaces it meanwhile.
        for trained in users_files(settings.data):
            shutil.copy(trained, scratch)
        store = stack.enter_context(Store(settings.data)).tidy(settings.retention)
        profile = msgspec.structs.replace(settings, data=scratch).parts()
        sources = resolve(cameras, scratch, store.addresses)
        feeds = [feed for feed, _ in sources]
        names = [feed.camera for feed in feeds]
        live, lossy = any(feed.kind == "live" for feed in feeds), any(feed.lossy for feed in feeds)
        check_outputs(events, video_paths(annotate, names).values(), [camera for _, camera in cameras], settings.data)
        prepare(store, profile, names, progress)
        run_store = RunStore(store, profile)

        link = HubLink(scratch, settings.workers.listen, settings.workers.keys, monitor.counters)
        stack.enter_context(closing(link))
        supervisor = stack.enter_context(closing(Supervisor(settings, scratch, worker_counts(settings, len(feeds)))))
        queues = [CameraQueue(feed, camera, OpenTracks(feed.camera, run_store)) for feed, camera in sources]
        monitor.cameras = {queue.name: queue.health for queue in queues}
        stack.enter_context(start_services(settings, monitor))
        stack.enter_context(servers())
        stack.enter_context(following(settings, profile))
        videos = stack.enter_context(open_videos(annotate, names))
        stack.enter_context(monitor.listening(stack.enter_context(event_lines(events, append=live, lossy=lossy))))
        writer = Writer(Store(settings.data, LIVE_PATIENCE if lossy else BUSY_SECONDS), link.bell.ring)
        stack.enter_context(closing(writer))

        embeddings = msgspec.json.encode(settings.embeddings, enc_hook=str).decode()
        welcome = Welcome(settings.profile, run_store.fingerprint, settings.false_name_rate, settings.adapt, embeddings)
        work = Dispatcher(queues, run_store, writer, monitor, link.send, videos)
        Hub(link, supervisor, work, run_store, monitor, welcome).run(stop, on_tick)
