"""Video files."""

import threading
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import av
from av.container import InputContainer

from recognizer.errors import InputError
from stream.sources.decoding import Clock, Decoder
from stream.sources.frames import Feed, Frame, Health

NOT_VIDEO = frozenset({"ansi", "bintext", "xbin", "idf"})  # FFmpeg would render a text file as video
MISSING_SECONDS = 1.0  # a file that ends this long before it says it does was cut off


def open_video(path: Path) -> InputContainer:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    try:  # the whitelist stops a playlist from reaching the network
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"}, metadata_errors="ignore")
    except PermissionError:
        raise InputError(f"{path}: permission denied") from None
    except av.FFmpegError:
        cut = path.suffix.lower() in (".mp4", ".mov", ".m4v")
        hint = ", or a recording that was cut off before its index was written" if cut else ""
        raise InputError(f"{path}: not a video{hint}") from None
    codec = container.streams.video[0].codec_context if container.streams.video else None
    if codec is None or codec.name in NOT_VIDEO or not codec.width:
        container.close()
        raise InputError(f"{path}: holds no video")
    return container


def read_video(feed: Feed, health: Health, stop: threading.Event, skip: int = 0) -> Iterator[Frame]:
    path = Path(feed.location)
    with open_video(path) as container:
        stream = container.streams.video[0]
        clock = Clock()
        decoder = Decoder(stream, health, clock)
        duration = _duration(container)
        health.length = stream.frames or round(duration / decoder.step)
        packets = _packets(container, health)
        while health.frames < skip and (packet := next(packets, None)) is not None:
            list(decoder.decode(packet))
        began = time.monotonic() - clock.time
        recorded = time.time() - clock.time if feed.realtime else _recorded(container, path, duration)
        for packet in packets:
            due = began + clock.time + decoder.step if feed.realtime else None
            if stop.wait(due - time.monotonic()) if due else stop.is_set():
                return
            for pixels in decoder.decode(packet, due):
                moment = recorded + (clock.time if feed.realtime else clock.offset)
                yield Frame(health.frames - 1, clock.time, moment, pixels, clock.offset, arrived=due)
    if health.frames <= health.damaged and not clock.time:
        raise InputError(f"{path}: no frame of it can be decoded")
    if clock.offset + decoder.step < duration - MISSING_SECONDS:
        health.problem = f"{path} is truncated: read {clock.offset:.1f} of {duration:.1f} seconds"
    elif health.damaged:
        health.problem = f"{path} is damaged or truncated: {health.damaged} frames were unreadable, the rest was read"


def _packets(container: InputContainer, health: Health) -> Iterator[av.Packet]:  # type: ignore[type-arg]
    stream = container.streams.video[0]
    try:
        yield from container.demux(stream)
    except av.FFmpegError:
        health.damaged += 1
        flush = av.Packet()  # the decoder still holds the last frames
        flush.stream = stream
        yield flush


def _duration(container: InputContainer) -> float:
    """Seconds of video that the file claims, or 0. The container's own figure may be that of longer audio."""
    stream = container.streams.video[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tagged := stream.metadata.get("DURATION"):  # Matroska, which counts from time stamp 0
        try:
            hours, minutes, seconds = map(float, tagged.split(":"))
        except ValueError:
            return 0
        return hours * 3600 + minutes * 60 + seconds - (container.start_time or 0) / av.time_base
    return 0


def _recorded(container: InputContainer, path: Path, duration: float) -> float:
    """When the recording began: what the file says, or else when it was last written, less its length."""
    try:
        stated = datetime.fromisoformat(container.metadata["creation_time"]).timestamp()
    except (KeyError, ValueError):
        stated = 0
    return stated if stated > 0 else path.stat().st_mtime - duration
