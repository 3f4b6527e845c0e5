import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.core.linalg import unit
from recognizer.describer import Channel
from recognizer.matcher import Matcher

CHANNELS = [Channel("a", slice(0, 64), 0.6), Channel("b", slice(64, 128), 0.4)]


def blocks(rows):
    return unit(rows.reshape(len(rows), 2, 64)).reshape(len(rows), 128).astype(np.float32)


def people(count, seed=0):
    return blocks(np.random.default_rng(seed).normal(size=(count, 128)))


def filmed(gallery, who, nuisance=0.0, noise=0.08):
    return blocks(gallery[who] + nuisance + np.random.default_rng(9).normal(0, noise, (len(who), 128)))


def test_one_row_of_one_person_is_a_gallery():
    rows = people(2)
    matcher = Matcher(CHANNELS).fit(rows[:1], ["Ada"])
    own, other = matcher.decision_function(rows)[:, 0]
    assert own == pytest.approx(1, abs=1e-5)
    assert other < 0.4
    assert matcher.predict(rows[:1]).tolist() == ["Ada"]


@given(st.integers(1, 30), st.integers(0, 40), st.integers(1, 5))
def test_the_fused_score_is_the_weighted_mean_of_bounded_channel_scores(enrolled, probes, track_length):
    matcher = Matcher(CHANNELS).fit(people(enrolled), np.arange(enrolled))
    matcher.adapt(people(probes, 1), np.arange(probes) // track_length)
    scores = matcher.channel_scores(people(3, 2))
    assert scores.shape == (2, 3, enrolled)
    assert np.abs(scores).max() <= 1.0001
    assert np.allclose(matcher.decision_function(people(3, 2)), 0.6 * scores[0] + 0.4 * scores[1], atol=1e-5)


def test_adapting_removes_what_a_camera_adds_to_every_face():
    gallery, who = people(60), np.arange(180) // 3
    probes = filmed(gallery, who, 0.7 * gallery[0], noise=0.12)  # everyone looks somewhat like the first person
    matcher = Matcher(CHANNELS).fit(gallery, np.arange(60))
    before = matcher.decision_function(probes)[3:, 0].mean()
    assert matcher.adapt(probes).decision_function(probes)[3:, 0].mean() < before / 2
    assert np.mean(matcher.predict(probes) == who) > 0.97


@pytest.mark.parametrize("count", [1, 2])
def test_a_camera_that_has_seen_only_a_couple_does_not_subtract_their_identities(count):
    gallery, who = people(20), np.arange(200) // 5 % count
    probes = filmed(gallery, who)
    matcher = Matcher(CHANNELS).fit(gallery, np.arange(20)).adapt(probes, np.arange(200) // 5)
    assert matcher.diversity_ == pytest.approx(count, abs=0.2)
    assert matcher.decision_function(probes)[np.arange(200), who].mean() > 0.7


def test_a_regular_counts_once_in_the_mean():
    gallery, who = people(20), np.r_[np.zeros(300, int), np.arange(20)]
    probes = filmed(gallery, who)
    assert Matcher(CHANNELS).fit(gallery, np.arange(20)).adapt(probes).decision_function(probes)[:300, 0].mean() > 0.75


def test_tracks_reveal_the_directions_to_ignore():
    gallery, who = people(30), np.arange(300) // 10
    probes = filmed(gallery, who, np.random.default_rng(1).normal(0, 2, (300, 3)) @ gallery[:3], noise=0.02)
    matcher = Matcher(CHANNELS).fit(gallery, np.arange(30))
    assert np.mean(matcher.adapt(probes).predict(probes) == who) < 0.6
    assert np.mean(matcher.adapt(probes, who).predict(probes) == who) > 0.85


def test_the_vote_counts_channels_where_the_fused_score_adds_them():
    channels = [Channel(str(i), slice(2 * i, 2 * i + 2), 1 / 3) for i in range(3)]
    matcher = Matcher(channels).fit(np.array([[1, 0] * 3, [0, 1] * 3]), ["Ada", "Bo"])
    probe = np.array([[1, 0.9, 1, 0.9, 0, 1]])
    assert matcher.predict(probe).tolist() == ["Ada"]
    assert matcher.classes_[matcher.decision_function(probe).argmax()] == "Bo"


def test_describing_and_matching_import_neither_scikit_learn_nor_scipy():
    script = """
import sys, numpy as np
from recognizer.describer import Describer
from recognizer.matcher import Matcher
describer = Describer.load("classic", None)
rows = describer.describe(np.random.randint(0, 255, (3, 112, 112, 3), np.uint8), [20, 30, 40])
Matcher(describer.channels).fit(rows, "a b b".split()).adapt(rows).predict(rows)
assert not {"sklearn", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
