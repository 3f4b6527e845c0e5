import cvxpy
import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from recognizer.mfkl import MFKL, select, solve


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
    weights = select(blocks, y).weights
    assert set(weights) == {("rings", "polynomial"), ("shift", "linear")}
    assert sum(weights.values()) == pytest.approx(1)


def test_of_two_kernels_that_are_as_good_the_cheaper_is_kept():
    y, blocks = rings(0)
    shift = blocks["shift", "linear"]
    twins = {("shift", "linear"): shift, ("shift", "rbf"): shift + 0.001 * y[:, None]}
    assert list(select(twins, y).weights) == [("shift", "linear")]


def test_column_groups_of_a_plain_array_are_weighed_and_new_rows_classified():
    def plain(seed):
        y, blocks = rings(seed)
        return np.hstack([blocks[name, "linear"] for name in ("rings", "shift", "noise")]), np.where(y, "out", "in")

    mfkl = MFKL(groups=[[0, 1], [2], slice(3, 7)], C=0.1).fit(*plain(0))
    [weights] = mfkl.weights_
    assert sum(weight for (group, _), weight in weights.items() if group == 2) < 0.1
    assert (0, "linear") not in weights
    assert mfkl.score(*plain(1)) > 0.83


def test_ten_classes_of_digits():
    assert cross_val_score(MFKL(), *load_digits(return_X_y=True), cv=2).mean() >= 0.9


def test_an_unknown_kernel_is_refused():
    with pytest.raises(ValueError, match="no kernel 'banana'"):
        MFKL(kernels=["banana"]).fit(np.eye(2), [0, 1])


def test_it_keeps_scikit_learns_contract():
    results = check_estimator(MFKL(), on_skip=None)
    # Those that are skipped need pandas or an array API setting, which farface does not use.
    assert sum(result["status"] == "passed" for result in results) > 45
