"""Which detector plays which feed."""

import itertools
from collections.abc import Callable

from stream.pipeline.hub.camera_queue import CameraQueue
from stream.pipeline.hub.feed_queue import FeedQueue
from stream.pipeline.hub.registry import WorkerRegistry
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.transport.messages import Release
from stream.tracking.findings import Message

FILES_AT_ONCE = 2  # for each detector; more would only take memory


class Placement:
    def __init__(
        self,
        queues: dict[str, CameraQueue],
        registry: WorkerRegistry,
        run_store: RunStore,
        send: Callable[[bytes, Message], None],
        keep_frames: bool,
    ) -> None:
        self._queues, self._registry, self._run_store = queues, registry, run_store
        self._send, self._keep_frames = send, keep_frames

    def start_feeds(self) -> None:
        """Give each camera's present feed to the least busy detector, and its next recordings to idle ones."""
        detectors = self._registry.ready("detector")
        playing = {feed for peer in detectors for feed in peer.feeds}
        for queue in self._queues.values():
            if queue.feeds and queue.feeds[0] not in playing:
                self._start(queue, queue.feeds[0], FILES_AT_ONCE)
        for queue in (queue for queue in self._queues.values() if not queue.is_lossy):
            for feed in itertools.islice(queue.feeds, 1, FILES_AT_ONCE * len(detectors)):
                if feed not in playing:
                    self._start(queue, feed, 1)

    def balance(self) -> None:
        """Free a camera of the busiest detector, so that one that joins late gets its share."""
        detectors = sorted(self._registry.ready("detector"), key=lambda peer: len(peer.feeds))
        if not detectors or len(detectors[-1].feeds) - len(detectors[0].feeds) < 2:
            return
        if queue := next((queue for queue in detectors[-1].feeds if queue.can_move), None):
            self.release(queue)
            queue.lose_detector()

    def release(self, queue: FeedQueue) -> None:
        if peer := self._registry.detector_of(queue):
            peer.feeds.discard(queue)
            self._send(peer.address, Release(queue.feed.label))

    def send_areas(self) -> None:
        for peer in self._registry.ready("detector"):
            for feed in (queue.feed for queue in peer.feeds):
                self._send(peer.address, self._run_store.areas(feed, self._queues[feed.camera].camera))

    def _start(self, camera: CameraQueue, queue: FeedQueue, most_files: int) -> None:
        if queue.ended or not (peer := self._registry.detector_for(queue)):
            return
        # One whose detector was lost does not wait its turn: those that hold the places may be waiting for it.
        if queue.feed.lossy or queue.started or sum(not other.feed.lossy for other in peer.feeds) < most_files:
            peer.feeds.add(queue)
            self._send(peer.address, queue.order(self._run_store.areas(queue.feed, camera.camera), self._keep_frames))
