"""The workers that the hub knows, local or not, and the work that each holds."""

from dataclasses import dataclass, field

from stream.pipeline.lane import Lane, Pending
from stream.pipeline.messages import Role


@dataclass(eq=False)
class Peer:
    address: bytes
    role: Role
    pid: int | None  # of a worker that the hub started
    ready: bool = False
    unanswered: int = 0  # beats; counting them, not seconds, means that a stalled hub blames nobody
    has_gallery: bool = False
    shown: list[str] = field(default_factory=list)  # cameras whose previews it was last asked for
    lanes: set[Lane] = field(default_factory=set)
    jobs: dict[int, tuple[Lane, Pending | None]] = field(default_factory=dict)


class Roster:
    def __init__(self) -> None:
        self.peers: dict[bytes, Peer] = {}

    def ready(self, role: Role) -> list[Peer]:
        return [peer for peer in self.peers.values() if peer.role == role and peer.ready]

    def holder(self, role: Role, lane: Lane) -> Peer | None:
        return next((peer for peer in self.peers.values() if peer.role == role and lane in peer.lanes), None)

    def with_fewest_lanes(self, role: Role) -> Peer | None:
        return min(self.ready(role), key=lambda peer: len(peer.lanes), default=None)

    def detector_for(self, lane: Lane) -> Peer | None:
        """The least busy one that can open the feed. Files and devices stay on this host if it has a detector."""
        able = self.ready("detector")
        if not lane.feed.is_networked:
            able = [peer for peer in able if peer.pid] or able
        return min(able, key=lambda peer: len(peer.lanes), default=None)

    def with_fewest_jobs(self, role: Role) -> Peer | None:
        return min(self.ready(role), key=lambda peer: len(peer.jobs), default=None)
