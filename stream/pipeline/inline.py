"""The same stages, one after another in the caller's process."""

import logging
import threading
from collections.abc import Iterator

from recognizer.profiles import Profile
from stream.config import Camera, Settings
from stream.events import Event
from stream.pipeline.books import Books
from stream.pipeline.enhancing import Enhancer
from stream.pipeline.ledger import Ledger
from stream.pipeline.messages import Describe, Shot, TrackEnd
from stream.pipeline.recognizing import Recognizer
from stream.sources.feeds import read_feed
from stream.sources.frames import Feed, Health
from stream.spotting.areas import Areas
from stream.spotting.spotter import Spotter

log = logging.getLogger(__name__)


def watch_inline(
    feed: Feed, camera: Camera, settings: Settings, profile: Profile, books: Books, stop: threading.Event
) -> Iterator[Event]:
    areas = books.areas(feed.camera, camera)
    spotter = Spotter(profile.detector, Areas(areas.zones, areas.masks))
    enhancer = Enhancer(profile)
    recognizer = Recognizer(profile, settings.false_name_rate, settings.adapt)
    ledger = Ledger(feed.camera, books)

    def load() -> None:
        books.reload()
        recognizer.handle(books.enrolled())
        recognizer.handle(books.recall(feed.camera))

    load()
    for finding in _findings(feed, spotter, stop):
        row = enhancer.describe(Describe(0, finding.crop, finding.box[2])).row if isinstance(finding, Shot) else None
        if ledger.note(finding, row):
            if books.is_stale():
                load()
            while (
                events := ledger.settle(finding.track, recognizer.decide(ledger.question(0, finding.track)))
            ) is None:
                load()
            yield from events


def _findings(feed: Feed, spotter: Spotter, stop: threading.Event) -> Iterator[Shot | TrackEnd]:
    health, reported = Health(), None
    for frame in read_feed(feed, health, stop):
        if frame is None:
            yield from spotter.finish()
            if health.state == "offline" and reported != (health.frames, health.problem):
                reported = health.frames, health.problem
                log.warning("%s is offline (%s); trying again", feed.camera, health.problem)
        elif not frame.is_stale:
            yield from spotter.process(frame)
    yield from spotter.finish()
    if health.problem:
        log.warning("%s", health.problem)
