"""Moving each camera's work from detector to enhancer to recognizer, and moving it again when a worker is lost."""

import itertools
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from recognizer.identity.records import Verdict
from stream.annotate import AnnotatedVideo
from stream.monitor import Monitor
from stream.pipeline.books import Books
from stream.pipeline.lane import Lane, Pending
from stream.pipeline.messages import (
    Credit,
    Decided,
    Described,
    Finding,
    Message,
    Picture,
    Release,
    Shot,
    TrackEnd,
    TrackPause,
)
from stream.pipeline.roster import Peer, Roster
from stream.pipeline.writer import Record, Writer, write

ENHANCER_JOBS = 4  # in flight at each, so that it never waits for the hub
FILES_AT_ONCE = 2  # for each detector; more would only take memory


class Dispatcher:
    def __init__(
        self,
        lanes: list[Lane],
        books: Books,
        writer: Writer,
        monitor: Monitor,
        send: Callable[[bytes, Message], None],
        videos: dict[str, AnnotatedVideo],
    ) -> None:
        self.lanes = {lane.name: lane for lane in lanes}
        self.roster, self.writer = Roster(), writer
        self._storing: dict[Lane, tuple[Future[bool], Verdict, Record]] = {}
        self._books, self._monitor, self._send, self._videos = books, monitor, send, videos
        self._undescribed: deque[tuple[Lane, Pending]] = deque()
        self._job_numbers = itertools.count()

    def start_feeds(self) -> None:
        """Give each waiting feed to the least busy detector."""
        playing = {lane for peer in self.roster.ready("detector") for lane in peer.lanes}
        for lane in self.lanes.values():
            if lane.ended or lane in playing or not (peer := self.roster.detector_for(lane)):
                continue
            if lane.feed.lossy or sum(not other.feed.lossy for other in peer.lanes) < FILES_AT_ONCE:
                peer.lanes.add(lane)
                self._send(
                    peer.address, lane.order(self._books.areas(lane.name, lane.camera), lane.name in self._videos)
                )

    def balance(self) -> None:
        """Free a camera of the busiest detector, so that one that joins late gets its share."""
        detectors = sorted(self.roster.ready("detector"), key=lambda peer: len(peer.lanes))
        if not detectors or len(detectors[-1].lanes) - len(detectors[0].lanes) < 2:
            return
        if lane := next((lane for lane in detectors[-1].lanes if lane.can_move), None):
            detectors[-1].lanes.discard(lane)
            self._send(detectors[-1].address, Release(lane.name))
            lane.lose_detector()

    def found(self, peer: Peer, lane: Lane, finding: Finding) -> None:
        pending = lane.accept(finding)
        if lane.ended:
            peer.lanes.discard(lane)
        if not pending.is_ready:
            self._undescribed.append((lane, pending))
            self._feed_enhancers()
        self._advance(lane)

    def described(self, peer: Peer, answer: Described) -> None:
        lane, pending = peer.jobs.pop(answer.job)
        assert pending is not None
        pending.row = answer.row
        self._feed_enhancers()
        self._advance(lane)

    def drop(self, lane: Lane) -> None:
        """Pass over a detector's finding, which still counts against its credit."""
        lane.received += 1
        self._advance(lane)

    def undescribable(self, peer: Peer, job: int) -> None:
        lane, pending = peer.jobs.pop(job)
        assert pending is not None
        lane.pending.remove(pending)
        self._feed_enhancers()
        self._advance(lane)

    def decided(self, peer: Peer, answer: Decided) -> None:
        lane, _ = peer.jobs.pop(answer.job)
        assert lane.asking is not None
        if record := lane.ledger.record(lane.asking, answer):
            self._storing[lane] = self.writer.submit(partial(write, record=record)), answer.verdict, record
        elif answer.verdict.person is not None and self._books.is_stale():
            self.reload()
        else:
            self._settle(lane, answer.verdict, None)

    def collect(self) -> None:
        """Go on with the cameras whose sightings the writer has dealt with."""
        for lane in [lane for lane, (written, *_) in self._storing.items() if written.done()]:
            written, verdict, record = self._storing.pop(lane)
            if written.result():
                self._settle(lane, verdict, record)
            else:
                self.reload()

    def _settle(self, lane: Lane, verdict: Verdict, stored: Record | None) -> None:
        assert lane.asking is not None
        for event in lane.ledger.settle(lane.asking, verdict, stored):
            self._monitor.publish(event)
            if video := self._videos.get(lane.name):
                video.learn(event)
        lane.asking = None
        self._advance(lane)

    def reload(self) -> None:
        """Take up what has changed in the store. Answers on their way are dropped, and asked for again."""
        self._books.reload()
        for peer in self.roster.ready("recognizer"):
            peer.has_gallery = False  # `resume` sends the new one, so a forgotten person leaves the worker's memory
            peer.lanes.clear()
            peer.jobs.clear()
        for peer in self.roster.ready("detector"):
            for lane in peer.lanes:
                self._send(peer.address, self._books.areas(lane.name, lane.camera))
        self.resume()

    def lose(self, peer: Peer) -> None:
        del self.roster.peers[peer.address]
        if peer.role == "detector":
            for lane in peer.lanes:
                lane.lose_detector()
        self._undescribed.extendleft((lane, pending) for lane, pending in reversed(peer.jobs.values()) if pending)
        self.resume()

    def resume(self) -> None:
        """Hand out whatever no worker holds."""
        self._feed_enhancers()
        recognizers = self.roster.ready("recognizer")
        for peer in recognizers:
            if not peer.has_gallery:
                peer.has_gallery = True
                self._send(peer.address, self._books.enrolled())
        asked = {lane for peer in recognizers for lane, _ in peer.jobs.values()}
        for lane in self.lanes.values():
            if lane.asking is not None and lane not in asked and lane not in self._storing:
                self._ask(lane, lane.asking)
            self._advance(lane)

    def _feed_enhancers(self) -> None:
        while self._undescribed and (peer := self.roster.with_fewest_jobs("enhancer")):
            if len(peer.jobs) >= ENHANCER_JOBS:
                return
            lane, pending = self._undescribed.popleft()
            assert isinstance(pending.finding, Shot)
            job = next(self._job_numbers)
            peer.jobs[job] = lane, pending
            self._send(peer.address, pending.finding.job(job))

    def _advance(self, lane: Lane) -> None:
        while lane.asking is None and lane.pending and lane.pending[0].is_ready:
            pending = lane.pending.popleft()
            match pending.finding:
                case Picture() as picture if lane.name in self._videos:
                    self._videos[lane.name].add(picture)
                case Shot() | TrackPause() | TrackEnd() as finding if lane.ledger.note(finding, pending.row):
                    self._ask(lane, finding.track)
        if lane.is_done:
            if peer := self.roster.holder("recognizer", lane):
                peer.lanes.discard(lane)
                self._send(peer.address, Release(lane.name))
        elif (until := lane.credit()) and (peer := self.roster.holder("detector", lane)):
            self._send(peer.address, Credit(lane.name, until))

    def _ask(self, lane: Lane, track: int) -> None:
        lane.asking = track
        peer = self.roster.holder("recognizer", lane) or self.roster.with_fewest_lanes("recognizer")
        if peer is None:
            return
        if lane not in peer.lanes:
            peer.lanes.add(lane)
            self._send(peer.address, self._books.recall(lane.name))
        job = next(self._job_numbers)
        peer.jobs[job] = lane, None
        self._send(peer.address, lane.ledger.question(job, track))
