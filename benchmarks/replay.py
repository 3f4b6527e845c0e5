"""Detect and describe a scene once, then decide it many times: the pipeline's own stages, with the slow two cached."""

import csv
import importlib.util
import tempfile
import threading
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from benchmarks.common import MODELS, SHARED
from stream.api import Farface
from stream.core.events import Event
from stream.core.settings import load_settings
from stream.pipeline.hub.run_store import RunStore
from stream.pipeline.inline import DescribedFinding, decided, described
from stream.pipeline.stages.enhancer import Enhancer
from stream.pipeline.stages.recognizer import Recognizer
from stream.sources.frames import Feed
from stream.storage import Store
from stream.tracking.areas import Areas

_spec = importlib.util.spec_from_file_location("score", SHARED / "tools/score.py")
scorer = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(scorer)


@cache
def profile(name: str = "neural"):
    return load_settings(data=Path(tempfile.gettempdir(), "farface-none"), models=MODELS, profile=name).parts()


@cache
def findings(video: Path, name: str = "neural") -> list[DescribedFinding]:
    feed = Feed(camera=video.stem, kind="file", location=str(video))
    return list(described(feed, Areas(), profile(name), threading.Event()))


@cache
def truth(video: Path) -> dict[int, list[dict]]:
    """The labelled faces of each frame."""
    faces = {}
    for face in csv.DictReader(video.with_suffix(".csv").read_text().splitlines()):
        faces.setdefault(int(face["frame"]), []).append(face)
    return faces


@cache
def photos(gallery: Path, name: str = "neural") -> list[tuple]:
    """Each enrolled photo as (name, portrait, templates)."""
    with tempfile.TemporaryDirectory() as folder, Farface(folder, models=MODELS, profile=name) as farface:
        farface.enroll_folder(gallery)
        people = farface.store.people
        owners, templates = people.templates(farface.profile.fingerprint)
        names = people.names()
        ids = sorted(photo for person in names for photo in people.photo_ids(person))
        return [(names[o], people.portrait(i), t) for o, i, t in zip(owners, ids, templates, strict=True)]


def replay(
    passes: Iterable[Sequence[DescribedFinding]],
    enrolled: Iterable[tuple],
    adapt: bool = True,
    name: str = "neural",
    rate: float | None = None,
) -> list[list[Event]]:
    """The events of each pass before one camera, starting from a fresh data folder."""
    recognizer = Recognizer(profile(name).calibration, rate or load_settings().false_name_rate, adapt)
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        store.database.execute("PRAGMA synchronous = OFF")
        with store.database.transaction():
            for person, portrait, templates in enrolled:
                store.people.add_photo(person, portrait, profile(name).fingerprint, templates)
        return [
            list(decided(each, "camera", recognizer, Enhancer(profile(name)), RunStore(store, profile(name))))
            for each in passes
        ]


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
