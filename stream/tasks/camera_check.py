"""Checks of one camera or recording, each with what to do if it fails."""

import math
import re
import sqlite3
import statistics
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from recognizer.detection.search import resized
from recognizer.detection.stills import find_faces
from recognizer.errors import InputError
from recognizer.faces import Detector, Face, Image
from stream.core.health import Health
from stream.core.settings import Camera, Settings
from stream.sources.feeds import read_feed, resolve
from stream.sources.frames import Decoded, Feed, Frame, Reshaped
from stream.storage import Store
from stream.storage.database import FILE
from stream.tracking.areas import Areas
from stream.tracking.findings import Shot
from stream.tracking.tracker import Tracker

RELIABLE_WIDTH = 16  # px: below this, names become rare
FIRST_FRAME_SECONDS = 20  # to connect and wait for a key frame
MOST_DAMAGED = 0.05  # of frames; joining a stream between key frames costs a few
SAMPLES, SAMPLE_SECONDS = 12, 0.5  # frames that are tried in other shapes
SAMPLE_SIDE = 960  # px
SURER = 0.03  # confidence that a turn must add
NARROW = 0.56  # a face's width over its height, below which the picture is squeezed. Most faces have 0.7 to 0.8.


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FIX"]
    subject: str
    text: str


def check_source(
    settings: Settings, name: str | None, camera: Camera, detector: Detector | None, seconds: float, _: str
) -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="farface-") as scratch, _store(settings.data, Path(scratch)) as store:
        for feed, _camera in resolve([(name, camera)], Path(scratch), store.addresses):
            areas = Areas(*store.cameras.areas_in_force(feed.camera, camera))
            health = Health()
            try:
                yield from _camera_findings(feed, health, detector, areas, seconds)
            finally:
                if health.pin:
                    store.addresses.set_pin(feed.host, health.pin)


def _store(data: Path, scratch: Path) -> Store:
    """The user's store, or an empty one if that is missing or unusable, which the storage check has reported."""
    with suppress(InputError, sqlite3.Error):
        if (data / FILE).exists():
            return Store(data)
    return Store(scratch / "data")


def _camera_findings(
    feed: Feed, health: Health, detector: Detector | None, areas: Areas, seconds: float
) -> Iterator[Finding]:
    size, tracker, sampled = None, detector and Tracker(detector, areas), -math.inf
    samples: list[Image] = []
    widest: dict[int, int] = {}  # by track
    for frame in _first_frames(feed, health, seconds):
        size = size or frame.pixels.size
        if frame.time - sampled >= max(SAMPLE_SECONDS, seconds / SAMPLES):
            image, sampled = frame.pixels.bgr(), frame.time
            samples.append(resized(image, min(SAMPLE_SIDE / max(image.shape), 1)))
        for shot in tracker.process(frame) if tracker and not frame.is_stale else []:
            if isinstance(shot, Shot):
                track = shot.after or shot.track
                widest[track] = max(widest.get(track, 0), shot.box[2])
    if size is None:
        raise InputError("no frame could be decoded: set the camera to H.264, H.265 or MJPEG")
    yield Finding("ok", feed.camera, f"{health.frames} frames of {size[0]}x{size[1]}")
    if health.damaged > MOST_DAMAGED * health.frames:
        advice = 'check the network, and use transport = "tcp"' if feed.kind == "live" else "the recording is damaged"
        yield Finding("FIX", feed.camera, f"{health.damaged} frames were unreadable: {advice}")
    if health.detail_problem:
        yield Finding(
            "FIX", feed.camera, f"its detail cannot be used ({health.detail_problem}): {_advice(health.detail_problem)}"
        )
    if detector:
        yield from _shape(feed.camera, feed, detector, samples)
        yield _face_size(feed.camera, list(widest.values()))


def _first_frames(feed: Feed, health: Health, seconds: float) -> Iterator[Frame]:
    stop, end = threading.Event(), None
    limit = threading.Timer(seconds + FIRST_FRAME_SECONDS, stop.set)  # a camera may send what never decodes
    if feed.kind == "live":
        limit.start()
    try:
        for frame in read_feed(feed, health, stop):
            if frame is None and health.problem:
                raise InputError(f"{health.problem}: {_advice(health.problem)}")
            if frame is None:
                return
            yield frame
            end = end or frame.time + seconds
            if frame.time >= end:
                return
    finally:
        limit.cancel()


def _advice(problem: str) -> str:
    if "SHA-256" in problem:
        return "the password may well be right"
    if "certificate" in problem:
        return "if you did not, someone may be posing as the camera"
    if re.search("401|403|auth|forbidden", problem, re.IGNORECASE):
        return "check the username and the password"
    if re.search("404|400|not found", problem, re.IGNORECASE):
        return "check the path after the camera's address"
    return "check the address, and that the camera is on and can be reached from here"


def _face_size(camera: str, widths: list[int]) -> Finding:
    if not widths:
        return Finding("note", camera, "no face seen: walk past during the check; if someone did, faces are too small")
    usual = statistics.median_low(widths)
    seen = f"faces are about {usual} px wide at their best ({len(widths)} seen)"
    if usual >= RELIABLE_WIDTH:
        return Finding("ok", camera, seen)
    advice = "use the camera's main stream, zoom in or move it closer"
    return Finding("FIX", camera, f"{seen}, too small: names get reliable from {RELIABLE_WIDTH} px; {advice}")


def _shape(camera: str, feed: Feed, detector: Detector, images: list[Image]) -> Iterator[Finding]:
    """A detector finds a face that lies on its side or is squeezed, but is less sure of it."""

    def surest(stretch: float, degrees: int) -> list[Face]:
        found = (find_faces(detector, Reshaped(Decoded(image), stretch, degrees).bgr(), 0.5) for image in images)
        return [max(faces, key=lambda face: face.confidence) for faces in found if faces]

    def sureness(faces: list[Face]) -> float:
        return sum(sorted(face.confidence for face in faces)[-3:]) / 3

    turns = {degrees: surest(1, degrees) for degrees in (0, 90, 180, 270)}
    best = max(turns, key=lambda degrees: sureness(turns[degrees]))
    if sureness(turns[best]) > max(sureness(turns[0]) + SURER, 0.85):
        yield Finding("FIX", camera, f"faces are not upright: set rotate = {(feed.rotate + best) % 360}")
    elif sureness(wider := surest(2, 0)) > max(sureness(turns[0]), 0.85) or (
        turns[0] and statistics.median(face.width / face.box[3] for face in turns[0]) < NARROW and wider
    ):
        yield Finding(
            "FIX", camera, f"faces are squeezed, as some recorders store them: set stretch = {2 * feed.stretch:g}"
        )
