"""Other embeddings: ArcFace beside SFace, and a user's own network."""

import shutil

import pytest

from recognizer.core.progress import silent
from recognizer.core.samples import orl_faces
from recognizer.errors import InputError
from stream.tasks.calibrate import calibrate_on, sample_faces


def test_a_change_of_embeddings_keeps_people_sightings_and_reviews(neural, material, tmp_path):
    (tmp_path / "c.toml").write_text('embeddings = ["arcface", "sface"]')
    with neural.api() as farface:
        rejected = next(event for event in farface.watch(material.clip) if event.type == "sighting" and event.person)
        farface.store.sightings.review(rejected.id, None)
    done = neural("run", material.clip, "--again", "--config", tmp_path / "c.toml")
    assert done.stderr.count("non-commercial") == 1
    assert all(f'"{name}"' in done.stdout for name in set(material.enrolled) - {rejected.person})
    with neural.api() as farface:
        assert farface.store.timeline.one(rejected.id).review == "rejected"


def test_a_network_of_ones_own_asks_to_be_calibrated_and_then_names(command, models, tmp_path):
    shutil.copy(models / "w600k_mbf.onnx", tmp_path / "mine.onnx")
    (tmp_path / "c.toml").write_text('embeddings = [{path = "mine.onnx"}]')
    photos = orl_faces()
    with command(models=models).api(config=tmp_path / "c.toml") as farface:
        with pytest.raises(InputError, match="farface calibrate"):
            farface.enroll("Ada", photos["s11"][0])
        crops, people = sample_faces(farface.profile, silent)
        some = [n for n, name in enumerate(people) if list(people[:n]).count(name) < 2][:36]
        calibrate_on(farface.profile, [crops[n] for n in some], people[some], farface.settings.data)
        farface.enroll("Ada", photos["s11"][0])
        assert [farface.identify(photos[name][1])[0].person for name in ("s11", "s13")] == ["Ada", None]
