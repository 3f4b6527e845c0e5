"""The same stages, one after another in the caller's process."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator

from recognizer.faces import Array
from stream.core.events import Event
from stream.core.health import Health
from stream.pipeline.hub.open_tracks import OpenTracks
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.writer import mark_finished, write
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.pipeline.transport.messages import Describe, Described
from stream.sources.feeds import read_feed
from stream.sources.frames import Feed
from stream.tracking.findings import Shot, TrackMessage
from stream.tracking.tracker import Tracker

log = logging.getLogger(__name__)


DescribedFinding = tuple[TrackMessage, Described | None]
Pin = Callable[[str, str], None]  # is told a host, and the certificate that it showed first


def described(
    feed: Feed, tracker: Tracker, enhancer: Enhancer, health: Health, stop: threading.Event, pin: Pin | None = None
) -> Iterator[DescribedFinding]:
    """The detector and the enhancer: each shot with its row, and each track's pauses and end."""
    for finding in tracked(feed, tracker, health, stop, pin):
        yield finding, enhancer.describe(Describe.of(0, finding)) if isinstance(finding, Shot) else None


class Decider:
    """The recognizer and the store, for one camera. The enhancer makes far examples."""

    def __init__(self, camera: str, recognizer: Recognizer, enhancer: Enhancer, run_store: RunStore) -> None:
        self._recognizer, self._enhancer, self._run_store = recognizer, enhancer, run_store
        self._tracks = OpenTracks(camera, run_store)
        self._load()

    def events(
        self, feed: Feed, findings: Iterable[DescribedFinding], health: Health, is_last: bool = True
    ) -> Iterator[tuple[Event, Array]]:
        """Each event of one feed, with its best shot."""
        self._tracks.begin(feed)
        for finding in findings:
            self._tracks.note(*finding)
            yield from self._settle()
        self._tracks.end_feed(health.is_whole, is_last)
        yield from self._settle()
        mark_finished(self._run_store.store, feed.camera, self._tracks.finished_recordings())

    def _settle(self) -> Iterator[tuple[Event, Array]]:
        tracks, run_store = self._tracks, self._run_store
        while tracks.due:
            if run_store.is_stale():
                self._load()
            answer = self._recognizer.decide(tracks.question(0))
            if answer.wants:
                tracks.due[0].far_row = self._enhancer.describe(tracks.far_job(answer.wants)).row
                continue
            record = tracks.record(answer)
            event = write(run_store.store, record) if record else None
            if event or not (record or run_store.is_stale()):
                yield from tracks.settle(answer.verdict, event)

    def _load(self) -> None:
        self._run_store.reload()
        self._recognizer.handle(self._run_store.enrolled())
        self._recognizer.handle(self._run_store.load_camera(self._tracks.camera, is_live=False))


def tracked(
    feed: Feed, tracker: Tracker, health: Health, stop: threading.Event, pin: Pin | None = None
) -> Iterator[TrackMessage]:
    reported = None
    for frame in read_feed(feed, health, stop):
        if pin and health.pin and not feed.pin:
            feed.pin = health.pin
            pin(feed.host, health.pin)
        if frame is None:
            yield from tracker.finish()
            if health.state == "offline" and reported != (health.frames, health.problem):
                reported = health.frames, health.problem
                log.warning("%s is offline (%s); trying again", feed.camera, health.problem)
        elif not frame.is_stale:
            yield from tracker.process(frame)
    yield from tracker.finish(feed.continues and health.is_whole)
    if health.detail_problem:
        log.warning("%s went on without its large stream (%s)", feed.camera, health.detail_problem)
    if health.problem:
        log.warning("%s", health.problem)
