import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotransfer import CoTransfer, Pairs, rollback
from cotransfer.balance import balanced
from cotransfer.ensemble import WEIGHT_FLOOR, Ensemble
from cotransfer.online_svm import OnlineSVM
from cotransfer.svm import LinearSVM


def draw(seed, count, *, shift=1.0, telling=slice(None), one_in=4):
    """Pairs whose `telling` distances are smaller when genuine. The two views have independent noise."""
    genuine = np.arange(count) % one_in == 0
    views = np.random.default_rng(seed).normal(shift, 1, (2, count, 16))
    views[:, genuine, telling] -= 1
    return Pairs.of(*views, genuine)


def error(model, pairs):
    wrong = (model.decision_function(*pairs.views) > 0) != pairs.genuine
    return (wrong[pairs.genuine].mean() + wrong[~pairs.genuine].mean()) / 2


@pytest.fixture
def model():
    return CoTransfer.fit(draw(0, 1000, shift=0), draw(1, 200))


def test_the_ensemble_follows_equations_1_to_4():
    source, target = LinearSVM(np.array([1.0]), 0.0), LinearSVM(np.array([-2.0]), 1.0)
    ensemble = Ensemble(source, OnlineSVM(target, np.zeros(1), np.ones(1)), target_weight=0.3)
    pair = np.array([[0.2]])  # the source scores 0.2 and the target 0.6: on 0..1, 0.6 and 0.8
    assert ensemble.decision_function(pair) == pytest.approx([0.7 * 0.2 + 0.3 * 0.6])
    source_part, target_part = 0.7 * np.exp(-0.5 * 0.4**2), 0.3 * np.exp(-0.5 * 0.2**2)
    updated = ensemble.after_learning(pair, np.array([True]))
    assert updated.target_weight == pytest.approx(target_part / (source_part + target_part))
    assert updated.source is source


def test_a_weight_stops_at_its_floor_and_comes_back():
    near, genuine = np.array([[0.1], [0.9]]), np.array([True, False])
    ensemble = Ensemble(LinearSVM.fit(near, genuine), OnlineSVM.fit(near + 50, genuine))
    for _ in range(200):
        ensemble = ensemble.after_learning(near + 50, genuine)
    assert ensemble.target_weight == pytest.approx(1 - WEIGHT_FLOOR)
    for _ in range(15):
        ensemble = ensemble.after_learning(near, genuine)
    assert ensemble.target_weight < 0.5


def test_unlabelled_pairs_halve_the_error_in_the_new_domain(model):
    test = draw(2, 4000)
    before, right = error(model, test), []
    for seed in range(100, 300):
        batch = draw(seed, 40)
        labels = model.learn_unlabelled(*batch.views)
        right += ((labels > 0) == batch.genuine)[labels != 0].tolist()
    assert error(model, test) < before / 2
    assert np.mean(right) > 0.98
    assert all(learner.ensemble.target_weight > 0.5 for learner in model.learners)


def test_only_the_unsure_view_is_taught(model):
    limits = model.thresholds()
    batch = draw(2, 500)
    scores = model.view_scores(*batch.views)
    sure = [(row > limit.genuine) | (row < limit.impostor) for row, limit in zip(scores, limits, strict=True)]
    labels = model.learn_unlabelled(*batch.views)
    for student, teacher in ((0, 1), (1, 0)):
        assert labels[student].any()
        assert np.array_equal(labels[student], np.sign(scores[teacher]) * (sure[teacher] & ~sure[student]))


@pytest.mark.parametrize(("veto", "left"), [("may_be_genuine", {-1, 0}), ("may_be_impostor", {0, 1})])
def test_the_caller_can_veto_labels(model, veto, left):
    allowed = np.arange(1000) < 500
    labels = model.learn_unlabelled(*draw(2, 1000).views, **{veto: allowed})
    assert set(labels[:, allowed].flat) == {-1, 0, 1}
    assert set(labels[:, ~allowed].flat) == left


def test_a_stream_of_strangers_does_not_teach_always_no(model, monkeypatch):
    monkeypatch.setattr(rollback, "TOLERATED_HARM", np.inf)  # balance alone must do it
    test = draw(2, 4000)
    before = error(model, test)
    for seed in range(100, 400):
        batch = draw(seed, 40)
        model.learn_unlabelled(*batch[~batch.genuine].views)
    assert error(model, test) <= before + 0.005


@given(st.lists(st.booleans(), min_size=1, max_size=50), st.integers(0, 10**9))
def test_every_batch_is_balanced_and_keeps_its_labels(labels, turn):
    column = np.array(labels, float)[:, None]
    batch = balanced(Pairs.of(column, column, labels), Pairs.of([[1], [0]], [[1], [0]], [1, -1]), turn)
    assert 0 < 2 * batch.genuine.sum() == len(batch)
    assert np.array_equal(batch.views[0][:, 0] > 0, batch.genuine)


def test_given_labels_teach_which_distances_matter_now():
    model = CoTransfer.fit(draw(0, 1000, telling=slice(8)), draw(1, 40, telling=slice(8)))
    moved = {"telling": slice(8, 16), "one_in": 2}
    test = draw(2, 4000, **moved)
    assert error(model, test) > 0.4
    for seed in range(100, 250):
        model.learn_labelled(draw(seed, 40, **moved), trust=True)
    assert error(model, test) < 0.06


@pytest.mark.parametrize("batch_size", [2, 400])
@pytest.mark.parametrize("guarded", [True, False])
def test_wrong_labels_are_rolled_back_whether_they_come_at_once_or_slowly(monkeypatch, batch_size, guarded):
    if not guarded:
        monkeypatch.setattr(rollback, "TOLERATED_HARM", np.inf)
    model = CoTransfer.fit(draw(0, 1000), draw(1, 200))
    for seed in range(2000 // batch_size):
        batch = draw(100 + seed, batch_size, one_in=2)
        model.learn_labelled(Pairs(batch.views, ~batch.genuine), trust=False)
    assert (error(model, draw(2, 4000)) < 0.02) == guarded
    assert (model.learners[0].undone > 0) == guarded


def test_one_correction_lowers_that_pairs_score():
    model = CoTransfer.fit(draw(0, 1000), draw(1, 200))
    lookalike = Pairs.of(np.full((1, 16), 0.2), np.full((1, 16), 0.2), [False])
    before = model.view_scores(*lookalike.views)
    model.learn_labelled(lookalike, trust=True)
    assert model.decision_function(*lookalike.views) < before.mean()


def test_a_stored_model_goes_on_exactly_as_the_original(model, tmp_path):
    model.learn_unlabelled(*draw(2, 100).views)
    np.savez(tmp_path / "state.npz", allow_pickle=False, **model.to_arrays())
    restored = CoTransfer.from_arrays(np.load(tmp_path / "state.npz"))
    for each in (model, restored):
        each.learn_unlabelled(*draw(3, 100).views)
        each.learn_labelled(draw(4, 1), trust=True)
    np.testing.assert_equal(restored.to_arrays(), model.to_arrays())


def test_learning_leaves_the_arrays_that_it_started_from_alone(model):
    start = model.to_arrays()
    CoTransfer.from_arrays(start).learn_labelled(draw(2, 100), trust=True)
    np.testing.assert_equal(start, model.to_arrays())


def test_state_stops_growing(model):
    sizes = []
    for seed in range(3):
        model.learn_labelled(draw(seed, 4000), trust=True)
        sizes.append(sum(array.nbytes for array in model.to_arrays().values()))
    assert sizes[0] == sizes[-1] < 400_000


@pytest.mark.parametrize("view", [np.full((3, 16), np.nan), np.zeros((2, 16)), np.zeros(3), np.zeros((3, 5))])
def test_bad_views_are_refused_and_change_nothing(model, view):
    before = model.to_arrays()
    with pytest.raises(ValueError):
        model.learn_unlabelled(np.zeros((3, 16)), view)
    for trust in (True, False):
        with pytest.raises(ValueError):
            model.learn_labelled(Pairs.of(np.zeros((3, 16)), view, [1, 0, 0]), trust=trust)
    np.testing.assert_equal(model.to_arrays(), before)


def test_an_empty_gallery_gives_no_scores_and_no_labels(model):
    nothing = np.zeros((0, 16))
    assert model.decision_function(nothing, nothing).shape == (0,)
    assert model.learn_unlabelled(nothing, nothing).shape == (2, 0)


def test_a_stored_model_learns_without_the_heavy_libraries(model, tmp_path):
    np.savez(tmp_path / "state.npz", **model.to_arrays())
    script = """
import sys, numpy, cotransfer
model = cotransfer.CoTransfer.from_arrays(numpy.load(sys.argv[1]))
model.learn_labelled(model.trusted, trust=False)
print(*sorted({"river.optim", "sklearn", "scipy.stats", "pandas"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "state.npz"]).split() == [b"river.optim"]
