"""Moving each camera's work from detector to enhancer to recognizer, and moving it again when a worker is lost."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from msgspec.structs import replace

from recognizer.decision.verdict import Verdict
from stream.core.events import Event
from stream.outputs.annotated import AnnotatedVideo
from stream.outputs.monitor import Monitor
from stream.pipeline.hub.camera_queue import CameraQueue
from stream.pipeline.hub.feed_queue import FeedQueue, Pending
from stream.pipeline.hub.placement import Placement
from stream.pipeline.hub.registry import Peer, WorkerRegistry
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.hub.writer import Record, Writer, mark_finished, write
from stream.pipeline.transport.messages import Credit, Decided, Describe, DescribeAfar, Described, Finding, Release
from stream.tracking.findings import Message, Picture, Shot, TrackEnd, TrackPause

ENHANCER_JOBS = 4  # in flight at each, so that it never waits for the hub
BACKLOG = 4  # shots that wait for an enhancer, past which live cameras make no far examples
SHARING_SECONDS = 1  # for each further camera, between a camera's loads of others' examples, or all would only load


class Dispatcher:
    def __init__(
        self,
        queues: list[CameraQueue],
        run_store: RunStore,
        writer: Writer,
        monitor: Monitor,
        send: Callable[[bytes, Message], None],
        videos: dict[str, AnnotatedVideo],
        keep_frames: bool,
    ) -> None:
        self.queues = {queue.name: queue for queue in queues}
        self.registry, self.writer = WorkerRegistry(), writer
        self.feeds = {each.feed.label: each for queue in queues for each in queue.feeds}
        self.placement = Placement(self.queues, self.registry, run_store, send, keep_frames)
        self._storing: dict[CameraQueue, tuple[Future[Event | None], Verdict, Record]] = {}
        self._run_store, self._monitor, self._send, self._videos = run_store, monitor, send, videos
        self._undescribed: deque[tuple[CameraQueue, Pending]] = deque()
        self._job_numbers = itertools.count()

    def found(self, peer: Peer, feed: FeedQueue, finding: Finding) -> None:
        pending, queue = feed.accept(finding), self.queues[feed.feed.camera]
        if feed.ended:
            peer.feeds.discard(feed)
        if not pending.is_ready:
            self._undescribed.append((queue, pending))
            self._feed_enhancers()
        self._advance(queue)

    def described(self, peer: Peer, job: int, answer: Described | None) -> None:
        """Without an answer, the shot or the far example is given up."""
        queue, pending = peer.jobs.pop(job)
        assert pending is not None
        pending.described = answer
        self._feed_enhancers()
        if isinstance(pending.finding, DescribeAfar):
            queue.tracks.due[0].far_row, queue.is_waiting = answer.row if answer else None, False
            self._ask(queue)
        elif answer is None:
            for feed in (feed for feed in queue.feeds if pending in feed.pending):
                feed.pending.remove(pending)
        self._advance(queue)

    def drop(self, feed: FeedQueue) -> None:
        """Pass over a detector's finding, which still counts against its credit."""
        feed.received += 1
        self._advance(self.queues[feed.feed.camera])

    def decided(self, peer: Peer, answer: Decided) -> None:
        queue, _ = peer.jobs.pop(answer.job)
        if answer.wants and queue.tracks.due[0].may_want:
            queue.is_waiting = True
            self._undescribed.appendleft((queue, Pending(queue.tracks.far_job(answer.wants))))
            self._feed_enhancers()
        elif record := queue.tracks.record(answer):
            queue.is_waiting = True
            self._storing[queue] = self.writer.submit(partial(write, record=record)), answer.verdict, record
        elif answer.verdict.person is not None and self._run_store.is_stale():
            self.reload()
        else:
            self._settle(queue, answer.verdict, None)

    def collect(self) -> None:
        """Go on with the cameras whose sightings the writer has dealt with."""
        for queue in [queue for queue, (written, *_) in self._storing.items() if written.done()]:
            written, verdict, record = self._storing.pop(queue)
            queue.is_waiting = False
            if event := written.result():
                if queue.is_lossy and record.face and "far_row" in record.face.features.evidence:
                    self._share_examples(queue)
                self._settle(queue, verdict, event)
            else:
                self.reload()

    def _share_examples(self, teacher: CameraQueue) -> None:
        """Other live cameras will load their memory again. Recordings do not, as they must not depend on timing."""
        for queue in self.queues.values():
            queue.has_news |= queue.is_lossy and queue is not teacher

    def _settle(self, queue: CameraQueue, verdict: Verdict, recorded: Event | None) -> None:
        for event, crop in queue.tracks.settle(verdict, recorded):
            self._monitor.publish(event, crop)
        queue.is_asking = False
        self._advance(queue)

    def reload(self) -> None:
        """Take up what has changed in the store. Answers on their way are dropped, and asked for again."""
        self._run_store.reload()
        for peer in self.registry.ready("recognizer"):
            peer.has_gallery = False  # `resume` sends the new one, so a forgotten person leaves the worker's memory
            peer.queues.clear()
            peer.jobs.clear()
        self.placement.send_areas()
        self.resume()

    def lose(self, peer: Peer) -> None:
        del self.registry.peers[peer.address]
        for feed in peer.feeds:
            feed.lose_detector()
        self._undescribed.extendleft((queue, pending) for queue, pending in reversed(peer.jobs.values()) if pending)
        self.resume()

    def resume(self) -> None:
        """Hand out whatever no worker holds."""
        self._feed_enhancers()
        recognizers = self.registry.ready("recognizer")
        for peer in recognizers:
            if not peer.has_gallery:
                peer.has_gallery = True
                self._send(peer.address, self._run_store.enrolled())
        asked = {queue for peer in recognizers for queue, _ in peer.jobs.values()}
        for queue in self.queues.values():
            if queue.is_asking and queue not in asked and not queue.is_waiting:
                self._ask(queue)
            self._advance(queue)

    def _feed_enhancers(self) -> None:
        while self._undescribed and (peer := self.registry.with_fewest_jobs("enhancer")):
            if len(peer.jobs) >= ENHANCER_JOBS:
                return
            queue, pending = self._undescribed.popleft()
            job, work = next(self._job_numbers), pending.finding
            peer.jobs[job] = queue, pending
            self._send(peer.address, Describe.of(job, work) if isinstance(work, Shot) else replace(work, job=job))

    def _advance(self, queue: CameraQueue) -> None:
        while not queue.tracks.due:
            if finished := queue.tracks.finished_recordings():
                self.writer.submit(partial(mark_finished, camera=queue.name, recordings=finished))
            if not queue.feeds or not self._take_next(queue, queue.feeds[0]):
                break
        if queue.tracks.due and not queue.is_asking:
            self._ask(queue)
        if queue.is_done and (peer := self.registry.recognizer_of(queue)):
            peer.queues.discard(queue)
            self._send(peer.address, Release(queue.name))
        elif queue.feeds and (peer := self.registry.detector_of(feed := queue.feeds[0])) and (until := feed.credit()):
            self._send(peer.address, Credit(feed.feed.label, until))

    def _take_next(self, queue: CameraQueue, feed: FeedQueue) -> bool:
        if not feed.pending and feed.ended:
            queue.next_feed()
            return True
        if not feed.pending or not feed.pending[0].is_ready:
            return False
        pending = feed.pending.popleft()
        match pending.finding:
            case Picture() as picture if queue.name in self._videos:
                self._videos[queue.name].add(picture, queue.tracks.names)
            case Shot() | TrackPause() | TrackEnd() as finding:
                queue.tracks.note(finding, pending.described)
        return True

    def _ask(self, queue: CameraQueue) -> None:
        queue.is_asking = True
        peer = self.registry.recognizer_of(queue) or self.registry.with_fewest_queues("recognizer")
        if peer is None:
            return
        is_behind = queue.has_news and time.monotonic() - queue.loaded >= SHARING_SECONDS * (len(self.queues) - 2)
        if is_behind or queue not in peer.queues:
            peer.queues.add(queue)
            queue.has_news, queue.loaded = False, time.monotonic()
            self._send(peer.address, self._run_store.load_camera(queue.name, queue.is_lossy))
        if queue.is_lossy and len(self._undescribed) > BACKLOG and queue.tracks.due[0].finished:
            queue.tracks.due[0].may_want = False  # a later visit can give the far example
        job = next(self._job_numbers)
        peer.jobs[job] = queue, None
        self._send(peer.address, queue.tracks.question(job))
