"""One feed's findings, held in the order they were found until each has been dealt with.

Enhancers may answer in any order, and any worker may die. The open tracks still get one sequence, once.
"""

from collections import deque
from dataclasses import dataclass

import msgspec

from stream.core.health import Health
from stream.pipeline.transport.messages import DescribeAfar, Described, FeedEnd, Finding, SetAreas, Watch
from stream.sources.frames import Feed
from stream.tracking.findings import Shot, TrackEnd

LIVE_WINDOW = 16  # findings in flight: few, since each is delay
FILE_WINDOW = 48  # enough to keep every worker busy
WAITING_WINDOW = 1200  # for a recording that may have to wait for its camera's earlier ones: 45 MB of shots


@dataclass(eq=False)
class Pending:
    finding: Finding | DescribeAfar
    described: Described | None = None

    @property
    def is_ready(self) -> bool:
        return self.described is not None or not isinstance(self.finding, Shot)


class FeedQueue:
    def __init__(self, feed: Feed, may_wait: bool, pictures: bool) -> None:
        self.feed, self.health, self._pictures = feed, Health(), pictures
        self.pending: deque[Pending] = deque()
        self.started = self.ended = False  # the second: no more findings will come
        self.received = 0
        self._window = LIVE_WINDOW if feed.lossy else WAITING_WINDOW if may_wait and not pictures else FILE_WINDOW
        self._granted = 0
        self._last_track = feed.first_track - 1
        self._unended: set[int] = set()

    @property
    def can_move(self) -> bool:
        """Whether another detector could take over now without cutting a visit in two."""
        return self.feed.is_networked and not self._unended

    def order(self, areas: SetAreas, keep_frames: bool) -> Watch:
        """What a detector needs to play this feed, or to take over from one that was lost."""
        self._granted, self.started = self.received - len(self.pending) + self._window, True
        first_track = self._last_track + 1 if self.feed.lossy else self.feed.first_track
        progress = self.received, first_track, self._granted, self.health.frames
        return Watch(self.feed, areas, self._pictures, *progress, keep_frames)

    def accept(self, finding: Finding) -> Pending:
        self.received += 1
        match finding:
            case Shot(track):
                self._unended.add(track)
                self._last_track = max(self._last_track, track)
            case TrackEnd(track):
                self._unended.discard(track)
            case FeedEnd(health):
                self.health = health
                self.end()
        self.pending.append(Pending(finding))
        return self.pending[-1]

    def credit(self) -> int | None:
        """A new limit for the detector, when enough has been dealt with to be worth a message."""
        until = self.received - len(self.pending) + self._window
        if until - self._granted < self._window // 4:
            return None
        self._granted = until
        return until

    def lose_detector(self) -> None:
        if self.feed.lossy:  # a file will be played again, and its tracks continued
            self._end_tracks()
            self.health = msgspec.structs.replace(self.health, state="connecting")

    def end(self) -> None:
        self._end_tracks()
        self.ended = True

    def _end_tracks(self) -> None:
        self.pending.extend(Pending(TrackEnd(track, 0)) for track in sorted(self._unended))
        self._unended.clear()
