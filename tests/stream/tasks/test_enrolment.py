"""What may be enrolled, and under which name."""

import json
import shutil

import cv2
import numpy as np
import pytest

from recognizer.core.samples import orl_faces
from stream.api import InputError
from stream.tasks import enrol
from tests.stream.rig import repeated

ORL = orl_faces()


@pytest.fixture
def farface(command, models):
    with command(models=models).api() as api:
        yield api


@pytest.fixture
def london(shared):
    return lambda person, look="neutral": shared / f"data/london/{person}/{look}_front.jpg"


def encoded(image):
    return cv2.imencode(".png", image)[1].tobytes()


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_photo_on_its_side_or_upside_down_is_set_upright(farface, london, quarters):
    farface.enroll("Ada", encoded(np.rot90(cv2.imread(london("002")), quarters)))
    assert farface.identify(london("002", "smiling"))[0].person == "Ada"


def test_the_classic_profile_sets_photos_upright_too(command):
    with command().api() as farface:
        farface.enroll("Ada", encoded(np.rot90(cv2.imread(ORL["s11"][0]))))
        assert farface.identify(ORL["s11"][0])[0].person == "Ada"


@pytest.mark.parametrize(("case", "person"), [("upside-down", "009"), ("blurred-bystander", "001")])
def test_the_awkward_photos_enrol_their_subject(farface, shared, london, case, person):
    farface.enroll("Ada", shared / f"data/cases/{case}.jpg")
    assert farface.identify(london(person, "smiling"))[0].person == "Ada"


def test_a_sharp_bystander_is_not_enrolled_in_place_of_a_blurred_subject(farface, london):
    subject, bystander = cv2.GaussianBlur(cv2.imread(london("001")), (0, 0), 6), cv2.imread(london("002"))
    with pytest.raises(InputError, match="2 faces found"):
        farface.enroll("Ada", encoded(np.hstack([subject, np.pad(bystander[::2, ::2], ((0, 225), (0, 0), (0, 0)))])))


def drawn_dog():
    image = np.full((300, 300, 3), (90, 130, 90), np.uint8)
    for centre, axes, colour in [
        *(((x, 150), (28, 70), (40, 70, 120)) for x in (70, 230)),
        ((150, 150), (72, 88), (120, 165, 210)),
        ((150, 195), (36, 38), (190, 210, 230)),
        *(((x, 130), (11, 9), (20, 20, 30)) for x in (120, 180)),
        ((150, 175), (16, 11), (25, 25, 25)),
        ((150, 208), (22, 6), (60, 50, 130)),
    ]:
        cv2.ellipse(image, centre, axes, 0, 0, 360, colour, -1)
    fur = np.random.default_rng(0).normal(0, 14, (300, 300, 1))
    return np.clip(cv2.GaussianBlur(image, (0, 0), 1.5) + fur, 0, 255).astype(np.uint8)


def test_what_the_detector_takes_for_a_face_but_is_no_person_is_refused(farface):
    with pytest.raises(InputError, match="does not look like a person"):
        farface.enroll("Rex", encoded(drawn_dog()))
    assert farface.enroll("Rex", encoded(drawn_dog()), insist=True).added == {"Rex": 1}


def test_someone_else_does_not_join_a_name_unless_the_user_insists(command, models, london):
    farface = command(models=models)
    farface("enroll", "--name", "Ada Brown", london("001"))
    line = ("enroll", "--name", "ada brown", london("001", "smiling"), london("002"))
    assert "002/neutral_front.jpg: shows someone other than the enrolled Ada Brown" in farface.refuses(*line)
    assert farface("people").stdout == "Ada Brown\t1 photo\n"
    farface(*line, "--insist")
    assert farface("people").stdout == "Ada Brown\t3 photos\n"


def test_a_folder_of_several_people_becomes_nobody_and_a_stray_photo_is_left_out(farface, tmp_path):
    folders = {
        "Ada": [ORL["s10"][0], *ORL["s11"][:3]],
        "mixed": [ORL[name][0] for name in ("s12", "s13", "s16")],
        "train": ORL["s11"][3:5],
    }
    for name, photos in folders.items():
        (tmp_path / name).mkdir()
        for number, photo in enumerate(photos):
            shutil.copy(photo, tmp_path / name / f"{number}.pgm")
    result = farface.enroll_folder(tmp_path)
    assert result.added == {"Ada": 3}
    refused = [file.removeprefix(f"{tmp_path}/") for file, _ in result.refusals]
    assert sorted(refused) == ["Ada/0.pgm", "mixed/0.pgm", "mixed/1.pgm", "mixed/2.pgm", "train"]


def test_one_face_under_two_names_is_reported_and_named_again_after_a_merge(command, models, london):
    farface = command(models=models)
    with farface.api() as api:
        api.enroll("Ada", london("001"))
        assert api.enroll("A. Brown", london("001", "smiling")).lookalikes == [("Ada", "A. Brown")]
        farface("merge", "a. brown", "Ada")
        assert [(person.name, person.photos) for person in api.people()] == [("Ada", 2)]
        assert api.identify(london("001", "smiling"))[0].person == "Ada"


def test_templates_depend_neither_on_the_batch_nor_on_when_they_are_computed(command, material, monkeypatch):
    monkeypatch.setattr(enrol, "BATCH", 2)
    with command().api() as together, command().api() as alone:
        together.enroll_folder(material.gallery)
        alone.enroll("Ada", min((material.gallery / material.enrolled[0]).iterdir()))
        fingerprint = alone.profile.fingerprint
        (single,) = alone.store.people.templates(fingerprint)[1]
        assert (together.store.people.templates(fingerprint)[1][0] == single).all()
        alone.store.database.execute("DELETE FROM templates")
        alone.prepare()
        assert (alone.store.people.templates(fingerprint)[1][0] == single).all()


def test_a_running_pipeline_names_someone_enrolled_under_another_profile(command, models, material, program, tmp_path):
    farface, name = command(models=models), material.enrolled[1]
    process = farface.start("run", repeated(program, material.clip, 4, tmp_path / "long.ts"), "--realtime")
    events = map(json.loads, process.stdout)
    next(events)
    farface("enroll", "--name", name, material.gallery / name, "--profile", "classic")
    assert next(event["person"] for event in events if event["person"]) == name
