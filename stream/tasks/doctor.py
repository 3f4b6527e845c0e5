"""Checks of everything that a run needs, each with what to do if it fails."""

import itertools
import os
import re
import shutil
import sqlite3
import statistics
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from recognizer.errors import InputError
from recognizer.faces import Detector
from stream.core.addresses import without_login
from stream.core.health import Health
from stream.core.settings import Camera, Mqtt, Settings, Webhook
from stream.outputs.broker import Broker
from stream.outputs.delivery import Undelivered
from stream.outputs.home_assistant import Topics
from stream.outputs.webhook import WebhookOutput
from stream.sources.feeds import read_feed, resolve
from stream.sources.frames import Feed, Frame
from stream.storage import Store, clock
from stream.storage.damage import damage
from stream.storage.database import FILE, LOW_DISK_BYTES
from stream.tracking.areas import Areas
from stream.tracking.findings import Shot
from stream.tracking.tracker import Tracker

RELIABLE_WIDTH = 16  # px: below this, names become rare
FIRST_FRAME_SECONDS = 20  # to connect and wait for a key frame
MOST_LISTED = 20  # damaged values in the database
MOST_DAMAGED = 0.05  # of frames; joining a stream between key frames costs a few


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FIX"]
    subject: str
    text: str


def examine(settings: Settings, cameras: Sequence[tuple[str | None, Camera]], seconds: float) -> Iterator[Finding]:
    """Check each part in turn. One that fails does not keep the others from being checked."""
    detector = None
    try:
        detector = _load_models(settings)
        yield Finding("ok", "models", f"the {settings.profile} profile loads")
    except InputError as error:
        yield Finding("FIX", "models", str(error))
    checks = [("storage", partial(_storage, settings))]
    if settings.mqtt:
        checks.append(("mqtt", partial(_broker, settings.mqtt)))
    checks += [(f"webhook {n}", partial(_webhook, hook, n)) for n, hook in enumerate(settings.webhooks, 1)]
    for name, camera in cameras:
        checks.append(
            (name or without_login(camera.source), partial(_source, settings, name, camera, detector, seconds))
        )
    for subject, check in checks:
        try:
            yield from check(subject)
        except InputError as error:
            yield Finding("FIX", subject, str(error))
    if not cameras:
        yield Finding("note", "cameras", "none checked: name a source, or give a config file that lists cameras")


def _load_models(settings: Settings) -> Detector:
    profile = settings.parts()
    profile.fetch_models()
    _ = profile.describer, profile.calibration
    return profile.detector


def _storage(settings: Settings, subject: str) -> Iterator[Finding]:
    data, people, faults = settings.data, 0, []
    if (data / FILE).exists():
        with Store(data) as store:
            store.database.check()
            people = len(store.tidy(settings.retention).people.names())
            faults = list(itertools.islice(damage(store.database), MOST_LISTED))
            if (reading := clock.read(store.database)).doubted is not None:
                faults.append(reading.warning)
        yield from (Finding("FIX", subject, fault) for fault in faults)
        if (data / FILE).stat().st_mode & 0o077 and data.stat().st_mode & 0o011:
            yield Finding("FIX", subject, f"other users can read the faces: run `chmod 600 {data / FILE}*`")
    place = next(folder for folder in (data, *data.parents) if folder.exists())
    if not place.is_dir() or not os.access(place, os.W_OK):
        raise InputError(f"{place} is not a folder that this user can write to; choose another with --data")
    if (free := shutil.disk_usage(place).free) < LOW_DISK_BYTES:
        yield Finding("FIX", subject, f"only {free / 1e6:.0f} MB are free: make room, or lower retention.megabytes")
    if not people:
        raise InputError(f"nobody is enrolled in {data}: run `farface enroll`")
    if not faults:
        yield Finding("ok", subject, f"{data} is sound, with {people} enrolled and {free / 1e9:.1f} GB free")


def _broker(settings: Mqtt, subject: str) -> Iterator[Finding]:
    topics = Topics(settings)
    try:
        with closing(Broker(settings)) as broker:
            broker.retained(topics.retained)
            for topic in topics.probes:
                broker.publish(topic, b"")
    except Undelivered as error:
        advice = "mqtt.username, the password and the broker's access rules"
        advice = advice if "refuses" in str(error) else "mqtt.host, mqtt.port and mqtt.tls, and that the broker runs"
        raise InputError(f"{error}: check {advice}") from None
    yield Finding("ok", subject, f"{settings.host} accepts our messages")


def _webhook(settings: Webhook, number: int, subject: str) -> Iterator[Finding]:
    try:
        WebhookOutput(settings, number).connect().close()
    except Undelivered as error:
        raise InputError(f"{error}: check its url, and that the receiver runs") from None
    yield Finding("ok", subject, "accepts connections; no event was sent")


def _source(
    settings: Settings, name: str | None, camera: Camera, detector: Detector | None, seconds: float, _: str
) -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="farface-") as scratch, _store(settings.data, Path(scratch)) as store:
        for feed, _camera in resolve([(name, camera)], Path(scratch), store.addresses):
            areas = Areas(*(store.cameras.areas(feed.camera) or (camera.zones, camera.masks)))
            health = Health()
            try:
                yield from _camera_findings(feed, health, Tracker(detector, areas) if detector else None, seconds)
            finally:
                if health.pin:
                    store.addresses.set_pin(feed.host, health.pin)


def _store(data: Path, scratch: Path) -> Store:
    """The user's store, or an empty one if that is missing or unusable, which the storage check has reported."""
    with suppress(InputError, sqlite3.Error):
        if (data / FILE).exists():
            return Store(data)
    return Store(scratch / "data")


def _camera_findings(feed: Feed, health: Health, tracker: Tracker | None, seconds: float) -> Iterator[Finding]:
    size = None
    widest: dict[int, int] = {}  # by track
    for frame in _first_frames(feed, health, seconds):
        size = size or frame.pixels.bgr().shape[1::-1]
        for shot in tracker.process(frame) if tracker and not frame.is_stale else []:
            if isinstance(shot, Shot):
                widest[shot.track] = max(widest.get(shot.track, 0), shot.box[2])
    if size is None:
        raise InputError("no frame could be decoded: set the camera to H.264, H.265 or MJPEG")
    yield Finding("ok", feed.camera, f"{health.frames} frames of {size[0]}x{size[1]}")
    if health.damaged > MOST_DAMAGED * health.frames:
        advice = 'check the network, and use transport = "tcp"' if feed.kind == "live" else "the recording is damaged"
        yield Finding("FIX", feed.camera, f"{health.damaged} frames were unreadable: {advice}")
    if tracker:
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
