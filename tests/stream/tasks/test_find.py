"""Face search, and the erasures and names that rest on it."""

import csv
import json
import shutil
import subprocess
import sys

import pytest

from stream.api import Farface, InputError
from stream.storage.audit import changes
from tests.stream.rig import found_in, pieces_of


@pytest.fixture(scope="module")
def _watched(shared, models, tmp_path_factory):
    with Farface(folder := tmp_path_factory.mktemp("watched"), models=models) as farface:
        assert [e.type for e in farface.watch(shared / "data/cases/one-each.mp4", camera="door")].count("sighting") == 6
    return folder


@pytest.fixture
def door(command, models, _watched, tmp_path):
    """Six people have passed, while nobody was enrolled."""
    farface = command(models=models)
    shutil.copytree(_watched, farface.data)
    (tmp_path / "tmp").mkdir()
    farface.environment["TMPDIR"] = str(tmp_path / "tmp")
    return farface


@pytest.fixture
def passers(shared):
    """A photo of each, in the order in which they passed."""
    with (shared / "data/cases/one-each.csv").open() as file:
        people = dict.fromkeys(row["person"] for row in csv.DictReader(file))
    return [shared / "data/london" / person / "neutral_front.jpg" for person in people]


def stored(farface):
    with farface.api() as api:
        return [event for _, event in api.store.sightings.after(0, 99)]


def face_of(farface, event):
    with farface.api() as api:
        sql = "SELECT signature, content FROM faces JOIN sightings USING (seq) WHERE id = ?"
        return set().union(*map(pieces_of, api.store.database.execute(sql, event.id).fetchone()))


def test_a_photo_finds_its_own_sighting_and_exports_it(door, passers, tmp_path):
    theirs = stored(door)[2]
    (line,) = door("find", passers[2], "--json", "--export", tmp_path / "request").stdout.splitlines()
    assert json.loads(line)["id"] == theirs.id
    with door.api() as api:
        assert (tmp_path / f"request/sighting-{theirs.id}.jpg").read_bytes() == api.store.faces.best_shot(theirs.id)[0]
        assert [change.action for change in changes(api.store.database, 9)] == ["exported", "searched"]
    assert theirs.id in (tmp_path / "request/sightings.csv").read_text()
    assert {file.stat().st_mode & 0o777 for file in (tmp_path / "request").iterdir()} == {0o600}
    assert "not a new or empty folder" in door.refuses("find", passers[0], "--export", tmp_path / "request")
    assert "in the data folder" in door.refuses("find", passers[0], "--export", door.data / "request")


def test_someone_who_passed_as_a_stranger_is_forgotten_with_that_face(door, passers, tmp_path):
    before = stored(door)
    theirs, others = face_of(door, before[0]), face_of(door, before[1])
    assert "Ada seems to be in 1 earlier unnamed sighting" in door("enroll", "--name", "Ada", passers[0]).stdout
    assert len(found_in(door.data, theirs)) > 30
    door("forget", "Ada")
    assert not found_in(door.data, theirs) | found_in(tmp_path / "tmp", theirs)
    assert found_in(door.data, others) and stored(door) == before[1:]


def test_a_face_stored_under_one_profile_is_forgotten_under_the_other(door, passers):
    door("enroll", "--name", "Ada", passers[0], "--profile", "classic")
    before = stored(door)
    door("forget", "Ada", "--profile", "classic")
    assert stored(door) == before[1:]


def test_forgetting_needs_no_models_where_the_classic_profile_did_the_storing(classic, material):
    classic("run", material.clip)
    classic.profile = "neural"
    classic("forget", material.enrolled[1])
    assert material.enrolled[1] not in {event.person for event in stored(classic)}


def test_a_sighting_that_a_user_gave_to_someone_else_is_neither_found_nor_erased(door, passers):
    first = stored(door)[0]
    with door.api() as api:
        api.enroll("Ada", passers[0]), api.enroll("Grace", passers[1])
        api.store.sightings.review(first.id, api.store.people.id_of("Grace"))
        assert api.find(person="Ada").sightings == []
        api.forget("Ada")
        assert api.store.faces.best_shot(first.id)


def test_earlier_sightings_get_the_name_only_when_asked(door, passers):
    door("enroll", "--name", "Ada", passers[3])
    assert {event.person for event in stored(door)} == {None}
    assert "Named 1 earlier sighting as Ada" in door("enroll", "--name", "Ada", passers[3], "--name-earlier").stdout
    assert [event.person for event in stored(door)] == [None, None, None, "Ada", None, None]
    with door.api() as api:
        assert api.find(passers[3].with_name("smiling_front.jpg")).person == "Ada"
        with pytest.raises(InputError, match="this is Ada"):
            api.forget_found(api.find(passers[3]))


def test_forgetting_by_photo_shows_what_will_go_and_asks(door, passers):
    def answer(text):
        line = door.line("forget", "--photo", passers[4])
        return subprocess.run(line, env=door.environment, input=text, capture_output=True, text=True)

    before = stored(door)
    theirs, refused = face_of(door, before[4]), answer("")
    assert refused.returncode == 1 and before[4].id in refused.stdout and stored(door) == before
    assert answer("y\n").stdout.endswith("Erased 1 sighting.\n")
    assert stored(door) == [*before[:4], before[5]] and not found_in(door.data, theirs)
    assert door("forget", "--photo", passers[4], "--yes").stdout == "Erased 0 sightings.\n"


def test_each_gallery_photo_finds_nearly_all_of_its_visits_and_few_others(command, models, shared, scenes):
    sys.path.append(str(shared / "tools"))
    from score import locate

    faces = {}
    with (scenes / "near-c2.csv").open() as file:
        for face in csv.DictReader(file):
            faces.setdefault(int(face["frame"]), []).append(face)
    own, others = [], []
    with command(models=models).api() as api:
        events = list(api.watch(scenes / "near-c2.mp4"))
        truth = {event.id: locate({"box": event.box, "frame": event.frame}, faces)["person"] for event in events}
        for photo in scenes.glob("gallery/*/*"):
            found = {each.event.id for each in api.find(photo).sightings}
            for key, person in truth.items():
                (own if person == photo.parent.name else others).append(key in found)
    assert len(own) >= 57 and sum(own) >= 0.95 * len(own) and sum(others) <= 0.01 * len(others)


def test_a_rejected_name_stays_rejected_on_every_camera_and_in_photos(neural, material):
    def named(camera):
        return {e.person: e for e in api.watch(material.clip, camera=camera) if e.type == "sighting" and e.person}

    with neural.api() as api:
        name = material.enrolled[1]
        sighting = named("door")[name]
        picture = api.store.faces.best_shot(sighting.id)[0]
        assert api.identify(picture)[0].person == name
        api.store.sightings.review(sighting.id, None)
        assert api.identify(picture)[0].reason == "rejected"
        assert set(named("gate")) == set(material.enrolled) - {name}
