"""One camera's feeds. Its recordings may be searched at the same time, but are decided in their order."""

from collections import deque

from msgspec.structs import replace

from stream.core.health import Health
from stream.core.settings import Camera
from stream.pipeline.hub.feed_queue import FeedQueue
from stream.pipeline.hub.open_tracks import OpenTracks
from stream.sources.frames import Feed


class CameraQueue:
    def __init__(self, feeds: list[Feed], camera: Camera, tracks: OpenTracks, pictures: bool) -> None:
        self.name, self.is_lossy, self.camera, self.tracks = feeds[0].camera, feeds[0].lossy, camera, tracks
        self.feeds = deque(FeedQueue(feed, len(feeds) > 1, pictures) for feed in feeds)
        self.is_asking = False  # about the first visit that is due, before which nothing else moves
        self.is_waiting = False  # for an enhancer or the writer to do their part for that visit
        self.has_news, self.loaded = False, 0.0  # whether others have made far examples since it loaded its memory then
        self.unfinished = sum(not feed.lossy for feed in feeds)  # recordings that were neither played nor refused
        self._count, self._past = len(feeds), Health("finished")
        tracks.begin(feeds[0])

    @property
    def is_done(self) -> bool:
        return not self.feeds and not self.tracks.due

    @property
    def health(self) -> Health:
        """That of the present feed, with the counts of all. The length of those to come is guessed."""
        if not self.feeds:
            return self._past
        now, played = self.feeds[0].health, self._count - len(self.feeds)
        length = (self._past.length + now.length) * self._count // (played + bool(now.length) or 1)
        return replace(now, frames=self._past.frames + now.frames, length=length)

    def next_feed(self) -> None:
        """The first feed has been dealt with."""
        done, past = self.feeds.popleft(), self._past
        health = done.health
        self.unfinished -= not done.feed.lossy and (health.is_whole or health.state == "failed")
        counts = {key: getattr(past, key) + getattr(health, key) for key in ("frames", "length", "shed", "damaged")}
        self._past = replace(health, **counts, problem=past.problem)
        self._past.state = "failed" if "failed" in (past.state, health.state) else "finished"
        if health.problem:
            self._past.complain(health.problem)
        self.tracks.end_feed(health.is_whole, is_last=not self.feeds)
        if self.feeds:
            self.tracks.begin(self.feeds[0].feed)
