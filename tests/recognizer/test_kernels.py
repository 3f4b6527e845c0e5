import numpy as np
import pytest

from recognizer.core.linalg import unit, whitener
from recognizer.kernels import KERNELS, KernelMap, Landmarks, kernels_for

ROWS = unit(np.random.default_rng(0).random((12, 16)) * (np.random.default_rng(1).random((12, 16)) > 0.2))


def chi_square(x, y):
    return 1 - sum((a - b) ** 2 / ((a + b) / 2) for a, b in zip(x / 4, y / 4, strict=True) if a + b)


TABLE_III = {
    "linear": lambda x, y: x @ y,
    "polynomial": lambda x, y: (x @ y + 1) ** 2,
    "gaussian": lambda x, y: np.exp(-np.sum((x - y) ** 2) / 2),
    "rbf": lambda x, y: np.exp(-np.linalg.norm(x - y) / 2),
    "chi_square": chi_square,
    "rbf_chi_square": lambda x, y: chi_square(x, y) + np.exp(-np.linalg.norm(x - y) / 2),
}


@pytest.mark.parametrize("name", TABLE_III)
def test_kernels_follow_the_papers_formulae(name):
    expected = [[TABLE_III[name](x, y) for y in ROWS] for x in ROWS[:5]]
    assert np.allclose(KERNELS[name](ROWS[:5], ROWS), expected, atol=1e-6)


@pytest.mark.parametrize("name", KERNELS)
def test_coordinates_reproduce_the_centred_and_normalised_kernel(name):
    gram = KERNELS[name](ROWS, ROWS)
    coordinates = KernelMap().fit(gram, gram).transform(gram)
    centred = gram - gram.mean(0) - gram.mean(1)[:, None] + gram.mean()
    lengths = np.sqrt(np.diag(centred))
    assert np.allclose(coordinates @ coordinates.T, centred / np.outer(lengths, lengths), atol=1e-4)


def test_chi_square_is_not_offered_signed_features():
    assert len(kernels_for(ROWS)) == 6
    assert kernels_for(ROWS - 0.1) == ["linear", "polynomial", "gaussian", "rbf"]


def test_no_landmark_resembles_a_training_row():
    rows = unit(np.random.default_rng(0).normal(size=(400, 100))).astype(np.float32)
    assert (unit(Landmarks(50).fit(rows).points()) @ rows.T).max() < 0.6


@pytest.mark.parametrize("size", [1, 31, 77, 192])
def test_a_fully_trusted_whitener_makes_a_sphere_of_the_scatter(size):
    rows = np.random.default_rng(0).normal(size=(3 * size, size)) * np.linspace(1, 3, size)
    scatter = rows.T @ rows
    white = rows @ whitener(scatter, trust=1)
    assert np.allclose(white.T @ white * size / np.trace(scatter), np.eye(size), atol=1e-4)
