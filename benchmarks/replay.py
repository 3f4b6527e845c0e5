"""Detect and describe a scene once, then decide it many times: the pipeline's own stages, with the slow two cached."""

import csv
import dataclasses
import importlib.util
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from benchmarks.common import MODELS, SCENES, SHARED
from recognizer.enrolment.portraits import portrait_from_photo
from recognizer.enrolment.subject import find_subject
from recognizer.enrolment.templates import templates
from recognizer.errors import InputError
from recognizer.photos import photos_by_person, read_photo
from stream.core.events import Event
from stream.core.health import Health
from stream.core.settings import load_settings
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.inline import Decider, DescribedFinding, described
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.sources.frames import Feed
from stream.storage import Store
from stream.tracking.areas import Areas
from stream.tracking.tracker import Tracker

_spec = importlib.util.spec_from_file_location("score", SHARED / "tools/score.py")
scorer = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(scorer)


GALLERY = SCENES / "gallery"
NAMES = sorted(person.name for person in GALLERY.iterdir())
PARTS = {"neural": {}, "classic": {"profile": "classic"}, "arcface": {"embeddings": ["sface", "arcface"]}}


@cache
def profile(name: str = "neural"):
    if name == "floats":  # as on Arm
        return dataclasses.replace(
            profile(), chosen=[dataclasses.replace(each, reach=None) for each in profile().chosen]
        )
    return load_settings(data=Path(tempfile.gettempdir(), "farface-none"), models=MODELS, **PARTS[name]).parts()


@cache
def findings(video: Path, name: str = "neural") -> list[DescribedFinding]:
    feed, parts = Feed(camera=video.stem, kind="file", location=str(video)), profile(name)
    return list(described(feed, Tracker(parts.detector, Areas()), Enhancer(parts), Health(), threading.Event()))


@cache
def truth(video: Path) -> dict[int, list[dict]]:
    """The labelled faces of each frame."""
    faces = {}
    for face in csv.DictReader(video.with_suffix(".csv").read_text().splitlines()):
        faces.setdefault(int(face["frame"]), []).append(face)
    return faces


def shown(video: Path, event: Event) -> dict:
    """The labelled face at an event's box, or an empty one."""
    return scorer.locate({"box": event.box, "frame": event.frame}, truth(video)) or {"person": "", "visit": ""}


@cache
def photos(gallery: Path, name: str = "neural") -> list[tuple]:
    """Each photo that can be enrolled, as (name, portrait, templates)."""
    found = []
    for person, (photo, *_) in photos_by_person(gallery).items():
        with suppress(InputError):
            portrait = portrait_from_photo(*find_subject(profile(name), read_photo(photo))[:2])
            found.append((person, portrait, templates(profile(name), portrait)))
    return found


class Site:
    """A fresh data folder with these people enrolled."""

    def __init__(self, enrolled: Iterable[tuple], name: str = "neural", adapt: bool = True) -> None:
        self._folder, self._parts = tempfile.TemporaryDirectory(), profile(name)
        self._recognizer = Recognizer(self._parts.calibration, load_settings().false_name_rate, adapt)
        self.store = Store(Path(self._folder.name))
        self.store.database.execute("PRAGMA synchronous = OFF")
        with self.store.database.transaction():
            for person, portrait, rows in enrolled:
                self.store.people.add_photo(person, portrait, self._parts.fingerprint, rows)

    def play(self, found: Sequence[DescribedFinding], camera: str = "camera") -> list[Event]:
        return list(self.events(found, camera))

    def events(self, found: Sequence[DescribedFinding], camera: str = "camera") -> Iterator[Event]:
        decider = Decider(camera, self._recognizer, Enhancer(self._parts), RunStore(self.store, self._parts))
        return (event for event, _ in decider.events(Feed(camera=camera, kind="file", location=""), found, Health()))

    def labels(self) -> dict[str, str]:
        """The names that the camera has given its remembered visits, by sighting."""
        matcher, ids = self._recognizer._cameras["camera"].memory.matcher, self._recognizer._gallery.ids
        names, pairs = self.store.people.names(), zip(matcher.domains.visits, matcher.labels.people, strict=True)
        return {visit.key: names[ids[label]] for visit, label in pairs if label >= 0}


def figures(plans: Iterable[Sequence[Path]], name: str = "neural", adapt: bool = True, more=()) -> dict[str, float]:
    """Each plan's videos are played before a new camera, and the last one is scored."""
    enrolled, runs = [*photos(GALLERY, name), *more], []
    for plan in plans:
        site = Site(enrolled, name, adapt)
        runs.append((plan[-1], [site.play(findings(video, name)) for video in plan][-1]))
    return score({person for person, *_ in enrolled}, runs)


def pair(result: dict) -> str:
    return f"{result['named']:.3f} / {result['wrong']:.3f}"


def score(enrolled: Iterable[str], runs: Iterable[tuple[Path, list[Event]]]) -> dict[str, float]:
    """The shared scorer's figures for runs over scenes, each given by its video or ground truth."""
    with tempfile.TemporaryDirectory() as folder:
        pairs = []
        for number, (video, events) in enumerate(runs):
            log, truth = Path(folder, f"{number}.jsonl"), Path(folder, f"{number}.csv")
            log.write_bytes(b"".join(event.json() + b"\n" for event in events))
            truth.symlink_to(video.with_suffix(".csv"))  # a name of its own, so that repeats of a scene count apart
            pairs.append((truth, log))
        return scorer.score(set(enrolled), pairs)
