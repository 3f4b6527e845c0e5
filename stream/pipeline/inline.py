"""The same stages, one after another in the caller's process."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator

from recognizer.profiles import Profile
from stream.core.events import Event
from stream.core.health import Health
from stream.pipeline.hub.open_tracks import OpenTracks
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.writer import write
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.pipeline.transport.messages import Describe, Described
from stream.sources.feeds import read_feed
from stream.sources.frames import Feed
from stream.tracking.areas import Areas
from stream.tracking.findings import Shot, TrackMessage
from stream.tracking.tracker import Tracker

log = logging.getLogger(__name__)


DescribedFinding = tuple[TrackMessage, Described | None]
Pin = Callable[[str, str], None]  # is told a host, and the certificate that it showed first


def described(
    feed: Feed,
    areas: Areas,
    profile: Profile,
    stop: threading.Event,
    pin: Pin | None = None,
    health: Health | None = None,
) -> Iterator[DescribedFinding]:
    """The detector and the enhancer: each shot with its row, and each track's end."""
    enhancer = Enhancer(profile)
    for finding in tracked(feed, Tracker(profile.detector, areas), stop, pin, health):
        yield finding, enhancer.describe(Describe.of(0, finding)) if isinstance(finding, Shot) else None


def decided(
    findings: Iterable[DescribedFinding],
    camera: str,
    recognizer: Recognizer,
    enhancer: Enhancer,
    run_store: RunStore,
    keep: bool = True,
) -> Iterator[Event]:
    """The recognizer and the store. The enhancer makes far examples."""
    tracks = OpenTracks(camera, run_store)

    def load() -> None:
        run_store.reload()
        recognizer.handle(run_store.enrolled())
        recognizer.handle(run_store.load_camera(camera, is_live=False))

    load()
    for finding in findings:
        tracks.note(*finding)
        while tracks.due:
            if run_store.is_stale():
                load()
            answer = recognizer.decide(tracks.question(0))
            if answer.wants:
                tracks.due[0].far_row = enhancer.describe(tracks.far_job(answer.wants)).row
                continue
            record = tracks.record(answer)
            if write(run_store.store, record) if record and keep else not run_store.is_stale():
                yield from tracks.settle(answer.verdict, record)


def tracked(
    feed: Feed, tracker: Tracker, stop: threading.Event, pin: Pin | None = None, health: Health | None = None
) -> Iterator[TrackMessage]:
    health, reported = health or Health(), None
    for frame in read_feed(feed, health, stop):
        if pin and health.pin and not feed.pin:
            feed.pin = health.pin
            pin(feed.host, health.pin)
        if frame is None:
            yield from tracker.finish() if feed.kind == "live" else tracker.interrupt()
            if health.state == "offline" and reported != (health.frames, health.problem):
                reported = health.frames, health.problem
                log.warning("%s is offline (%s); trying again", feed.camera, health.problem)
        elif not frame.is_stale:
            yield from tracker.process(frame)
    yield from tracker.finish()
    if health.problem:
        log.warning("%s", health.problem)
