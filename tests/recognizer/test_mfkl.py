import cvxpy
import numpy as np
import pytest

from recognizer.mfkl import MFKL, solve


@pytest.mark.parametrize("seed", range(3))
def test_the_objective_is_that_of_equation_21_under_an_independent_solver(seed):
    random = np.random.default_rng(seed)
    y = np.repeat([-1.0, 1.0], 20)
    blocks = [random.normal(size=(40, 3)) + strength * y[:, None] for strength in (0.5, 0.4, 0.1, 0)]
    alpha = cvxpy.Variable(40)
    worst = cvxpy.maximum(*(cvxpy.sum_squares(block.T @ cvxpy.multiply(y, alpha)) / 2 for block in blocks))
    problem = cvxpy.Problem(cvxpy.Minimize(worst - cvxpy.sum(alpha)), [alpha >= 0, alpha <= 0.5, y @ alpha == 0])
    assert solve(blocks, y, C=0.5, tolerance=1e-5).objective == pytest.approx(-problem.solve(), rel=1e-3)


def rings(seed):
    """Two classes that the radius and a shift both tell apart in part, and a loud feature that says nothing."""
    random = np.random.default_rng(seed)
    y = np.arange(600) % 2 == 0
    points = random.normal(size=(600, 2)) * np.where(y, 2.5, 1)[:, None]
    return y, {
        ("rings", "linear"): points,
        ("rings", "polynomial"): points**2,
        ("shift", "linear"): random.normal(size=(600, 1)) + 1.5 * y[:, None],
        ("noise", "linear"): 100 * random.normal(size=(600, 4)),
    }


def test_each_feature_gets_its_own_kernel_and_noise_gets_no_weight():
    y, blocks = rings(0)
    mfkl = MFKL().fit(blocks, y)
    assert set(mfkl.weights_) == {("rings", "polynomial"), ("shift", "linear")}
    assert sum(mfkl.weights_.values()) == pytest.approx(1)


def test_it_classifies_new_rows_from_the_kept_blocks_alone():
    mfkl = MFKL().fit(*reversed(rings(0)))
    y, blocks = rings(1)
    assert np.mean(mfkl.predict({key: blocks[key] for key in mfkl.weights_}) == y) > 0.83
