"""Video files."""

import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags

from recognizer.errors import InputError
from stream.core.health import Health
from stream.sources.decoding import PIXEL_LIMIT, Clock, Decoder, demux, video_stream
from stream.sources.frames import Feed, Frame

UNSTATED_LENGTH = Flags.ts_discont | Flags.no_timestamps  # FFmpeg only guesses how long these formats are
EARLIEST = 86_400 * 366  # a time in 1970 is that of a clock that was never set
MISSING_SECONDS = 1.0  # a file that ends this long before it says it does was cut off


def open_video(path: Path) -> InputContainer:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    options = PIXEL_LIMIT | {"protocol_whitelist": "file"}  # a playlist must not reach the network
    try:
        container = av.open(f"file:{path}", options=options)
    except PermissionError:
        raise InputError(f"{path}: permission denied") from None
    except av.FFmpegError:
        cut = path.suffix.lower() in (".mp4", ".mov", ".m4v")
        hint = ", or a recording that was cut off before its index was written" if cut else ""
        raise InputError(f"{path}: not a video{hint}") from None
    try:
        if not video_stream(container).cctx.width:
            raise InputError("holds no video that can be decoded, or its frames are larger than the limit of 8K")
    except InputError as error:
        container.close()
        raise InputError(f"{path}: {error}") from None
    return container


def read_video(feed: Feed, health: Health, stop: threading.Event, skip: int = 0) -> Iterator[Frame]:
    path, first, damaged_before = Path(feed.location), health.frames, health.damaged
    with open_video(path) as container:
        stream, clock = video_stream(container), Clock()
        decoder = Decoder(stream, health, clock)
        duration = _duration(stream)
        stated = 0 if container.format.flags & UNSTATED_LENGTH.value else duration
        health.length = first + (stream.frames or round(duration / decoder.step))
        packets = packets_of(container, stream, health)
        while health.frames - first < skip and (packet := next(packets, None)) is not None:
            list(decoder.decode(packet))
        began = time.monotonic() - clock.time
        recorded = time.time() - clock.time if feed.realtime else feed.start or 0
        for packet in packets:
            for pixels in decoder.decode(packet, began + clock.time + decoder.step if feed.realtime else None):
                due = began + clock.time if feed.realtime else None
                if stop.wait(due - time.monotonic()) if due else stop.is_set():
                    return
                moment = recorded + (clock.time if feed.realtime else clock.offset)
                yield Frame(health.frames - first - 1, clock.time, moment, pixels, clock.offset, feed.file, due)
    damaged, health.is_whole = health.damaged - damaged_before, True
    if health.frames - first <= damaged and not clock.time:
        raise InputError(f"{path}: no frame of it can be decoded")
    if health.frames != health.length and clock.offset + decoder.step < stated - MISSING_SECONDS:
        health.complain(f"{path} is truncated: read {clock.offset:.1f} of {duration:.1f} seconds")
    elif damaged:
        health.complain(f"{path} is damaged or truncated: {damaged} frames were unreadable, the rest was read")


def packets_of(container: InputContainer, stream: av.VideoStream, health: Health) -> Iterator[Any]:
    try:
        yield from demux(container, stream)
    except av.FFmpegError:
        health.damaged += 1
        flush: Any = av.Packet()  # the decoder still holds the last frames
        flush.stream = stream
        yield flush


def _duration(stream: av.VideoStream) -> float:
    """Seconds of video that the file claims, or 0. The container's own figure may be that of longer audio."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tagged := stream.metadata.get("DURATION"):  # Matroska, which counts from time stamp 0
        try:
            hours, minutes, seconds = map(float, tagged.split(":"))
        except ValueError:
            return 0
        return hours * 3600 + minutes * 60 + seconds - float((stream.start_time or 0) * (stream.time_base or 0))
    return 0


def probe(path: Path) -> tuple[float | None, float]:
    """When the file says that it began, if it does, and how many seconds it lasts."""
    with open_video(path) as container:
        stream = video_stream(container)
        try:
            moment = datetime.fromisoformat(container.metadata.get("creation_time") or stream.metadata["creation_time"])
            stated = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except KeyError, ValueError:
            stated = 0
        seconds = _duration(stream) or (container.duration or 0) / av.time_base
    return stated if EARLIEST < stated < time.time() + 86_400 else None, seconds
