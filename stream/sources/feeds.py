"""From what the user typed to checked, named feeds, and opening them."""

import dataclasses
import itertools
import logging
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Protocol
from urllib.parse import quote, unquote, urlsplit

import msgspec

from recognizer.datasets.archives import SUFFIXES as ARCHIVE_SUFFIXES
from recognizer.datasets.archives import is_archive, walk
from recognizer.errors import InputError
from recognizer.photos import SUFFIXES, is_clutter
from stream.core.addresses import ADDRESS, is_live, is_mistyped, without_login
from stream.core.health import Health
from stream.core.settings import Camera, secret
from stream.sources.detail import with_detail
from stream.sources.folder import frame_files, printable, read_folder
from stream.sources.frames import Feed, Frame, Reshaped
from stream.sources.live import read_camera
from stream.sources.video import open_video, read_video

MOST_LOGIN_BYTES = 127  # percent-encoded: FFmpeg cuts off the rest of an RTSP login
SCHEMES = ("rtsp", "rtsps", "http", "https")
VIDEO_SUFFIXES = frozenset(
    {
        *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg"),
        *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".dav", ".flv", ".wmv", ".asf", ".3gp"),
        *(".mpeg", ".m2t", ".ogv", ".vob", ".mxf", ".ps"),
    }
)
SIDECARS = frozenset({".txt", ".xml", ".json", ".jsonl", ".csv", ".idx", ".log", ".ini", ".db", ".thm", ".srt", ".md"})

log = logging.getLogger(__name__)


def read_feed(feed: Feed, health: Health, stop: threading.Event, played: int = 0) -> Iterator[Frame | None]:
    """Yield frames until the feed ends or `stop` is set, and None whenever a camera's picture is lost.

    A feed that drops frames goes on after the `played` frames that an earlier reader has seen.
    """
    frames: Iterator[Frame | None]
    if feed.kind == "live":
        health.frames = played
        frames = read_camera(feed, health, stop)
    else:
        frames = (read_folder if feed.kind == "folder" else read_video)(feed, health, stop, played * feed.realtime)
    if feed.detail:
        frames = with_detail(frames, feed.detail, health)
    if not feed.rotate and feed.stretch == 1:
        return frames
    return (
        each and dataclasses.replace(each, pixels=Reshaped(each.pixels, feed.stretch, feed.rotate)) for each in frames
    )


class KnownAddresses(Protocol):
    def name(self, host: str, path: str) -> str: ...

    def pin(self, host: str) -> str | None: ...


def resolve(
    cameras: Sequence[tuple[str | None, Camera]], scratch: Path, known: KnownAddresses
) -> list[tuple[Feed, Camera]]:
    """Check each source and name it, by its file or address where no name is given.

    Recordings that are given the same name are one camera's. Archives are unpacked into `scratch`.
    """
    found = [
        (name, feed, camera)
        for number, (name, camera) in enumerate(cameras)
        for feed in _with_detail(_feeds(name, camera, scratch / str(number)), camera, scratch)
    ]
    cameras_first: dict[object, Feed] = {}
    firsts = []
    for name, feed, camera in found:
        feed.rotate, feed.stretch = camera.rotate, camera.stretch
        for each in (each for each in (feed, feed.detail) if each and each.host):
            each.pin = known.pin(each.host)
        if feed.host:
            name = name or known.name(feed.host, urlsplit(feed.location)._replace(scheme="", netloc="").geturl())
        feed.camera = unicodedata.normalize("NFC", printable(name or feed.camera))
        firsts.append(cameras_first.setdefault(feed.camera if name and feed.kind != "live" else id(feed), feed))
    _number_repeats(list(cameras_first.values()))
    for (_, feed, _), first in zip(found, firsts, strict=True):
        feed.camera = first.camera
    return [(feed, camera) for _, feed, camera in found]


def _number_repeats(feeds: list[Feed]) -> None:
    """By where they are and not by their order, since masks and memory belong to the name."""
    taken: set[str] = set()
    for feed in sorted(feeds, key=lambda feed: (feed.camera, feed.location.rpartition("@")[2])):
        numbered = (f"{feed.camera}-{number}" for number in itertools.count(2))
        feed.camera = next(name for name in itertools.chain([feed.camera], numbered) if name not in taken)
        taken.add(feed.camera)


def _with_detail(feeds: list[Feed], camera: Camera, scratch: Path) -> list[Feed]:
    if camera.detail:
        details = _feeds(None, msgspec.structs.replace(camera, source=camera.detail), scratch / "detail")
        if len(feeds) > 1 or len(details) > 1 or "folder" in (feeds[0].kind, details[0].kind):
            raise InputError("a source with a detail must be one video or one camera, and so must its detail")
        feeds[0].detail = details[0]
    return feeds


def _feeds(name: str | None, camera: Camera, scratch: Path) -> list[Feed]:
    if is_live(camera.source):
        return [live_feed(camera, camera.source)]
    if is_mistyped(camera.source):
        which = f"the source of {name}" if name else "a source"
        raise InputError(f"{which} is neither a file nor an address like rtsp://192.0.2.10/stream1")
    path = Path(camera.source).absolute()
    if path.is_dir() or (is_archive(path) and path.exists()):
        places = list(_recordings(path, scratch))
        if not places:
            raise InputError(f"{path}: holds no frames or videos")
    elif path.suffix.lower() in SUFFIXES - {".gif"} and path.exists():
        raise InputError(f"{path}: a photo, not a video; use `farface identify` for photos")
    else:
        places = [path]
    for place in places:
        if printable(str(place)) != str(place):
            raise InputError(f"{printable(str(place))}: its path is not UTF-8; rename it")
        if place == path and not place.is_dir():
            open_video(place).close()
    return [
        Feed(
            camera=place.name if place.is_dir() else place.stem,
            kind="folder" if place.is_dir() else "file",
            location=str(place),
            realtime=camera.realtime,
            fps=camera.fps,
            file=None if place.is_dir() else place.name if place == path else str(place.relative_to(path)),
        )
        for place in places
    ]


def live_feed(camera: Camera, source: str) -> Feed:
    address = ADDRESS.fullmatch(source)
    if address is None:
        return Feed(camera=Path(source).name, kind="live", location=source)
    scheme, place = address["scheme"].lower(), address["place"]
    if scheme not in SCHEMES:
        raise InputError(f"{scheme}:// is not a camera address; use {', '.join(SCHEMES)} or /dev/video0")
    typed_user, _, typed_password = (address["login"] or "").partition(":")
    user = camera.username or unquote(typed_user)
    password = secret(camera.password, camera.password_env) or unquote(typed_password)
    login = ":".join(quote(part, "!$&'()*,;=", errors="surrogateescape") for part in (user, password))
    if len(login) > MOST_LOGIN_BYTES and scheme.startswith("rtsp"):
        raise InputError(f"{without_login(source)}: user and password are longer than RTSP's limit")
    login = f"{login}@" if user or password else ""
    host = without_login(source).partition("://")[2]
    location = f"{scheme}://{login}{place}"
    try:
        is_valid = host and urlsplit(location).port != 0
    except ValueError:
        is_valid = False
    if not is_valid:  # what stands there may be a login without its @
        raise InputError(
            f"an address must be like {scheme}://192.0.2.10:554/stream1, but its host or port is not valid"
        )
    return Feed(camera=host, kind="live", location=location, transport=camera.transport, host=host)


def _recordings(path: Path, scratch: Path, seen: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Each video and each folder of frames at or below `path`."""
    if path.is_dir():
        if path.resolve() in seen:  # a loop of links
            return
        entries = [entry for entry in sorted(path.iterdir()) if not is_clutter(entry.name)]
        videos = [entry for entry in entries if entry.suffix.lower() in VIDEO_SUFFIXES and entry.is_file()]
        yield from videos or ([path] if frame_files(path) else [])  # pictures beside videos are their thumbnails
        expected = VIDEO_SUFFIXES | SUFFIXES | SIDECARS
        if odd := [e.name for e in entries if e.suffix.lower() not in expected and e.is_file() and not is_archive(e)]:
            log.warning("%s: passed over %d files that are not named as videos, such as %a", path, len(odd), odd[0])
        unpacked = {entry.name for entry in entries if entry.is_dir()}
        for entry in entries:
            if entry.is_dir() or (is_archive(entry) and _without_suffix(entry.name) not in unpacked):
                yield from _recordings(entry, scratch / entry.name, seen | {path.resolve()})
    else:
        folder = scratch / _without_suffix(path.name)
        _unpack(path, folder)
        if folder.is_dir():
            yield from _recordings(folder, scratch)


def _unpack(archive: Path, folder: Path) -> None:
    """Archives store frames in any order, so they must be on disk before they can be played."""

    def wanted(name: PurePosixPath) -> bool:
        return ".." not in name.parts and (is_archive(name) or name.suffix.lower() in SUFFIXES)

    try:
        for name, content in walk(archive, wanted):
            target = folder.joinpath(*map(_without_suffix, name.parts))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
    except OSError as error:
        raise InputError(f"{archive}: cannot be unpacked into the temporary folder ({error.strerror})") from None


def _without_suffix(name: str) -> str:
    bare = next((name[: -len(suffix)] for suffix in ARCHIVE_SUFFIXES if name.lower().endswith(suffix)), name)
    return bare if bare.strip(".") else name
