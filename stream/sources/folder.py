"""Folders of frames."""

import re
import statistics
import threading
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from recognizer.errors import InputError
from recognizer.photos import SUFFIXES, is_clutter, read_photo
from stream.core.health import Health
from stream.sources.frames import SKIP_AGE, Decoded, Feed, Frame

LONGEST_GAP = 5.0  # seconds that a gap in frame numbers may stand for


def frame_files(folder: Path) -> list[Path]:
    """A folder's own pictures, with 2.jpg before 10.jpg."""
    files = [p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not is_clutter(p.name) and p.is_file()]
    return sorted(files, key=lambda p: re.sub(r"\d+", lambda digits: digits[0].zfill(20), p.name))


def read_folder(feed: Feed, health: Health, stop: threading.Event, skip: int = 0) -> Iterator[Frame]:
    files = frame_files(Path(feed.location))
    health.length = health.frames + len(files)
    health.frames += min(skip, len(files))
    timeline = list(zip(files, _offsets(files, feed.fps), strict=True))[skip:]
    if not timeline:
        return
    began = time.monotonic() - timeline[0][1]
    recorded = time.time() - timeline[0][1] if feed.realtime else feed.start or 0
    unreadable = []
    for index, (file, offset) in enumerate(timeline, skip):
        due = began + offset if feed.realtime else None
        if stop.wait(due - time.monotonic()) if due else stop.is_set():
            return
        health.frames += 1
        if due and time.monotonic() - due > SKIP_AGE:
            health.shed += 1
            continue
        try:
            image = read_photo(file)
        except InputError:
            health.damaged += 1
            unreadable.append(printable(file.name))
            continue
        yield Frame(index, offset, recorded + offset, Decoded(image), offset, printable(file.name), due)
    health.is_whole = True
    if len(unreadable) == len(files):
        raise InputError(f"{feed.location}: no frame in it can be read")
    if unreadable:
        health.complain(
            f"{feed.location}: {len(unreadable)} of {len(files)} frames were unreadable, such as {unreadable[0]}"
        )


def length_in_seconds(files: list[Path], fps: float) -> float:
    return max(_offsets(files, fps), default=0) + 1 / fps


def printable(name: str) -> str:
    """A file's name may be any bytes, but an event must be UTF-8."""
    return name.encode(errors="replace").decode()


def _offsets(files: list[Path], fps: float) -> Iterator[float]:
    """Seconds from the first frame. Where numbered frames are missing, as in ChokePoint, time has passed."""
    numbers = [int((re.findall(r"[0-9]+", file.stem) or ["0"])[-1]) for file in files]
    steps = [max(after - before, 1) for before, after in pairwise(numbers)]
    usual = statistics.median(steps or [1])
    offset = 0.0
    for step in [0, *steps][: len(files)]:
        offset += min(step / usual / fps, max(LONGEST_GAP, 1 / fps))
        yield offset
