"""Measuring the pipeline on a user's own labelled video, as on a new camera, and storing nothing."""

import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from recognizer.adaptation.records import Summary
from recognizer.core.progress import Progress
from recognizer.errors import InputError
from recognizer.evaluation.video import Outcome, figures, outcomes, read_labels
from recognizer.photos import as_jpeg
from stream.core.health import Health
from stream.core.settings import Camera, Settings
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.inline import Decider, DescribedFinding, described
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.pipeline.transport.messages import Enrolled, LoadCamera
from stream.sources.feeds import read_feed, resolve
from stream.sources.frames import Feed
from stream.storage import Store
from stream.storage.names import clean_name
from stream.tasks.refresh import refresh_templates
from stream.tracking.tracker import Tracker

MOST_PICTURES = 300


@dataclass
class Evaluation:
    figures: dict[str, float | None]
    pictures: list[tuple[str, bytes]]  # a caption and a JPEG for each wrong name and miss


class PhotosOnly(RunStore):
    """The enrolled photos, without what any camera has learnt or any user has reviewed."""

    def is_stale(self) -> bool:
        return False

    def enrolled(self) -> Enrolled:
        return Enrolled(*self.store.people.templates(self.fingerprint), [])

    def load_camera(self, camera: str, is_live: bool) -> LoadCamera:
        return LoadCamera(camera, [], Summary())


def evaluate_video(settings: Settings, video: Path, truth: Path, pictures: bool, progress: Progress) -> Evaluation:
    labels, profile = read_labels(truth), settings.parts()
    with Store(settings.data) as store, tempfile.TemporaryDirectory(prefix="farface-") as scratch:
        if not (enrolled := set(store.people.names().values())):
            raise InputError(f"nobody is enrolled in {settings.data}: run `farface enroll` first")
        for own in labels.values():
            own[:] = [each._replace(person=_as_enrolled(store, each.person)) if each.person else each for each in own]
        [(feed, _), *others] = resolve([(None, Camera(source=str(video)))], Path(scratch), store.addresses)
        if others:
            raise InputError(f"{video}: holds several recordings; name one")
        profile.fetch_models()
        refresh_templates(store, profile)
        health, enhancer, feed.keep = Health(), Enhancer(profile), False

        def findings() -> Iterator[DescribedFinding]:
            progress("Watching", 0, 0)
            for finding in described(feed, Tracker(profile.detector), enhancer, health, threading.Event()):
                progress("Watching", health.frames, health.length)
                yield finding

        recognizer = Recognizer(profile.calibration, settings.false_name_rate, settings.adapt)
        decider = Decider(feed.camera, recognizer, enhancer, PhotosOnly(store, profile))
        events = (event for event, _ in decider.events(feed, findings(), health))
        visits, unplaced = outcomes(events, labels)
        failed = [v for v in visits if v.wrong_names or (v.largest.person in enrolled and not v.is_named)]
        failed.sort(key=lambda visit: not visit.wrong_names)
        shown = _pictures(feed, failed[:MOST_PICTURES]) if pictures and failed else []
    return Evaluation(figures(visits, unplaced, enrolled), shown)


def _as_enrolled(store: Store, name: str) -> str:
    person = store.people.named(clean_name(name))
    return person.name if person else name


def _pictures(feed: Feed, visits: list[Outcome]) -> list[tuple[str, bytes]]:
    jpegs = {}
    for frame in filter(None, read_feed(feed, Health(), threading.Event())):
        for label in (visit.largest for visit in visits if visit.largest.frame == frame.index):
            x, y, width, height = label.box
            left, top, right, bottom = (
                max(round(v), 0) for v in (x - width / 2, y - height / 2, x + 1.5 * width, y + 1.5 * height)
            )
            if (part := frame.pixels.bgr()[top:bottom, left:right]).size:
                jpegs[label] = as_jpeg(part)
    return [(_caption(visit), jpegs[visit.largest]) for visit in visits if visit.largest in jpegs]


def _caption(visit: Outcome) -> str:
    fate = "not named" if visit.sightings else "not seen"
    fate = f"wrongly named {' and '.join(visit.wrong_names)}" if visit.wrong_names else fate
    return f"{visit.largest.person}, frame {visit.largest.frame}: {fate}"
