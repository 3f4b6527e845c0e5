"""Live cameras: RTSP, HTTP MJPEG and USB, with time-outs and reconnection."""

import errno
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from recognizer.errors import InputError
from stream.core.health import Health
from stream.sources.decoding import PIXEL_LIMIT, Clock, Decoder, video_stream
from stream.sources.frames import Feed, Frame
from stream.sources.tls import Relay

OPEN_SECONDS = 6.0
SILENCE_SECONDS = 4.0  # a camera that sends nothing for this long is taken to be gone
RETRY_SECONDS = (0.25, 0.5, 1, 2, 3)  # the last repeats: a camera that is back should be seen within 10 s
MOST_SKEW = 0.5  # seconds that a camera's clock may stray from ours
SILENT = "the camera does not answer"
SECURE_PORTS = {"rtsps": 322, "https": 443}
WAITING_PACKETS = 300  # read but not decoded; the decoder drops stale ones long before this fills


@contextmanager
def open_camera(feed: Feed, health: Health) -> Iterator[InputContainer]:
    """Connect, or raise an error that holds no part of the address."""
    # Faces and passwords must not go to a proxy that the environment names for the Internet.
    options = PIXEL_LIMIT | {"analyzeduration": "1000000", "fpsprobesize": "0", "http_proxy": ""}
    # Without "tls", no redirect or playlist can lead FFmpeg to a host whose certificate nobody has checked.
    options["protocol_whitelist"] = "http,tcp,udp,rtp,srtp,crypto,data"
    url = urlsplit(feed.location)
    if url.scheme.startswith("rtsp"):
        transport = "tcp" if url.scheme in SECURE_PORTS else feed.transport
        options |= {"rtsp_transport": transport, "allowed_media_types": "video"}
    with ExitStack() as stack:
        location = feed.location
        if url.scheme in SECURE_PORTS:
            port = url.port or SECURE_PORTS[url.scheme]
            relay = Relay(url.hostname or "", port, feed.host, feed.pin or health.pin, OPEN_SECONDS)
            health.pin = stack.enter_context(closing(relay)).pin
            location = location.replace(url.scheme, url.scheme[:-1], 1)
            location = location.replace(url.netloc, f"{url.netloc.removesuffix(feed.host)}127.0.0.1:{relay.port}", 1)
            options["headers"] = f"Host: {feed.host}\r\n"
        yield stack.enter_context(_open(location, None if feed.is_networked else "v4l2", options))


def _open(location: str, kind: str | None, options: dict[str, str]) -> InputContainer:
    began, timeout = time.monotonic(), (OPEN_SECONDS, SILENCE_SECONDS)
    try:
        return av.open(location, format=kind, options=options, timeout=timeout, metadata_errors="ignore")
    except av.FFmpegError as error:
        # str(error) would quote the address, password and all.
        cause = f"{error.strerror}, or it redirects to an https:// or rtsps:// address, which you must give instead"
        cause = cause if error.errno == errno.EINVAL and not kind else str(error.strerror)
        raise InputError(SILENT if time.monotonic() - began >= OPEN_SECONDS else cause) from None


def read_camera(feed: Feed, health: Health, stop: threading.Event) -> Iterator[Frame | None]:
    """Yield frames for ever, and None whenever the picture is lost."""
    failures = 0
    while not stop.is_set():
        try:
            with open_camera(feed, health) as container:
                for frame in _frames(container, health, stop):
                    health.state, health.problem, failures = "running", None, 0
                    yield frame
        except InputError as error:
            health.state, health.problem = "offline", str(error)
        yield None
        if not stop.wait(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)]):
            failures += 1
            health.reconnects += 1
    health.problem = None  # it was reported when the camera went offline


def _frames(container: InputContainer, health: Health, stop: threading.Event) -> Iterator[Frame]:
    stream, clock = video_stream(container), Clock(time.monotonic())
    decoder = Decoder(stream, health, clock)
    # Reading has a thread of its own, so that delay builds up here, where it is seen, and not in socket buffers.
    packets: queue.Queue[tuple[float, Any]] = queue.Queue(WAITING_PACKETS)
    done = threading.Event()
    reader = threading.Thread(target=_read, args=(container.demux(stream), packets, done), daemon=True)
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
                # Time stamps are smoother than arrivals, but MJPEG's are invented, and some cameras' are wrong.
                clock.time = min(max(clock.time, arrived - MOST_SKEW), arrived + MOST_SKEW)
                moment = time.time() - (time.monotonic() - arrived)
                yield Frame(health.frames - 1, clock.time, moment, pixels, arrived=arrived)
    finally:
        done.set()
        while not packets.empty():
            packets.get()
        reader.join()  # closing a container that another thread reads would crash


def _read(incoming: Iterator[Any], packets: queue.Queue[tuple[float, Any]], done: threading.Event) -> None:
    cause, heard = "the camera ended the stream", time.monotonic()
    try:
        for packet in incoming:
            if done.is_set():
                return
            if packet.size:  # an empty one marks the end, which is also how some formats report a time-out
                heard = time.monotonic()
            packets.put((time.monotonic(), packet))
    except av.FFmpegError as error:
        cause = str(error.strerror)
    finally:
        packets.put((0, InputError(SILENT if time.monotonic() - heard >= SILENCE_SECONDS else cause)))
