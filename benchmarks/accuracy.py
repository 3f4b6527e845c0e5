"""Accuracy on the labelled scenes, scored as events come, each from a fresh data folder.

    python -m benchmarks.accuracy [scenes] [ablation] [curve] [harm] [london] [search]

`scenes` runs the `farface` command. The others feed the same stages from `benchmarks.replay`.
"""

import shutil
import sys
import tarfile
import tempfile
from collections import Counter
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.stats import binomtest

from benchmarks.commands import FARFACE, measure, table_head, table_row
from benchmarks.common import DATA, MODELS, SCENES
from benchmarks.replay import findings, photos, profile, replay, score, scorer, truth
from recognizer.adaptation.records import Shots
from recognizer.decision import comparison
from recognizer.decision.camera import CameraRecognizer
from recognizer.decision.stills import identify_faces
from recognizer.detection.stills import find_faces
from recognizer.enhancement.simulation import as_filmed
from recognizer.enrolment.gallery import FILMED_SHARE, Gallery
from recognizer.enrolment.portraits import portrait_from_photo
from recognizer.enrolment.subject import find_subject
from recognizer.enrolment.templates import templates
from recognizer.photos import photos_by_person, read_photo
from stream.api import Farface
from stream.tracking.findings import Shot

GALLERY = SCENES / "gallery"
NAMES = sorted(person.name for person in GALLERY.iterdir())
FAR = [SCENES / f"far-c{camera}.mp4" for camera in (1, 2, 3)]
GROUPS = {
    "crowd": ["crowd"],
    "crowd-half and crowd-third": ["crowd-half", "crowd-third"],
    "near-c2": ["near-c2"],
    "far-c1": ["far-c1"],
    "far-c2 and far-c3": ["far-c2", "far-c3"],
    "far-c1, c2 and c3": ["far-c1", "far-c2", "far-c3"],
}


def pair(figures: dict) -> str:
    return f"{figures['named']:.3f} / {figures['wrong']:.3f}"


def scenes() -> None:
    table_head("Scenes", "Visits (enrolled)", "Named / wrong", "Seen", "Sightings a visit", "`--no-adapt`", "`classic`")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for parts in ("neural", "classic"):
            measure(FARFACE, "enroll", GALLERY, "--data", folder / parts, "--profile", parts)

        @cache
        def events(scene: str, parts: str, *options: str) -> Path:
            data = shutil.copytree(folder / parts, Path(tempfile.mkdtemp(dir=folder), "data"))
            measure(
                FARFACE, "run", SCENES / f"{scene}.mp4", "--data", data, "--profile", parts, *options, out=data / "log"
            )
            return data / "log"

        for label, group in GROUPS.items():
            full, fixed, classic = (
                scorer.score(set(NAMES), [(SCENES / f"{scene}.csv", events(scene, *how)) for scene in group])
                for how in (["neural"], ["neural", "--no-adapt"], ["classic"])
            )
            visits = f"{full['visits']} ({full['enrolled_visits']})"
            table_row(label, visits, pair(full), full["seen"], full["sightings_per_visit"], pair(fixed), pair(classic))


def far(enrolled, **options) -> dict:
    runs = [(video, replay([findings(video)], enrolled, **options)[0]) for video in FAR]
    return score({name for name, *_ in enrolled}, runs)


def ablation() -> None:
    table_head("Stage, cumulative", "Named / wrong", "Named at 1% wrong, threshold chosen afterwards")
    statistics = profile().calibration
    alone = [channel._replace(weight=0) for channel in statistics.channels]
    without = {
        "Gallery degradation": patch.dict(FILMED_SHARE, {True: 0, False: 0}),
        "MFKL": patch.dict(vars(statistics), channels=alone),
        "KDA": patch.object(CameraRecognizer, "_learn", lambda *_: None),
        "Revisits and look-alikes": patch.object(comparison, "FEWEST_TO_LINK", np.inf),
        "Co-transfer SVMs": patch.object(comparison, "ENSEMBLE_SHARE", 0),
    }
    rows = {step: list(without)[count:] for count, step in enumerate(["Embedding alone", *without])}
    for step, left_out in (rows | {"All but MFKL": ["MFKL"]}).items():
        with ExitStack() as stack:
            for stage in left_out:
                stack.enter_context(without[stage])
            lenient = far(photos(GALLERY), rate=0.2)  # so that there are names for the scorer to cut
            table_row(step, pair(far(photos(GALLERY))), lenient["named_at_best_cut"])


def curve() -> None:
    table_head("Visits to the camera so far", "Enrolled visits", "Named", "Named with `--no-adapt`")
    named = {adapt: set() for adapt in (True, False)}
    visits = {}
    for video in FAR:
        faces = truth(video)
        order = list(dict.fromkeys((face["visit"], face["person"]) for frame in faces.values() for face in frame))
        visits |= {(video, visit): number for number, (visit, person) in enumerate(order) if person in NAMES}
        for adapt, found in named.items():
            for event in replay([findings(video)], photos(GALLERY), adapt=adapt)[0]:
                face = scorer.locate({"box": event.box, "frame": event.frame}, faces)
                if face and face["person"] == event.person:
                    found.add((video, face["visit"]))
    for first, last in ((0, 28), (29, 57), (58, 86), (87, 115)):
        among = {visit for visit, number in visits.items() if first <= number <= last}
        table_row(
            f"{first} to {last}", len(among), *(f"{len(among & found) / len(among):.2f}" for found in named.values())
        )


def walks(video: Path) -> list[tuple[str, list]]:
    """Each track's findings, with whom it shows. The truth only arranges the footage."""
    tracks, faces = {}, truth(video)
    for finding in findings(video):
        tracks.setdefault(finding[0].track, []).append(finding)
    result = []
    for track in tracks.values():
        shots = ({"box": sign.box, "frame": sign.frame} for sign, _ in track if isinstance(sign, Shot))
        people = Counter(face["person"] for shot in shots if (face := scorer.locate(shot, faces)))
        result.append((max(people, key=people.get, default=""), track))
    return result


def tally(plans: list[list[tuple[str, list]]], enrolled) -> str:
    """Named and wrong over cameras that each see the given walks in turn."""
    names, right, wrong, known, count = {name for name, *_ in enrolled}, 0, 0, 0, 0
    for plan in plans:
        for (person, _), events in zip(plan, replay([walk for _, walk in plan], enrolled), strict=True):
            given = {event.person for event in events} - {None}
            right, wrong = right + (given == {person}), wrong + bool(given - {person})
            known, count = known + (person in names), count + 1
    return f"{right / known:.3f}" if known else "", f"{wrong / count:.3f} ({wrong} of {count})"


def with_regular(plan: list, regular: str) -> list:
    theirs = [walk for walk in plan if walk[0] == regular]
    return [
        walk
        for number, other in enumerate(plan)
        for walk in (*(theirs[(2 * number + n) % len(theirs)] for n in (0, 1)), other)
    ]


def harm() -> None:
    table_head("Trial, on far-c1, c2 and c3", "Named", "Wrong")
    enrolled, plans = photos(GALLERY), [walks(video) for video in FAR]
    table_row("One pass", *tally(plans, enrolled))
    tenth = score(NAMES, [(video, replay([findings(video)] * 10, enrolled)[-1]) for video in FAR])
    table_row("The tenth pass", f"{tenth['named']:.3f}", f"{tenth['wrong']:.3f}")
    table_row(
        "Only strangers in view", *tally([[walk for walk in plan if walk[0] not in NAMES] for plan in plans], enrolled)
    )
    singles = [far([photo]) for photo in enrolled]
    named, wrong = (np.array([figures[key] for figures in singles]) for key in ("named", "wrong"))
    table_row("A gallery of one, each in turn", f"{named.mean():.3f}", f"{wrong.mean():.3f} (worst {wrong.max():.3f})")
    for label, regular in (("enrolled", "0013"), ("a stranger", "0014")):
        table_row(
            f"A regular, {label}, makes two visits in three",
            *tally([with_regular(p, regular) for p in plans], enrolled),
        )
    with tempfile.TemporaryDirectory() as folder, tarfile.open(DATA / "lfw-subset.tar") as archive:
        archive.extractall(folder, filter="data")
        root = next(Path(folder).rglob("*.jpg")).parent.parent
        for _, *others in photos_by_person(root).values():
            for photo in others:
                photo.unlink()
        more = photos(root)[:500]
    table_row(f"{len(more)} more people enrolled, from LFW", *tally(plans, enrolled + more))


def london() -> None:
    """Each half of the people in turn is enrolled from one frontal photo. Everyone's other photos are probes."""
    parts, people = profile(), photos_by_person(DATA / "london")
    enrolled = {name: next(photo for photo in own if photo.stem == "neutral_front") for name, own in people.items()}
    rows = {
        name: templates(parts, portrait_from_photo(*find_subject(parts, read_photo(p))[:2]))
        for name, p in enrolled.items()
    }
    given, random = {"Photo": [], "20 px track": []}, np.random.default_rng(0)
    for half in (sorted(people)[::2], sorted(people)[1::2]):
        gallery = Gallery(parts.calibration, np.arange(len(half)), np.array([rows[name] for name in half]))
        recognizer = CameraRecognizer(gallery, 0.01)
        for name, photo in ((name, photo) for name, own in people.items() for photo in own if photo != enrolled[name]):
            image = read_photo(photo)
            for match in identify_faces(parts, recognizer, dict(enumerate(half)), image)[:1]:
                given["Photo"].append((name, name in half, match.person))
                landmarks = find_faces(parts.detector, image)[0].landmarks
                crops = [as_filmed(image, landmarks, 20, random, parts.detector) for _ in range(6)]
                track = parts.describe(crops, [20] * 6)
                person = recognizer.judge(Shots(track, np.full(6, 20), np.ones(6)), {}).person
                given["20 px track"].append((name, name in half, None if person is None else half[person]))
    table_head("Probe", "Enrolled people named", "False names, strangers", "False names, all", "Most often confused")
    for label, results in given.items():
        false = [(name, known) for name, known, person in results if person not in (None, name)]
        worst = [
            f"{name}: {rate(n, sum(r[0] == name for r in results))}"
            for name, n in Counter(n for n, _ in false).most_common(2)
        ]
        strangers = sum(not known for _, known, _ in results)
        named = rate(sum(name == person for name, _, person in results), len(results) - strangers)
        table_row(
            label,
            named,
            rate(sum(not known for _, known in false), strangers),
            rate(len(false), len(results)),
            "; ".join(worst),
        )


def search() -> None:
    """With nobody enrolled, each gallery photo is searched for among a scene's sightings."""
    table_head("Scene", "Profile", "Their own sightings found", "Other people's")
    for scene, name in (("near-c2", "neural"), ("far-c1", "neural"), ("near-c2", "classic")):
        video, own, others = SCENES / f"{scene}.mp4", [], []
        with tempfile.TemporaryDirectory() as folder, Farface(folder, models=MODELS, profile=name) as farface:
            faces = {e.id: scorer.locate({"box": e.box, "frame": e.frame}, truth(video)) for e in farface.watch(video)}
            for photo in GALLERY.glob("*/*"):
                found = {each.event.id for each in farface.find(photo).sightings}
                for key, face in faces.items():
                    (own if face and face["person"] == photo.parent.name else others).append(key in found)
        table_row(scene, name, f"{sum(own)} of {len(own)}", f"{sum(others)} of {len(others)}")


def rate(count: int, trials: int) -> str:
    interval = binomtest(count, trials).proportion_ci(method="wilson")
    return f"{count} of {trials} ({interval.low:.3f}-{interval.high:.3f})"


if __name__ == "__main__":
    for part in (scenes, ablation, curve, harm, london, search):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
