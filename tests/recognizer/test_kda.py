import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from recognizer.core.linalg import principal_axes
from recognizer.kda import EDA, KDA
from recognizer.kernels import squared_distances

seeds = st.integers(0, 10_000)


def domain(random, count, size=5):
    return random.normal(size=(count, size)) @ random.normal(size=(size, size)) + random.normal(size=size)


@given(seeds)
def test_lemma_1_the_moved_source_has_the_principal_components_and_mean_of_the_target(seed):
    random = np.random.default_rng(seed)
    source, target = domain(random, 60), domain(random, 40)
    moved = EDA(3, "literal").fit(source, target).transform(source)
    ours, theirs = (principal_axes(rows - rows.mean(0), 3) for rows in (moved, target))
    assert np.allclose(np.abs(ours.T @ theirs), np.eye(3), atol=1e-6)
    assert np.allclose(moved.mean(0), target.mean(0))


@given(seeds, st.integers(1, 4))
def test_the_kernel_form_equals_the_linear_form_under_a_linear_kernel(seed, components):
    random = np.random.default_rng(seed)
    source, target, probes = domain(random, 30), domain(random, 20), domain(random, 7)
    moved = EDA(components).fit(source, target).transform(source)
    assert np.allclose(
        KDA("linear", components).fit(source, target).transform(probes), squared_distances(probes, moved)
    )


def test_equations_12_to_15_match_the_explicit_features_of_the_polynomial_kernel():
    def explicit(rows):
        padded = np.c_[rows, np.ones(len(rows))]
        return (padded[:, :, None] * padded[:, None]).reshape(len(rows), -1)

    random = np.random.default_rng(0)
    source, target, probes = domain(random, 30, 3), domain(random, 25, 3), domain(random, 6, 3)
    moved = EDA(4).fit(explicit(source), explicit(target)).transform(explicit(source))
    kda = KDA("polynomial", 4).fit(source, target)
    both = np.vstack([moved, explicit(probes)])
    assert np.allclose(kda.source_gram_, moved @ moved.T)
    assert np.allclose(kda.cross_gram(target), moved @ explicit(target).T)
    assert np.allclose(kda.gram(probes), both @ both.T)
    assert np.allclose(kda.transform(probes), squared_distances(explicit(probes), moved))


@pytest.mark.parametrize(("pairing", "low", "high"), [("procrustes", 0.95, 1), ("literal", 0, 0.3)])
def test_procrustes_pairing_keeps_the_identities_that_the_literal_form_scrambles(pairing, low, high):
    random = np.random.default_rng(0)
    gallery = random.normal(size=(40, 12))
    probes = np.repeat(gallery, 5, 0) * random.uniform(0.8, 1.2, 12) + random.normal(0, 0.2, (200, 12)) + 3
    nearest = KDA("linear", 10, pairing).fit(gallery, probes).transform(probes).argmin(1)
    assert low <= np.mean(nearest == np.arange(200) // 5) <= high


def test_a_source_of_one_row_moves_to_the_mean_of_the_target():
    target = domain(np.random.default_rng(0), 9)
    assert np.allclose(EDA().fit(np.ones((1, 5)), target).transform(np.ones((1, 5))), target.mean(0))


@pytest.mark.parametrize("estimator", [EDA(), KDA()])
def test_they_keep_scikit_learns_contract(estimator):
    assert sum(result["status"] == "passed" for result in check_estimator(estimator, on_skip=None)) > 40


def test_in_a_pipeline_they_carry_a_classifier_into_the_target_domain():
    random = np.random.default_rng(0)
    gallery, people = random.normal(size=(40, 12)), np.arange(200) // 5
    probes = gallery[people] + random.normal(0, 0.2, (200, 12)) + 3
    nearest, precomputed = KNeighborsClassifier(1), KNeighborsClassifier(1, metric="precomputed")
    assert nearest.fit(gallery, np.arange(40)).score(probes, people) < 0.6
    for steps in ((EDA(target=probes), nearest), (KDA("linear", target=probes), precomputed)):
        assert make_pipeline(*steps).fit(gallery, np.arange(40)).score(probes, people) > 0.95


def test_an_unknown_kernel_is_refused():
    with pytest.raises(ValueError, match="no kernel 'banana'"):
        KDA("banana").fit(np.eye(2))
