"""The command on labelled footage, with default settings, judged by the shared scorer."""

import json
import subprocess
import sys

import pytest

from stream.api import Farface


@pytest.fixture
def scored(shared, scenes, tmp_path):
    def score(farface, names, *options):
        events, files = farface.events(*(scenes / f"{name}.mp4" for name in names), *options), []
        for name in names:
            log = tmp_path / f"{name}.jsonl"
            log.write_text("".join(json.dumps(event) + "\n" for event in events if event["camera"] == name))
            files += [scenes / f"{name}.csv", log]
        line = [sys.executable, shared / "tools/score.py", scenes / "gallery", *files]
        return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)

    return score


def test_everyone_in_the_crowd_is_seen_and_named_rightly(chokepoint, scored):
    figures = scored(chokepoint, ["crowd"])
    assert (figures["named"], figures["wrong"]) == (1, 0)
    assert figures["seen"] >= 0.95
    assert figures["sightings_per_visit"] <= 1.25


def test_reduced_crowds_name_most_and_mistake_few(chokepoint, scored):
    figures = scored(chokepoint, ["crowd-half", "crowd-third"])
    assert figures["named"] >= 0.55
    assert round(figures["wrong"] * figures["visits"]) <= 3  # one look-alike in each, and a face of 11 px near the bar


def test_near_faces_are_named(chokepoint, scored):
    figures = scored(chokepoint, ["near-c2"])
    assert figures["named"] >= 0.93
    assert figures["wrong"] <= 0.01


def test_far_faces_are_named_and_adaptation_helps(chokepoint, scored):
    far = ["far-c1", "far-c2"]
    fixed = scored(chokepoint, far, "--no-adapt")
    assert chokepoint("cameras").stdout == ""
    adapted = scored(chokepoint, far, "--again")
    assert adapted["named"] >= max(0.7, fixed["named"] + 0.05)
    assert max(adapted["wrong"], fixed["wrong"]) <= 0.015

    learnt = [json.loads(line) for line in chokepoint("cameras", "--json").stdout.splitlines()]
    assert [camera["camera"] for camera in learnt] == far
    assert all(camera["visits"] > 50 and camera["updates"] > 0 for camera in learnt)
    chokepoint("cameras", "--reset", "far-c2")
    assert [line.split("\t")[0] for line in chokepoint("cameras").stdout.splitlines()] == ["far-c1"]


def test_a_busy_scene_without_faces_gives_no_event(chokepoint, shared):
    assert chokepoint.events(shared / "data/videos/bottle-detection.mp4") == []


def test_a_rejection_takes_the_name_from_that_face_and_leaves_it_with_the_others(chokepoint, scenes):
    def named(farface):
        events = farface.watch(scenes / "crowd.mp4", camera="hall")
        return {event.id: event for event in events if event.type == "sighting" and event.person}

    with chokepoint.api(adapt=False) as farface:
        before = named(farface)
        surest = max(before.values(), key=lambda event: event.score)
        farface.store.sightings.review(surest.id, None)
        after = named(farface)
    assert surest.id not in after
    assert all(after[key].person == event.person for key, event in before.items() if event.person != surest.person)


def test_a_rejection_goes_on_counting_after_a_change_of_profile(neural, material):
    with neural.api() as farface:
        named = [event for event in farface.watch(material.clip) if event.type == "sighting" and event.person]
        farface.store.sightings.review(named[1].id, None)
    with Farface(neural.data, profile="classic") as farface:
        farface.prepare()
        [rejection] = farface.store.cameras.memory(named[1].camera, farface.profile.fingerprint)
        assert rejection.not_person == farface.store.people.id_of(named[1].person)
        assert (
            rejection.evidence["row"].shape
            == farface.store.people.templates(farface.profile.fingerprint)[1][0, 0].shape
        )
