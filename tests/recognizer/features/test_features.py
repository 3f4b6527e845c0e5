"""The features, the enhancement and training, on the ORL faces."""

import dataclasses

import cv2
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from recognizer.alignment import TEMPLATE
from recognizer.describer import SHIPPED, Describer, Prior
from recognizer.enhancement.degradation import Degrader, degrade
from recognizer.enhancement.hallucination import bicubic
from recognizer.enhancement.restoration import power_law, tight_crop
from recognizer.enhancement.simulation import as_filmed
from recognizer.errors import InputError
from recognizer.features import FEATURES
from recognizer.features.embedding import BUILT_IN, Embedding
from recognizer.features.gabor import Gabor
from recognizer.features.lbp import LBP
from recognizer.features.sift import dense_sift
from recognizer.matcher import Matcher
from recognizer.models import ModelStore
from recognizer.training.prior import train


def first_of_each(labels):
    return np.isin(np.arange(len(labels)), np.unique(labels, return_index=True)[1])


@pytest.mark.parametrize("name", FEATURES)
def test_each_feature_recognises_people_in_a_scikit_learn_pipeline(orl_crops, name):
    faces, labels = tight_crop(orl_crops[0]), orl_crops[1]
    pipeline = clone(make_pipeline(FEATURES[name](), KNeighborsClassifier(1))).fit(faces[::2], labels[::2])
    assert pipeline.score(faces[1::2], labels[1::2]) > 0.6  # chance is 0.03
    feature, odd = pipeline[0], np.array([faces[0], np.zeros_like(faces[0]), np.ones_like(faces[0])])
    rows = feature.transform(odd)
    assert rows.dtype == np.float32
    assert np.isfinite(rows).all()
    assert np.allclose(FEATURES[name]().restore(feature.state("f"), "f").transform(odd[:1]), rows[:1], atol=1e-3)


def test_lbp_ignores_brightness_and_contrast(orl_crops):
    faces = tight_crop(orl_crops[0][:4])
    assert ((LBP().transform(faces) * LBP().transform(faces / 2 + 0.2)).sum(1) > 0.999).all()


def test_gabor_and_sift_respond_to_the_direction_of_stripes():
    stripes = np.tile(0.5 + 0.4 * np.sin(np.arange(48) * np.pi / 4), (48, 1)).astype(np.float32)
    faces = np.array([stripes, stripes.T])
    assert Gabor().transform(faces).reshape(2, 24, -1).sum(2).argmax(1).tolist() == [2 * 6, 2 * 6 + 3]
    assert (dense_sift(faces).reshape(2, -1, 8).sum(1).argmax(1) % 4).tolist() == [0, 2]


def test_hallucination_fills_missing_pixels_as_well_as_bicubic_and_keeps_the_known_ones(orl_crops):
    faces = tight_crop(orl_crops[0][::8])
    small = np.ascontiguousarray(faces[:, ::2, ::2])
    filled = Prior.load(SHIPPED / "classic.npz").hallucinator.transform(small)
    assert np.mean((filled - faces) ** 2) < 1.05 * np.mean((bicubic(small) - faces) ** 2)
    assert np.abs(filled[:, ::2, ::2] - small).max() < 0.01


def test_the_power_law_darkens_the_middle_and_keeps_the_ends():
    assert power_law(np.array([-0.1, 0, 0.5, 1])) == pytest.approx([0, 0, 0.5**1.25, 1])


@pytest.mark.parametrize("sigma", [1.0, 2.0, 3.0])
def test_blur_is_recovered_from_darker_probes_of_other_people(orl_crops, sigma):
    crops, labels = orl_crops
    enrolled = np.isin(labels, np.unique(labels)[::2])
    probes = [cv2.convertScaleAbs(cv2.GaussianBlur(crop, (0, 0), sigma), alpha=0.7) for crop in crops[~enrolled]]
    assert Degrader().fit(crops[enrolled], probes).sigma_ == pytest.approx(sigma, abs=0.5)


def test_rows_do_not_depend_on_the_batch(orl_crops):
    describer, crops = Describer.load("classic", ModelStore()), orl_crops[0][:3]
    together = describer.describe(crops, [20, 60, 16])
    assert np.allclose(together[2:], describer.describe([crops[2]], [16]), atol=2e-3)
    assert describer.describe([], []).shape == (0, together.shape[1])
    assert sum(channel.weight for channel in describer.channels) == pytest.approx(1, abs=1e-3)


def test_the_neural_profile_keeps_the_embedding_as_it_is(orl_crops, models):
    store, crops = ModelStore(models), orl_crops[0][:2]
    describer = Describer.load("neural", store)
    [columns] = [channel.slice for channel in describer.channels if channel.name == "sface"]
    assert np.array_equal(
        describer.describe(crops, [20, 60])[:, columns], Embedding(BUILT_IN["sface"], store).transform(crops)
    )


def test_eight_bit_arithmetic_barely_moves_the_embedding(orl_crops, models):
    random, photos = np.random.default_rng(0), orl_crops[0][::12]
    crops = [*photos, *(as_filmed(crop, TEMPLATE, 18, random) for crop in photos), *(photos // 6)]
    quick, exact = (
        Embedding(model, ModelStore(models)).transform(crops)
        for model in (BUILT_IN["sface"], dataclasses.replace(BUILT_IN["sface"], reach=None))
    )
    cosines = (quick * exact).sum(1)
    assert cosines.mean() > 0.99
    assert cosines.min() > 0.97


@pytest.mark.parametrize("content", [b"", b"not a prior", (SHIPPED / "classic.npz").read_bytes()[:99_999]], ids=len)
def test_a_damaged_prior_is_refused(tmp_path, content):
    (tmp_path / "prior.npz").write_bytes(content)
    with pytest.raises(InputError, match="not a usable prior"):
        Describer.load("classic", ModelStore(), tmp_path / "prior.npz")


def test_a_prior_of_the_other_profile_is_refused():
    with pytest.raises(InputError, match="not trained for the classic profile"):
        Describer.load("classic", ModelStore(), SHIPPED / "neural.npz")


def test_a_trained_prior_survives_saving_and_names_small_faces_of_other_people(orl_crops, tmp_path, monkeypatch):
    monkeypatch.setattr("recognizer.training.prior.MOST_PHOTOS", 48)
    monkeypatch.setattr("recognizer.features.vocabularies.TRAINING_FACES", 10)
    crops, labels = orl_crops
    seen = np.isin(labels, list(dict.fromkeys(labels))[:20])
    prior = train(crops[seen], labels[seen], "classic", ModelStore())
    prior.save(tmp_path / "prior.npz")
    describer = Describer.load("classic", ModelStore(), tmp_path / "prior.npz")
    assert np.array_equal(
        describer.describe(crops[:2], [24, 80]), Describer(prior, ModelStore()).describe(crops[:2], [24, 80])
    )
    rows = describer.describe([degrade(crop, 22) for crop in crops[~seen]], [22] * (~seen).sum())
    names, enrolled = labels[~seen], first_of_each(labels[~seen])
    matcher = Matcher(describer.channels).fit(rows[enrolled], names[enrolled])
    assert np.mean(matcher.predict(rows[~enrolled]) == names[~enrolled]) > 0.5  # chance is 0.06


def test_training_on_too_few_people_is_refused(orl_crops):
    with pytest.raises(InputError, match="16 people with two or more photos"):
        train(orl_crops[0][:20], orl_crops[1][:20], "classic", ModelStore())
