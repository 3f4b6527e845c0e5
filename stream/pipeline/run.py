"""Assemble a run: check everything that can be checked, then start the workers, the services and the hub."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from recognizer.errors import InputError
from stream.annotate import open_videos, video_paths
from stream.api import Farface, Progress
from stream.config import Camera, Settings
from stream.monitor import Monitor
from stream.outputs.lines import event_lines
from stream.outputs.targets import check_outputs
from stream.pipeline.books import Books
from stream.pipeline.crew import Crew, headcount
from stream.pipeline.dispatch import Dispatcher
from stream.pipeline.hub import Hub
from stream.pipeline.lane import Lane
from stream.pipeline.ledger import Ledger
from stream.pipeline.link import HubLink
from stream.pipeline.messages import Welcome
from stream.pipeline.writer import LIVE_PATIENCE, Writer
from stream.services import start_services
from stream.sources.feeds import resolve
from stream.storage import Store
from stream.storage.database import BUSY_SECONDS
from stream.tasks.upkeep import following


def run_pipeline(
    settings: Settings,
    cameras: Sequence[tuple[str | None, Camera]],
    monitor: Monitor,
    stop: threading.Event,
    *,
    events: Path | None,
    annotate: Path | None = None,
    on_tick: Callable[[], None] = lambda: None,
    progress: Progress | None = None,
) -> None:
    """Watch the cameras until they end or `stop` is set. Events go to `events`, or else to standard output."""
    if not cameras:
        raise InputError("nothing to watch: name a video, a folder or a camera, or list cameras in a config file")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="farface-")))
        # The run keeps the prior that it starts with, even if `farface train` replaces it meanwhile.
        for trained in settings.data.glob(f"prior-{settings.profile}.npz"):
            shutil.copy(trained, scratch)
        farface = stack.enter_context(Farface(settings=settings))
        farface.profile = msgspec.structs.replace(settings, data=scratch).parts()
        sources = resolve(cameras, scratch, farface.store.addresses)
        feeds = [feed for feed, _ in sources]
        names = [feed.camera for feed in feeds]
        live, lossy = any(feed.kind == "live" for feed in feeds), any(feed.lossy for feed in feeds)
        check_outputs(events, video_paths(annotate, names).values(), [camera for _, camera in cameras], settings.data)
        farface.prepare_cameras(names, progress)
        books = Books(farface.store, farface.profile)

        link = HubLink(scratch, settings.workers.listen, settings.workers.keys, monitor.counters)
        stack.enter_context(closing(link))
        crew = stack.enter_context(closing(Crew(settings, scratch, headcount(settings, len(feeds)))))
        lanes = [Lane(feed, camera, Ledger(feed.camera, books)) for feed, camera in sources]
        monitor.cameras = {lane.name: lane.health for lane in lanes}
        stack.enter_context(start_services(settings, monitor))
        stack.enter_context(following(settings, farface.profile))
        videos = stack.enter_context(open_videos(annotate, names))
        stack.enter_context(monitor.listening(stack.enter_context(event_lines(events, append=live, lossy=lossy))))
        writer = Writer(Store(settings.data, LIVE_PATIENCE if lossy else BUSY_SECONDS), link.bell.ring)
        stack.enter_context(closing(writer))

        welcome = Welcome(settings.profile, books.fingerprint, settings.false_name_rate, settings.adapt)
        work = Dispatcher(lanes, books, writer, monitor, link.send, videos)
        Hub(link, crew, work, books, monitor, welcome).run(stop, on_tick)
