"""Accuracy on the labelled scenes, through the pipeline's own stages, each from a fresh data folder.

python -m benchmarks.accuracy [scenes] [ablation] [weights] [safety] [visits] [timing]
    [night] [classic] [crowded] [arcface] [floats] [search]
"""

import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from benchmarks.commands import ffmpeg, run_parts, table_head, table_row
from benchmarks.common import DATA, MODELS, SCENES
from benchmarks.replay import (
    GALLERY,
    NAMES,
    Site,
    figures,
    findings,
    pair,
    photos,
    profile,
    score,
    scorer,
    shown,
    truth,
)
from cotransfer.per_class import ClassEnsembles
from recognizer.adaptation import domains, far_examples, matcher
from stream.api import Farface

PLANS = {
    label: [[SCENES / f"{scene}.mp4" for scene in plan.split()] for plan in plans]
    for label, plans in {
        "tiny after approach": ["approach-c1 tiny-c1", "approach-c2 tiny-c2"],
        "far": ["far-c1", "far-c2", "far-c3"],
        "crowd-half and crowd-third": ["crowd-half", "crowd-third"],
        "crowd": ["crowd"],
        "near-c2": ["near-c2"],
    }.items()
}
TINY, FAR, NEAR, FAR_C1 = PLANS["tiny after approach"], PLANS["far"], SCENES / "near-c2.mp4", SCENES / "far-c1.mp4"


def scenes() -> None:
    table_head("Scenes", "Visits (enrolled)", "Named / wrong", "Seen", "Sightings a visit", "`--no-adapt`")
    for label, plans in PLANS.items():
        full = figures(plans)
        counts = f"{full['visits']} ({full['enrolled_visits']})"
        table_row(
            label, counts, pair(full), full["seen"], full["sightings_per_visit"], pair(figures(plans, adapt=False))
        )


def arcface() -> None:
    table_head("Scenes", "With arcface too")
    for label, plans in PLANS.items():
        table_row(label, pair(figures(plans, "arcface")))


def floats() -> None:
    table_head("Scenes", "In floats, as on Arm")
    for label, plans in PLANS.items():
        table_row(label, pair(figures(plans, "floats")))


def ablation() -> None:
    table_head("Left out", "tiny after approach", "far")
    without = {
        "The target SVMs": patch.object(
            ClassEnsembles, "decision_function", lambda _, probe, people, sources: sources @ probe
        ),
        "The camera's own MFKL weights": patch.object(matcher, "refitted", lambda prior, *_: prior),
        "KDA's mean shift": patch.object(domains, "trust_in_mean", lambda faces: 0),
        "The KL fit": patch.object(far_examples.Degrader, "fit_detail", _usual_blur),
    }
    for label, change in without.items():
        with change:
            table_row(label, pair(figures(TINY)), pair(figures(FAR)))


def weights() -> None:
    table_head("Channels", "Scenes", "MFKL", "The first alone", "The second alone", "Equal weights")
    for name, label in (("arcface", "tiny after approach"), ("arcface", "far"), ("classic", "near-c2")):
        cells = [pair(figures(PLANS[label], name))]
        for fixed in ((1, 0), (0, 1), (0.5, 0.5)):
            with (
                patch.object(profile(name).calibration, "weights", np.array([fixed] * 2, float)),
                patch.object(matcher, "refitted", lambda prior, *_: prior),
            ):
                cells.append(pair(figures(PLANS[label], name)))
        table_row(name, label, *cells)


def _usual_blur(degrader, *_):
    degrader.sigma_ = far_examples.USUAL_BLUR
    return degrader


def safety() -> None:
    table_head("Trial", "Result")
    tiny, right = SCENES / "tiny-c1.mp4", []
    table_row("tiny-c1 on a new camera", pair(figures([[tiny]])))
    site = Site(photos(GALLERY))
    site.play(findings(SCENES / "approach-c2.mp4"), "another")
    table_row("The same after approach-c2 on another", pair(score(NAMES, [(tiny, site.play(findings(tiny)))])))
    for plan in [*TINY, *FAR]:
        site = Site(photos(GALLERY))
        people = {event.id: shown(video, event)["person"] for video in plan for event in site.play(findings(video))}
        right += [name == people[key] for key, name in site.labels().items() if people[key]]
    table_row("Pseudo-labels that are right, on tiny and far", f"{sum(right)} of {len(right)}")
    table_row("far-c1, first pass", pair(figures([[FAR_C1]])))
    table_row("far-c1, tenth pass", pair(figures([[FAR_C1] * 10])))
    approach = SCENES / "approach-c1.mp4"
    for label, reviews in {"as it is": 0, "with a stranger confirmed as someone": 1, "and that taken back": 2}.items():
        site = Site(photos(GALLERY))
        stranger = next(event for event in site.play(findings(approach)) if event.reason == "stranger")
        if reviews:
            site.store.sightings.review(stranger.id, site.store.people.id_of(NAMES[0]))
        if reviews > 1:
            site.store.sightings.undo_review(stranger.id)
        table_row(f"tiny-c1 after approach-c1, {label}", pair(score(NAMES, [(tiny, site.play(findings(tiny)))])))


def visits() -> None:
    table_head("Trial", "Result")
    events = Site(photos(GALLERY)).play(findings(NEAR))
    everyone = {face["visit"]: face["person"] for frame in truth(NEAR).values() for face in frame}
    for label, chosen in (
        ("end as `stranger`", [e for e in events if e.type == "sighting" and e.reason == "stranger"]),
        ("send `unknown`", [e for e in events if e.type == "unknown"]),
    ):
        found = {shown(NEAR, event)["visit"] for event in chosen}
        for who, is_enrolled in (("Strangers'", False), ("Enrolled people's", True)):
            theirs = {visit for visit, person in everyone.items() if (person in NAMES) == is_enrolled}
            table_row(f"{who} visits to near-c2 that {label}", f"{len(theirs & found)} of {len(theirs)}")
    groups, members = defaultdict(Counter), defaultdict(set)
    for event in events:
        if event.type == "sighting" and event.visitor and (person := shown(NEAR, event)["person"]):
            groups[person][event.visitor] += 1
            members[event.visitor].add(person)
    largest, total = (sum(how(each.values()) for each in groups.values()) for how in (max, sum))
    table_row("Strangers' visits that are in their largest group", f"{largest} of {total}")
    table_row("Groups that mix people", f"{sum(len(each) > 1 for each in members.values())} of {len(members)}")


def timing() -> None:
    table_head("Trial", "Result")
    early = named = strangers = enrolled = 0
    for plan in (plan for plans in PLANS.values() for plan in plans):
        site = Site(photos(GALLERY))
        for video in plan:
            events = site.play(findings(video))
            ends = {event.id: event.end for event in events if event.type == "sighting"}
            theirs = [e for e in events if e.type == "sighting" and shown(video, e)["person"] in NAMES]
            strangers, enrolled = strangers + sum(e.reason == "stranger" for e in theirs), enrolled + len(theirs)
            names = [e for e in events if e.type == "identified" and plan in FAR]
            early, named = early + sum(e.end < ends[e.id] for e in names), named + len(names)
    table_row("Enrolled people's sightings that end as `stranger`, on all scenes", f"{strangers} of {enrolled}")
    table_row("Names on the far scenes that came before the face was last seen", f"{early} of {named}")
    crowd = SCENES / "crowd.mp4"
    with tempfile.TemporaryDirectory() as folder:
        for rate in (2, 1):
            copy, step = Path(folder, f"{rate}.mp4"), 30 // rate
            ffmpeg("-i", crowd, "-vf", f"framestep={step}", "-crf", 18, copy)
            events = [replace(e, frame=e.frame * step) for e in Site(photos(GALLERY)).play(findings(copy))]
            table_row(f"The crowd at {rate} a second", pair(score(NAMES, [(crowd, events)])))


def night() -> None:
    table_head("Scene", "Named / wrong")
    with tempfile.TemporaryDirectory() as folder:
        for video, light, noise in ((NEAR, 0.7, 6), (FAR_C1, 0.7, 6), (NEAR, 0.45, 10)):
            copy = Path(folder, f"{noise}-{video.name}")
            dark = f"hue=s=0,lutyuv=y=16+(val-16)*{light},noise=c0s={noise}:c0f=t"
            ffmpeg("-i", video, "-vf", dark, "-preset", "ultrafast", "-crf", 26, copy)
            copy.with_suffix(".csv").symlink_to(video.with_suffix(".csv"))
            table_row(f"{video.stem} in grey, at {light} of the light, with noise of {noise}", pair(figures([[copy]])))


def classic() -> None:
    table_head("The classic profile on near-c2", "Named / wrong")
    table_row("From cold", pair(figures([[NEAR]], "classic")))
    site, confirmed, later = Site(photos(GALLERY, "classic"), "classic"), set(), []
    for event in site.events(findings(NEAR, "classic")):
        person = shown(NEAR, event)["person"]
        if event.type == "sighting" and person in NAMES and person not in confirmed:
            site.store.sightings.review(event.id, site.store.people.id_of(person))
            confirmed.add(person)
        elif event.type == "sighting" and person:
            later.append((person, event.person))
    named = np.mean([person == given for person, given in later if person in NAMES])
    wrong = np.mean([given not in (None, person) for person, given in later])
    table_row("Later sightings, once each person's first is confirmed", pair({"named": named, "wrong": wrong}))


def crowded() -> None:
    table_head("Scenes", "People added from LFW", "Named / wrong")
    with tempfile.TemporaryDirectory() as folder, tarfile.open(DATA / "lfw-subset.tar") as archive:
        archive.extractall(folder, filter="data")
        more = photos(next(Path(folder).rglob("*.jpg")).parent.parent)[:500]
    table_row("far", len(more), pair(figures(FAR, more=more)))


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


if __name__ == "__main__":
    run_parts(scenes, ablation, weights, safety, visits, timing, night, classic, crowded, arcface, floats, search)
