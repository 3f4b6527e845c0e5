"""Live cameras: RTSP, HTTP MJPEG and USB, with time-outs and reconnection."""

import queue
import threading
import time
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

from recognizer.errors import InputError
from stream.sources.decoding import Clock, Decoder
from stream.sources.frames import Feed, Frame, Health

OPEN_SECONDS = 6.0
SILENCE_SECONDS = 4.0  # a camera that sends nothing for this long is taken to be gone
RETRY_SECONDS = (0.25, 0.5, 1, 2, 3)  # the last repeats: a camera that is back should be seen within 10 s
WAITING_PACKETS = 300  # read but not decoded; the decoder drops stale ones long before this fills


def open_camera(feed: Feed) -> InputContainer:
    """Connect, or raise an error that holds no part of the address."""
    device = feed.location.startswith("/dev/")
    options = {"analyzeduration": "1000000", "fpsprobesize": "0"}
    if feed.location.lower().startswith("rtsp"):
        options |= {"rtsp_transport": feed.transport, "allowed_media_types": "video"}
    try:
        container = av.open(
            feed.location,
            format="v4l2" if device else None,
            options=options,
            timeout=(OPEN_SECONDS, SILENCE_SECONDS),
            metadata_errors="ignore",
        )
    except av.FFmpegError as error:
        raise InputError(_cause(error)) from None
    if not container.streams.video:
        container.close()
        raise InputError("the address gives no video")
    return container


def read_camera(feed: Feed, health: Health, stop: threading.Event) -> Iterator[Frame | None]:
    """Yield frames for ever, and None whenever the picture is lost."""
    clock, failures = Clock(), 0
    while not stop.is_set():
        try:
            with open_camera(feed) as container:
                for frame in _frames(container, health, clock, stop):
                    health.state, health.problem, failures = "running", None, 0
                    yield frame
        except InputError as error:
            health.state, health.problem = "offline", str(error)
        yield None
        if not stop.wait(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)]):
            failures += 1
            health.reconnects += 1


def _frames(container: InputContainer, health: Health, clock: Clock, stop: threading.Event) -> Iterator[Frame]:
    decoder = Decoder(container.streams.video[0], health, clock)
    # Reading has a thread of its own, so that delay builds up here, where it is seen, and not in socket buffers.
    packets: queue.Queue[tuple[float, Any]] = queue.Queue(WAITING_PACKETS)
    done = threading.Event()
    reader = threading.Thread(target=_read, args=(container, packets, done), daemon=True)
    reader.start()
    try:
        while not stop.is_set():
            try:
                arrived, packet = packets.get(timeout=0.2)
            except queue.Empty:
                continue
            if isinstance(packet, InputError):
                raise packet
            for pixels in decoder.decode(packet, arrived):
                moment = time.time() - (time.monotonic() - arrived)
                yield Frame(health.frames - 1, clock.time, moment, pixels, arrived=arrived)
    finally:
        done.set()
        while not packets.empty():
            packets.get()
        reader.join()  # closing a container that another thread reads would crash


def _read(container: InputContainer, packets: queue.Queue[tuple[float, Any]], done: threading.Event) -> None:
    cause = "the camera ended the stream"
    try:
        for packet in container.demux(container.streams.video[0]):
            if done.is_set():
                return
            packets.put((time.monotonic(), packet))
    except av.FFmpegError as error:
        cause = _cause(error)
    finally:
        packets.put((0, InputError(cause)))


def _cause(error: av.FFmpegError) -> str:
    # str(error) would quote the address, password and all.
    return "the camera does not answer" if isinstance(error, av.error.ExitError) else str(error.strerror)
