"""Checks of everything that a run needs, each with what to do if it fails."""

import itertools
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

from recognizer.errors import InputError
from recognizer.faces import Detector
from stream.core.addresses import without_login
from stream.core.settings import Camera, Mqtt, Settings, Webhook
from stream.outputs.broker import Broker
from stream.outputs.delivery import Undelivered
from stream.outputs.frigate import FrigateOutput
from stream.outputs.home_assistant import Topics
from stream.outputs.monitor import Monitor
from stream.outputs.web_server import WebServer
from stream.outputs.webhook import WebhookOutput
from stream.storage import Store, clock
from stream.storage.damage import damage
from stream.storage.database import FILE, LOW_DISK_BYTES
from stream.tasks.camera_check import Finding, check_source

MOST_LISTED = 20  # damaged values in the database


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
    if settings.mqtt and settings.frigate:
        checks.append(("frigate", partial(_frigate, FrigateOutput(settings.frigate, settings.mqtt, Monitor()))))
    checks += [(f"webhook {n}", partial(_webhook, hook, n)) for n, hook in enumerate(settings.webhooks, 1)]
    for name, camera in cameras:
        checks.append(
            (name or without_login(camera.source), partial(check_source, settings, name, camera, detector, seconds))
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
            for topic in topics.probes:
                broker.publish(topic, b"{}", retain=True)
                try:
                    is_readable = bool(broker.retained(topic))
                finally:
                    broker.publish(topic, b"", retain=True)
                if not is_readable:
                    raise Undelivered(f"the broker refuses to show what it keeps under {topic.rpartition('/')[0]}")
    except Undelivered as error:
        advice = "mqtt.username, the password and the broker's access rules"
        advice = advice if "refuses" in str(error) else "mqtt.host, mqtt.port and mqtt.tls, and that the broker runs"
        raise InputError(f"{error}: check {advice}") from None
    yield Finding("ok", subject, f"{settings.host} accepts our messages")


def _frigate(output: FrigateOutput, subject: str) -> Iterator[Finding]:
    try:
        cameras = output.read_config().cameras
    except Undelivered as error:
        raise InputError(f"{error}: check frigate.url and its login") from None
    yield Finding("ok", subject, f"has the cameras {', '.join(cameras)}")


def _webhook(settings: Webhook, number: int, subject: str) -> Iterator[Finding]:
    try:
        WebhookOutput(settings, number)  # which needs its secret
        WebServer(settings.url).connect().close()
    except Undelivered as error:
        raise InputError(f"{error}: check its url, and that the receiver runs") from None
    yield Finding("ok", subject, "accepts connections; no event was sent")
