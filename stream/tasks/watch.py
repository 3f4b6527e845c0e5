"""Watching one source in the caller's own process."""

import dataclasses
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from recognizer.errors import InputError
from recognizer.profiles import Profile
from stream.core.events import Event
from stream.core.health import Health
from stream.core.settings import Camera, Settings
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.inline import Decider, described
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.sources.feeds import resolve
from stream.storage import Store
from stream.tasks.plan import plan
from stream.tasks.refresh import prepare
from stream.tasks.upkeep import following, tidying
from stream.tracking.areas import Areas
from stream.tracking.tracker import Tracker


def watch(
    store: Store,
    profile: Profile,
    settings: Settings,
    camera: tuple[str | None, Camera],
    stop: threading.Event | None,
    again: bool,
) -> Iterator[Event]:
    with tempfile.TemporaryDirectory(prefix="farface-") as scratch, tidying(settings):
        sources = resolve([camera], Path(scratch), store.addresses)
        planned = plan(store, sources, camera[0] is not None, settings.zone, None, "again" if again else "replay")
        prepare(store, profile, [feeds[0].camera for feeds, _ in planned.cameras])
        planned.begin(store)
        run_store, enhancer, stop = (
            RunStore(store, profile, planned.opening),
            Enhancer(profile),
            stop or threading.Event(),
        )
        recognizer = Recognizer(profile.calibration, settings.false_name_rate, settings.adapt)
        with following(settings, dataclasses.replace(profile)):
            for feeds, configured in planned.cameras:
                decider = Decider(feeds[0].camera, recognizer, enhancer, run_store)
                for feed in feeds:
                    drawn, health = run_store.areas(feed, configured), Health()
                    areas = Areas(drawn.zones, drawn.masks)
                    tracker = Tracker(profile.detector, areas, feed.first_track, settings.keep_frames)
                    findings = described(feed, tracker, enhancer, health, stop, store.addresses.set_pin)
                    yield from (event for event, _ in decider.events(feed, findings, health, feed is feeds[-1]))
    if planned.unreadable:
        raise InputError("; ".join(planned.unreadable))
