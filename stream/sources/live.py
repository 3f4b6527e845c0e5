"""Live cameras: reading their packets with time-outs, and connecting again."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import av
from av.container import InputContainer

from recognizer.errors import InputError
from stream.core.health import Health
from stream.sources.connecting import SILENT, LoginRefused, NotUnderstood, open_camera, silence_seconds
from stream.sources.decoding import Clock, Decoder, demux, video_stream
from stream.sources.frames import Feed, Frame

RETRY_SECONDS = (0.25, 0.5, 1, 2, 3)  # the last repeats: a camera that is back should be seen within 10 s
LOGIN_SECONDS = 300  # after a refused login: some cameras lock out an address that keeps trying
POLL_SECONDS = 0.5  # between two still pictures
USELESS_SECONDS = 20  # for which a camera may send nothing that decodes, which covers the wait for a key frame
MOST_SKEW = 0.5  # seconds that a camera's clock may stray from ours
WAITING_PACKETS = 300  # read but not decoded; the decoder drops stale ones long before this fills
STILLS = frozenset({"image2", "jpeg_pipe", "png_pipe", "mjpeg"})  # formats

Packets = Iterator[tuple[float, Any]]  # with the time at which each arrived


class Ended(InputError):
    pass


def read_camera(feed: Feed, health: Health, stop: threading.Event) -> Iterator[Frame | None]:
    """Yield frames for ever, and None whenever the picture is lost."""
    return reconnecting(feed, health, stop, lambda stream, packets: _frames(stream, packets, health))


def reconnecting[Item](
    feed: Feed, health: Health, stop: threading.Event, read: Callable[[av.VideoStream, Packets], Iterator[Item]]
) -> Iterator[Item | None]:
    """Yield what `read` makes of each connection, and None whenever one is lost."""
    failures, other_way = 0, False
    while not stop.is_set():
        count, is_still, began = 0, False, time.monotonic()
        try:
            with open_camera(feed, health, other_way) as container, _reading(container, feed, stop) as packets:
                is_still = container.format.name in STILLS
                for item in read(video_stream(container), packets):
                    health.reconnects += failures > 0 and health.frames > 1
                    health.state, health.problem, failures, count = "running", None, 0, count + 1
                    yield item
            pause = 0.0
        except InputError as error:
            if isinstance(error, Ended) and is_still and count == 1:
                stop.wait(began + POLL_SECONDS - time.monotonic())
                continue
            other_way ^= not count and isinstance(error, Ended | NotUnderstood)
            health.state, health.problem = "offline", str(error)
            pause = RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)]
            pause, failures = LOGIN_SECONDS if isinstance(error, LoginRefused) else pause, failures + 1
        yield None
        stop.wait(pause)
    health.problem = None  # it was reported when the camera went offline


def _frames(stream: av.VideoStream, packets: Packets, health: Health) -> Iterator[Frame]:
    clock = Clock(time.monotonic())
    decoder, useful = Decoder(stream, health, clock), time.monotonic()
    for arrived, packet in packets:
        shed = health.shed
        for pixels in decoder.decode(packet, arrived):
            # Time stamps are smoother than arrivals, but MJPEG's are invented, and some cameras' are wrong.
            clock.time, useful = min(max(clock.time, arrived - MOST_SKEW), arrived + MOST_SKEW), arrived
            moment = time.time() - (time.monotonic() - arrived)
            yield Frame(health.frames - 1, clock.time, moment, pixels, arrived=arrived)
        if health.shed > shed:
            useful = arrived
        elif arrived - useful > USELESS_SECONDS:
            raise InputError("the camera sends only damaged frames")


@contextmanager
def _reading(container: InputContainer, feed: Feed, stop: threading.Event) -> Iterator[Packets]:
    """Reading has a thread of its own, so that delay builds up here, where it is seen, and not in socket buffers."""
    packets: queue.Queue[tuple[float, Any]] = queue.Queue(WAITING_PACKETS)
    done, stream = threading.Event(), video_stream(container)

    def read() -> None:
        try:
            for packet in _paced(_video_packets(container, stream, silence_seconds(feed), done), container, done):
                packets.put((time.monotonic(), packet))
        except InputError as error:
            packets.put((0, error))
        except Exception as error:  # the reader must not wait for ever
            packets.put((0, InputError(f"internal error ({type(error).__name__})")))

    def take() -> Packets:
        while not stop.is_set():
            try:
                arrived, packet = packets.get(timeout=0.2)
            except queue.Empty:
                continue
            if isinstance(packet, InputError):
                raise packet
            yield arrived, packet

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        yield take()
    finally:
        done.set()
        while not packets.empty():
            packets.get()
        reader.join()  # closing a container that another thread reads would crash


def _video_packets(
    container: InputContainer, stream: av.VideoStream, patience: float, done: threading.Event
) -> Iterator[Any]:
    """All streams are read, or audio that goes on would hide that the video has stopped."""
    error, heard = InputError(""), time.monotonic()
    try:
        for packet in demux(container):
            if done.is_set():
                return
            if packet.stream_index == stream.index:
                yield packet
                heard = time.monotonic() if packet.size else heard  # an empty one marks the end, or a time-out
            elif packet.size and time.monotonic() - heard >= patience:
                raise InputError("the camera sends sound, but its video has stopped")
        error = Ended("the camera ended the stream")
    except av.FFmpegError as failure:
        error = NotUnderstood(str(failure.strerror))
    raise InputError(SILENT) if time.monotonic() - heard >= patience else error


def _paced(packets: Iterator[Any], container: InputContainer, done: threading.Event) -> Iterator[Any]:
    """HLS comes in segments of several seconds, which are played at their own speed."""
    origin = None
    for packet in packets:
        if container.format.name == "hls" and packet.dts is not None:
            stamp, now = float(packet.dts * packet.time_base), time.monotonic()
            if origin is None or not -MOST_SKEW < origin + stamp - now < 5:
                origin = now - stamp
            done.wait(origin + stamp - now)
        yield packet
