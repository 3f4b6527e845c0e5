"""From what the user typed to checked, named feeds, and opening them."""

import threading
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

import msgspec

from recognizer.datasets.archives import SUFFIXES as ARCHIVE_SUFFIXES
from recognizer.datasets.archives import is_archive, walk
from recognizer.errors import InputError
from recognizer.photos import SUFFIXES, is_clutter
from stream.config import ADDRESS, Camera, is_live, secret, without_login
from stream.sources.folder import frame_files, read_folder
from stream.sources.frames import Feed, Frame, Health
from stream.sources.live import read_camera
from stream.sources.video import open_video, read_video

SCHEMES = ("rtsp", "rtsps", "http", "https")
VIDEO_SUFFIXES = frozenset(
    {
        ".mp4",
        ".m4v",
        ".mov",
        ".mkv",
        ".webm",
        ".avi",
        ".ts",
        ".mts",
        ".m2ts",
        ".mpg",
        ".h264",
        ".h265",
        ".hevc",
        ".mjpeg",
    }
)


def read_feed(feed: Feed, health: Health, stop: threading.Event, played: int = 0) -> Iterator[Frame | None]:
    """Yield frames until the feed ends or `stop` is set, and None wherever a camera's picture is lost.

    A feed that drops frames goes on after the `played` frames that an earlier reader has seen.
    """
    if feed.kind == "live":
        health.frames = played
        return read_camera(feed, health, stop)
    if feed.kind == "folder":
        return read_folder(feed, health, stop, played if feed.realtime else 0)
    return read_video(feed, health, stop, played if feed.realtime else 0)


def resolve(cameras: Sequence[tuple[str | None, Camera]], scratch: Path) -> list[tuple[Feed, Camera]]:
    """Check each source and name it, by its file where no name is given. Archives are unpacked into `scratch`."""
    feeds: dict[str, tuple[Feed, Camera]] = {}
    for number, (name, camera) in enumerate(cameras):
        found = _feeds(camera, scratch / str(number))
        for feed in found:
            wanted = feed.camera if name is None else name if len(found) == 1 else f"{name}-{feed.camera}"
            wanted = unique = unicodedata.normalize("NFC", wanted.encode(errors="replace").decode())
            copies = 1
            while unique in feeds:
                copies += 1
                unique = f"{wanted}-{copies}"
            feeds[unique] = msgspec.structs.replace(feed, camera=unique), camera
    return list(feeds.values())


def _feeds(camera: Camera, scratch: Path) -> list[Feed]:
    if is_live(camera.source):
        return [_live(camera)]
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
        if not place.is_dir():
            open_video(place).close()
    return [
        Feed(
            camera=place.name if place.is_dir() else place.stem,
            kind="folder" if place.is_dir() else "file",
            location=str(place),
            realtime=camera.realtime,
            fps=camera.fps,
        )
        for place in places
    ]


def _live(camera: Camera) -> Feed:
    address = ADDRESS.fullmatch(camera.source)
    if address is None:
        return Feed(camera=Path(camera.source).name, kind="live", location=camera.source)
    scheme, place = address["scheme"].lower(), address["place"]
    if scheme not in SCHEMES:
        raise InputError(f"{scheme}:// is not a camera address; use {', '.join(SCHEMES)} or /dev/video0")
    typed_user, _, typed_password = (address["login"] or "").partition(":")
    user = camera.username or unquote(typed_user)
    password = secret(camera.password, camera.password_env) or unquote(typed_password)
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user or password else ""
    host = without_login(camera.source).partition("://")[2]
    return Feed(camera=host, kind="live", location=f"{scheme}://{login}{place}", transport=camera.transport)


def _recordings(path: Path, scratch: Path, seen: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Each video and each folder of frames at or below `path`."""
    if path.is_dir():
        if path.resolve() in seen:  # a loop of links
            return
        entries = [entry for entry in sorted(path.iterdir()) if not is_clutter(entry.name)]
        videos = [entry for entry in entries if entry.suffix.lower() in VIDEO_SUFFIXES and entry.is_file()]
        yield from videos or ([path] if frame_files(path) else [])  # pictures beside videos are their thumbnails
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
