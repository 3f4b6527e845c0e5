"""The Python API."""

import threading

import cv2
import numpy as np
import pytest

from recognizer.core.samples import orl_faces
from stream.api import Farface, InputError
from stream.tasks.demo import write_clip

ORL = orl_faces()


def filmed(path, *subjects, tint=(1, 1, 1)):
    walks = [[(cv2.imread(photo) * tint).astype(np.uint8) for photo in ORL[name][3:6]] for name in subjects]
    write_clip(path, walks)
    return path


def test_a_path_bytes_and_arrays_give_the_same_answer(neural):
    photo = ORL["s11"][3]
    forms = photo, str(photo), photo.read_bytes(), cv2.imread(photo), cv2.imread(photo, cv2.IMREAD_GRAYSCALE)
    with neural.api() as farface:
        first, *others = (farface.identify(form) for form in forms)
    assert [match.person for match in first] == ["ORL s11"]
    assert others == [first] * 4


@pytest.mark.parametrize("array", [np.zeros((9, 9, 3)), np.zeros((9, 9, 4), np.uint8), np.zeros((0, 9), np.uint8)])
def test_other_arrays_are_refused(classic, array):
    with classic.api() as farface, pytest.raises(InputError, match="expected 8-bit BGR or grey"):
        farface.identify(array)


def test_enrolling_and_forgetting_take_effect_at_once_also_for_another_user_of_the_folder(neural):
    with neural.api() as farface, neural.api() as other:

        def names():
            return {each.identify(ORL["s10"][3])[0].person for each in (farface, other)}

        assert names() == {None}
        enrolment = farface.enroll(" Ada ", ORL["s10"][0], ORL["s10"][0].read_bytes())
        assert (enrolment.added, enrolment.duplicates, enrolment.refused) == ({"Ada": 1}, 1, [])
        assert names() == {"Ada"}
        farface.forget("Ada")
        assert names() == {None}


def test_people_are_numbered_without_gaps(classic):
    with classic.api() as farface:
        assert [(person.id, person.photos) for person in farface.people()] == [(1, 3), (2, 3), (3, 3), (4, 3)]


def test_a_person_is_enrolled_from_a_clip_in_its_own_colours(neural, tmp_path):
    with neural.api() as farface:
        added = farface.enroll("Ada", filmed(tmp_path / "ada.MOV", "s10", tint=(0.6, 0.8, 1))).added
        assert 1 <= added["Ada"] <= 4
        assert [farface.identify(ORL[name][0])[0].person for name in ("s10", "s12")] == ["Ada", None]
        people = farface.store.people
        blue, green, red = people.portrait(people.photo_ids(people.id_of("Ada"))[0]).image().mean(axis=(0, 1))
    assert blue < green < red


@pytest.mark.parametrize(("subjects", "cause"), [(["s10", "s12"], "several faces"), ([], "no sharp face")])
def test_a_clip_without_exactly_one_person_is_refused(command, models, tmp_path, subjects, cause):
    with command(models=models).api() as farface:
        with pytest.raises(InputError, match=cause):
            farface.enroll("Ada", filmed(tmp_path / "clip.mp4", *subjects))
        assert farface.people() == []


def test_another_profile_computes_its_templates_once_from_the_stored_photos(command, models, tmp_path):
    first, told = command(), []
    with first.api() as farface:
        farface.enroll("Ada", ORL["s11"][0].read_bytes())
        farface.enroll("Alan", ORL["s13"][0].read_bytes())
    with Farface(first.data, profile="neural", models=models) as farface:
        for _ in range(2):
            farface.prepare(lambda done, total: told.append((done, total)))
        assert [farface.identify(ORL[name][3])[0].person for name in ("s11", "s13", "s10")] == ["Ada", "Alan", None]
    with first.api() as farface:
        farface.prepare(lambda done, total: told.append((done, total)))
    assert told == [(2, 2)]


def test_watching_yields_each_visit_and_a_strangers_sighting_can_be_enrolled(neural, tmp_path):
    with neural.api() as farface:
        events = list(farface.watch(filmed(tmp_path / "hall.mp4", "s11", "s10"), camera="door"))
        assert [(event.type, event.camera, event.person) for event in events] == [
            ("identified", "door", "ORL s11"),
            ("unknown", "door", None),
            ("sighting", "door", "ORL s11"),
            ("sighting", "door", None),
        ]
        assert farface.cameras()["door"].visits == 2
        farface.reset_camera("door")
        assert farface.cameras() == {}
        assert farface.enroll_sighting("Ada", events[-1].id).added == {"Ada": 1}
        assert farface.identify(ORL["s10"][0])[0].person == "Ada"


def test_stopping_ends_the_open_visits(neural, material):
    stop, seen = threading.Event(), []
    with neural.api() as farface:
        for event in farface.watch(material.clip, stop=stop):
            seen.append((event.type, event.person))
            stop.set()
    assert [each for each in seen if each[1]] == [(kind, material.enrolled[0]) for kind in ("identified", "sighting")]


def test_a_wrong_setting_is_named():
    with pytest.raises(InputError, match="profile: Expected one of neural, classic"):
        Farface(profile="fast")
