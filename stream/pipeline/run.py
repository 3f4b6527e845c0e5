"""Assemble a run: check everything that can be checked, then start the workers, the services and the hub."""

import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from recognizer.errors import InputError
from stream.annotate import open_videos
from stream.api import Farface, Progress
from stream.config import Camera, Settings
from stream.monitor import Monitor
from stream.outputs.lines import event_lines
from stream.pipeline.books import Books
from stream.pipeline.crew import Crew, headcount
from stream.pipeline.dispatch import Dispatcher
from stream.pipeline.hub import Hub
from stream.pipeline.lane import Lane
from stream.pipeline.ledger import Ledger
from stream.pipeline.link import HubLink
from stream.pipeline.messages import Welcome
from stream.services import start_services
from stream.sources.feeds import resolve
from stream.sources.frames import Feed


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
        sources = resolve(cameras, scratch)
        feeds = [feed for feed, _ in sources]
        live = any(feed.kind == "live" for feed in feeds)
        farface = stack.enter_context(Farface(settings=settings))
        _check_outputs([events, annotate], feeds, farface.store.database.path)
        # With a live camera or the console, people can be enrolled once it runs.
        farface.prepare(progress, may_be_empty=live or settings.console.enabled)
        books = Books(farface.store, farface.profile.fingerprint)
        link = HubLink(scratch, settings.workers.listen, settings.workers.keys, monitor.counters)
        stack.enter_context(closing(link))
        crew = stack.enter_context(closing(Crew(settings, scratch, headcount(settings, len(feeds)))))
        lanes = [Lane(feed, camera, Ledger(feed.camera, books)) for feed, camera in sources]
        monitor.cameras = {lane.name: lane.health for lane in lanes}
        stack.enter_context(start_services(settings, monitor))
        videos = stack.enter_context(open_videos(annotate, list(monitor.cameras)))
        stack.enter_context(monitor.listening(stack.enter_context(event_lines(events, append=live))))
        welcome = Welcome(settings.profile, books.fingerprint, settings.false_name_rate, settings.adapt)
        Hub(link, crew, Dispatcher(lanes, books, monitor, link.send, videos), books, monitor, welcome).run(
            stop, on_tick
        )


def _check_outputs(outputs: list[Path | None], feeds: list[Feed], database: Path) -> None:
    taken = {database.resolve(), *(Path(feed.location).resolve() for feed in feeds if feed.kind != "live")}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path}: this run already uses that file, and writing would destroy it")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{path}: " + ("is a folder" if path.is_dir() else "its folder does not exist"))
        taken.add(path.resolve())
