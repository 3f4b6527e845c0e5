"""Opening a camera: RTSP, HTTP (MJPEG, stills, HLS) or USB. No error holds any part of its address."""

import errno
import re
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from recognizer.errors import InputError
from stream.core.health import Health
from stream.sources.decoding import PIXEL_LIMIT
from stream.sources.frames import Feed
from stream.sources.tls import Relay

OPEN_SECONDS = 6.0
SILENCE_SECONDS = 4.0  # a camera that sends nothing for this long is taken to be gone
SEGMENT_SECONDS = 30.0  # the same for HLS
SILENT = "the camera does not answer"
SECURE_PORTS = {"rtsps": 322, "https": 443}
NOT_MD5 = "the camera asks for a SHA-256 digest login, which FFmpeg cannot give: set its digest algorithm to MD5"


class LoginRefused(InputError):
    pass


class NotUnderstood(InputError):
    """The other way of opening it may work."""


def silence_seconds(feed: Feed) -> float:
    return SEGMENT_SECONDS if urlsplit(feed.location).path.endswith(".m3u8") else SILENCE_SECONDS


@contextmanager
def open_camera(feed: Feed, health: Health, other_way: bool = False) -> Iterator[InputContainer]:
    """The other way takes a webcam in any format, and finds the JPEGs in an HTTP stream whatever stands between."""
    # Faces and passwords must not go to a proxy that the environment names for the Internet.
    options = PIXEL_LIMIT | {"analyzeduration": "1000000", "fpsprobesize": "0", "http_proxy": ""}
    # Without "tls", no redirect or playlist can lead FFmpeg to a host whose certificate nobody has checked.
    options["protocol_whitelist"] = "http,tcp,udp,rtp,srtp,crypto,data"
    url, kind = urlsplit(feed.location), None
    if url.scheme.startswith("rtsp"):
        transport = "tcp" if url.scheme in SECURE_PORTS else feed.transport
        options |= {"rtsp_transport": transport, "allowed_media_types": "video"}
    elif not feed.is_networked:
        kind = "v4l2"
        options |= {} if other_way else {"input_format": "mjpeg"}  # raw video is slow over USB
    else:
        kind, options["live_start_index"] = "mjpeg" if other_way else None, "-1"
    with ExitStack() as stack:
        location = feed.location
        if url.scheme in SECURE_PORTS:
            port = url.port or SECURE_PORTS[url.scheme]
            relay = Relay(url.hostname or "", port, feed.host, feed.pin or health.pin, OPEN_SECONDS)
            health.pin = stack.enter_context(closing(relay)).pin
            location = location.replace(url.scheme, url.scheme[:-1], 1)
            location = location.replace(url.netloc, f"{url.netloc.removesuffix(feed.host)}127.0.0.1:{relay.port}", 1)
            options["headers"] = f"Host: {feed.host}\r\n"
        yield stack.enter_context(_open(location, kind, options, silence_seconds(feed)))


def _open(location: str, kind: str | None, options: dict[str, str], silence: float) -> InputContainer:
    began, timeout = time.monotonic(), (max(OPEN_SECONDS, silence), silence)
    try:
        return av.open(location, format=kind, options=options, timeout=timeout)
    except av.FFmpegError as error:
        cause = str(error.strerror)  # str(error) would quote the address, password and all
        if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
            raise LoginRefused(NOT_MD5 if _wants_sha_256(location) else cause) from None
        if time.monotonic() - began >= timeout[0]:
            raise InputError(SILENT) from None
        if error.errno == errno.EINVAL and not kind:
            cause += ", or it redirects to an https:// or rtsps:// address, which you must give instead"
        is_about_format = kind == "v4l2" or isinstance(error, av.error.InvalidDataError | av.error.EOFError)
        raise (NotUnderstood if is_about_format else InputError)(cause) from None


def _wants_sha_256(location: str) -> bool:
    """Ask without a login, which counts as no failed attempt, and read the challenge."""
    url = urlsplit(location)
    host = url.netloc.rpartition("@")[2]
    request = f"GET {url._replace(scheme='', netloc='').geturl() or '/'} HTTP/1.0\r\nHost: {host}"
    if url.scheme == "rtsp":
        request = f"DESCRIBE {url._replace(netloc=host).geturl()} RTSP/1.0\r\nCSeq: 1"
    address = url.hostname, url.port or (554 if url.scheme == "rtsp" else 80)
    with suppress(OSError), socket.create_connection(address, 2) as connection:
        connection.sendall(f"{request}\r\n\r\n".encode())
        challenges = re.findall(rb"(?im)^www-authenticate: *digest (.*)", connection.recv(8192))
        return bool(challenges) and b"sha-256" in challenges[0].lower()
    return False
