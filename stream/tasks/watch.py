"""Watching one source in the caller's own process."""

import dataclasses
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from recognizer.profiles import Profile
from stream.core.events import Event
from stream.core.settings import Camera, Settings
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.inline import decided, described
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.sources.feeds import resolve
from stream.storage import Store
from stream.tasks.refresh import prepare
from stream.tasks.upkeep import following, tidying
from stream.tracking.areas import Areas


def watch(
    store: Store, profile: Profile, settings: Settings, camera: tuple[str | None, Camera], stop: threading.Event | None
) -> Iterator[Event]:
    with tempfile.TemporaryDirectory(prefix="farface-") as scratch, tidying(settings):
        feeds = resolve([camera], Path(scratch), store.addresses)
        prepare(store, profile, [feed.camera for feed, _ in feeds])
        run_store = RunStore(store, profile)
        recognizer = Recognizer(profile.calibration, settings.false_name_rate, settings.adapt)
        with following(settings, dataclasses.replace(profile)):
            for feed, configured in feeds:
                drawn = run_store.areas(feed.camera, configured)
                areas, pin = Areas(drawn.zones, drawn.masks), store.addresses.set_pin
                findings = described(feed, areas, profile, stop or threading.Event(), pin)
                yield from decided(findings, feed.camera, recognizer, Enhancer(profile), run_store)
