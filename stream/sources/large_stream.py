"""A camera's large stream, kept as packets and decoded only where it is asked for."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.video.reformatter import VideoReformatter

from recognizer.errors import InputError
from stream.core.health import Health
from stream.sources.decoding import PIXEL_LIMIT, as_shown, stretch_of, video_stream
from stream.sources.frames import Feed, Pixels
from stream.sources.live import MOST_SKEW, Packets, reconnecting
from stream.sources.video import open_video, packets_of

KEPT_SECONDS = 4  # before the newest packet, and from there back to a key frame
MOST_PACKETS = 2000
AHEAD_SECONDS = 0.4  # that a file is read past the wanted time, as frames may be stored out of order
NEAR_SECONDS = 0.3  # by which a picture may be off the wanted time


class Coding(NamedTuple):
    codec: str
    extradata: bytes | None
    size: tuple[int, int]
    stretch: float


class Kept(NamedTuple):
    number: int
    time: float
    packet: Any
    coding: Coding


class LargeStream:
    """Its times are a file's own from its first frame, or those at which a camera's packets arrived."""

    def __init__(self, feed: Feed) -> None:
        self.health, self.is_live = Health(), feed.kind == "live"
        self.newest, self.size = 0.0, (0, 0)
        self._kept: deque[Kept] = deque(maxlen=MOST_PACKETS)
        self._count, self._stop, self._lock = 0, threading.Event(), threading.Lock()
        self._decoder: Any = None
        self._decoded = -1  # the number of the last packet that the decoder has had
        self._times: dict[int, float] = {}  # by time stamp, of the frames that it still holds
        self._latest: tuple[float, Pixels] | None = None
        self._converter = VideoReformatter()
        if self.is_live:
            threading.Thread(target=self._listen, args=[feed], daemon=True).start()
        else:
            self._file = self._read_file(Path(feed.location))

    def has_reached(self, time: float) -> bool:
        """Whether waiting would bring nothing more of this time."""
        if self.is_live:
            return self.newest >= time or self.health.state != "running"
        while self.newest < time + AHEAD_SECONDS and next(self._file, None) is not None:
            pass
        if self.newest < time - 1:
            self.health.problem = self.health.problem or "it ends before the source does"
        return True

    def picture(self, time: float, keys_only: bool) -> tuple[float, Pixels] | None:
        """The frame at this time, with its own. With `keys_only`, only if that needs no more than one decoded."""
        with self._lock:
            kept = list(self._kept)
        keys = [index for index, each in enumerate(kept) if each.packet.is_keyframe]
        if not (before := bisect_right(keys, time + 0.01, key=lambda index: kept[index].time)):
            return None
        key = kept[keys[before - 1]]
        if keys_only and time - key.time > NEAR_SECONDS:
            return None
        if self._decoded < key.number - 1 or self._decoder is None:
            self._restart(key)
        for each in (each for each in kept if each.number > self._decoded):
            if self._latest and self._latest[0] >= time - 0.015:
                break
            self._decode(each)
        return self._latest if self._latest and abs(self._latest[0] - time) <= MOST_SKEW else None

    def close(self) -> None:
        self._stop.set()
        if not self.is_live:
            self._file.close()

    def _restart(self, key: Kept) -> None:
        """The decoder is our own, as the stream's goes when its connection does."""
        self._decoder = av.CodecContext.create(key.coding.codec, "r")
        self._decoder.extradata, self._decoder.options = key.coding.extradata, dict(PIXEL_LIMIT)
        self._decoder.thread_count, self._decoded, self._times = 1, key.number - 1, {}

    def _decode(self, kept: Kept) -> None:
        self._decoded, self._times[kept.packet.pts] = kept.number, kept.time
        with suppress(av.FFmpegError):
            for frame in self._decoder.decode(kept.packet):
                time = self._times.pop(frame.pts, kept.time)
                if not frame.is_corrupt:
                    self._latest = time, as_shown(frame, self._converter, kept.coding.stretch)
                    self.size = self._latest[1].size

    def _keep(self, time: float, packet: Any, coding: Coding) -> None:
        with self._lock:
            self._kept.append(Kept(self._count, time, packet, coding))
            if packet.is_keyframe:
                old = [
                    each.number for each in self._kept if each.packet.is_keyframe and each.time < time - KEPT_SECONDS
                ]
                while old and self._kept[0].number < old[-1]:
                    self._kept.popleft()
        self._count, self.newest = self._count + 1, max(time, self.newest)
        self.size = self.size if self._latest else coding.size

    def _listen(self, feed: Feed) -> None:
        def keep(stream: av.VideoStream, packets: Packets) -> Iterator[bool]:
            coding, origin = _coding(stream), None
            self._count += 2  # a gap, so that the decoder starts afresh
            for arrived, packet in (each for each in packets if each[1].size):
                stamp = _stamp(packet, arrived)
                origin = arrived - stamp if origin is None or abs(origin + stamp - arrived) > 4 * MOST_SKEW else origin
                origin = min(origin, arrived - stamp + NEAR_SECONDS)  # the first packets came late
                self._keep(origin + stamp, packet, coding)
                yield True

        for _ in reconnecting(feed, self.health, self._stop, keep):
            pass

    def _read_file(self, path: Path) -> Any:
        try:
            with open_video(path) as container:
                stream, origin = video_stream(container), None
                coding, step = _coding(stream), 1 / float(stream.guessed_rate or 25)
                for number, packet in enumerate(
                    each for each in packets_of(container, stream, self.health) if each.size
                ):
                    origin = _stamp(packet, 0) if origin is None else origin
                    self._keep(_stamp(packet, number * step) - origin, packet, coding)
                    yield True
        except InputError as error:
            self.health.problem = str(error)


def _coding(stream: av.VideoStream) -> Coding:
    stretch = stretch_of(stream)
    size = round(stream.cctx.width * stretch), stream.cctx.height
    return Coding(stream.cctx.name, stream.cctx.extradata, size, stretch)


def _stamp(packet: Any, otherwise: float) -> float:
    return otherwise if packet.pts is None else float(packet.pts * packet.time_base)
