"""The same stages, one after another in the caller's process."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator

from recognizer.faces import Array
from recognizer.profiles import Profile
from stream.events import Event
from stream.pipeline.books import Books
from stream.pipeline.enhancing import Enhancer
from stream.pipeline.ledger import Ledger
from stream.pipeline.messages import Shot, Sign
from stream.pipeline.recognizing import Recognizer
from stream.pipeline.writer import write
from stream.sources.feeds import read_feed
from stream.sources.frames import Feed, Health
from stream.spotting.areas import Areas
from stream.spotting.spotter import Spotter

log = logging.getLogger(__name__)


Described = tuple[Sign, Array | None]
Pin = Callable[[str, str], None]  # is told a host, and the certificate that it showed first


def described(
    feed: Feed, areas: Areas, profile: Profile, stop: threading.Event, pin: Pin | None = None
) -> Iterator[Described]:
    """The detector and the enhancer: each shot with its row, and each track's end."""
    enhancer = Enhancer(profile)
    for finding in spotted(feed, Spotter(profile.detector, areas), stop, pin):
        yield finding, enhancer.describe(finding.job(0)).row if isinstance(finding, Shot) else None


def decided(findings: Iterable[Described], camera: str, recognizer: Recognizer, books: Books) -> Iterator[Event]:
    """The recognizer and the store."""
    ledger = Ledger(camera, books)

    def load() -> None:
        books.reload()
        recognizer.handle(books.enrolled())
        recognizer.handle(books.recall(camera))

    load()
    for finding, row in findings:
        is_due = ledger.note(finding, row)
        while is_due:
            if books.is_stale():
                load()
            answer = recognizer.decide(ledger.question(0, finding.track))
            record = ledger.record(finding.track, answer)
            if write(books.store, record) if record else not books.is_stale():
                yield from ledger.settle(finding.track, answer.verdict, record)
                break


def spotted(feed: Feed, spotter: Spotter, stop: threading.Event, pin: Pin | None = None) -> Iterator[Sign]:
    health, reported = Health(), None
    for frame in read_feed(feed, health, stop):
        if pin and health.pin and not feed.pin:
            feed.pin = health.pin
            pin(feed.host, health.pin)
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
