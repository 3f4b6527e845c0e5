"""The workers that the hub knows, local or not, and the work that each holds."""

from dataclasses import dataclass, field

from stream.pipeline.hub.camera_queue import CameraQueue
from stream.pipeline.hub.feed_queue import FeedQueue, Pending
from stream.pipeline.transport.messages import Role


@dataclass(eq=False)
class Peer:
    address: bytes
    role: Role
    pid: int | None  # of a worker that the hub started
    ready: bool = False
    unanswered: int = 0  # beats; counting them, not seconds, means that a stalled hub blames nobody
    has_gallery: bool = False
    shown: list[str] = field(default_factory=list)  # cameras whose previews it was last asked for
    feeds: set[FeedQueue] = field(default_factory=set)  # a detector's
    queues: set[CameraQueue] = field(default_factory=set)  # a recognizer's
    jobs: dict[int, tuple[CameraQueue, Pending | None]] = field(default_factory=dict)


class WorkerRegistry:
    def __init__(self) -> None:
        self.peers: dict[bytes, Peer] = {}

    def ready(self, role: Role) -> list[Peer]:
        return [peer for peer in self.peers.values() if peer.role == role and peer.ready]

    def detector_of(self, feed: FeedQueue) -> Peer | None:
        return next((peer for peer in self.peers.values() if feed in peer.feeds), None)

    def recognizer_of(self, queue: CameraQueue) -> Peer | None:
        return next((peer for peer in self.peers.values() if queue in peer.queues), None)

    def with_fewest_queues(self, role: Role) -> Peer | None:
        return min(self.ready(role), key=lambda peer: len(peer.queues), default=None)

    def detector_for(self, queue: FeedQueue) -> Peer | None:
        """The least busy one that can open the feed. Files and devices stay on this host if it has a detector."""
        able = self.ready("detector")
        if not queue.feed.is_networked:
            able = [peer for peer in able if peer.pid] or able
        return min(able, key=lambda peer: len(peer.feeds), default=None)

    def with_fewest_jobs(self, role: Role) -> Peer | None:
        return min(self.ready(role), key=lambda peer: len(peer.jobs), default=None)
