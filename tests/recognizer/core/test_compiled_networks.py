from dataclasses import replace

import cv2
import numpy as np

from recognizer.core import inference
from recognizer.core.inference import load_network
from recognizer.core.samples import orl_faces
from recognizer.features.embedding import BUILT_IN, Embedding
from recognizer.models import YUNET, ModelStore
from recognizer.photos import read_photo


def test_a_saved_network_gives_the_same_and_a_damaged_one_is_compiled_again(models, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    image = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)

    def outputs():
        return np.concatenate([each.ravel() for each in load_network(models / YUNET.name, (64, 64))(image)])

    compiled = outputs()
    [saved] = (tmp_path / "farface/networks").iterdir()
    assert np.array_equal(outputs(), compiled)
    saved.write_bytes(saved.read_bytes()[:-5000] + bytes(5000))
    assert np.array_equal(outputs(), compiled)
    assert not saved.read_bytes().endswith(bytes(5000))


def test_only_the_newest_saved_networks_are_kept(models, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(inference, "MOST_SAVED", 2)
    folder, seen = tmp_path / "farface/networks", []
    for side in (32, 64, 96):
        load_network(models / YUNET.name, (side, side))
        seen += set(folder.iterdir()) - set(seen)
    assert len(seen) == 3 and set(folder.iterdir()) == set(seen[1:])


def test_8_bits_give_the_vectors_of_floats_for_dim_ordinary_and_harsh_faces(models):
    faces = [cv2.resize(read_photo(photos[0]), (112, 112)) for photos in list(orl_faces().values())[:10]]
    crops = [cv2.convertScaleAbs(face, alpha=gain) for face in faces for gain in (0.3, 1, 1.8)]
    both = (BUILT_IN["sface"], replace(BUILT_IN["sface"], reach=None))
    in_8_bits, in_floats = (Embedding(model, ModelStore(models)).transform(crops) for model in both)
    assert (in_8_bits * in_floats).sum(1).min() > 0.99
