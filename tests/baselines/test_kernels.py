import mpmath
import numpy as np
import pytest
from sklearn import kernel_ridge

from tinygrad_edu import datasets
from tinygrad_edu.baselines import KernelPerceptron, KernelRidge


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf"])
@pytest.mark.parametrize(("n", "outputs", "alpha"), [(1, 1, 1), (96, 2, 1), (500, 1, 0.01)])
def test_ridge_agrees_with_scikit_learn(kernel, n, outputs, alpha):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(n, 4)), rng.normal(size=(200, 4))
    y = np.sin(X[:, 0]) if outputs == 1 else np.sin(X[:, :outputs])
    settings = {"kernel": kernel, "gamma": 0.3, "alpha": alpha}
    ours, theirs = KernelRidge(**settings).fit(X, y), kernel_ridge.KernelRidge(**settings).fit(X, y)
    assert np.abs(ours.predict(new) - theirs.predict(new)).max() < 1e-8
    assert n == 1 or ours.score(X, y) == pytest.approx(theirs.score(X, y))


def test_rbf_does_not_care_where_the_origin_is():
    X, y = datasets.curve()
    near, far = (KernelRidge().fit(X + shift, y).predict(X + shift) for shift in (0, 1e8))
    assert far == pytest.approx(near, abs=1e-6)


def test_rbf_on_unscaled_data():
    X, y = datasets.moons(50)
    assert KernelRidge(alpha=1).fit(1e9 * X, y).dual_coef_ == pytest.approx(y / 2)
    with pytest.raises(ValueError, match="scale X"):
        KernelRidge().fit(1e200 * X, y)


def test_no_penalty_with_duplicate_rows():
    assert KernelRidge(alpha=0).fit([0, 0, 1], [1, 3, 5]).predict([0, 1]) == pytest.approx([2, 5])


@pytest.mark.parametrize(
    ("kernel", "separates"), [("linear", False), ("polynomial", True), ("rbf", True)]
)
def test_the_perceptron_separates_circles_only_with_a_curved_kernel(kernel, separates):
    X, y = datasets.circles()
    labels = np.where(y > 0, "in", "out")
    model = KernelPerceptron(kernel).fit(X, labels)
    assert (model.score(X, labels) == 1) == (model.mistakes_[-1] == 0) == separates


def test_a_huge_matrix_is_refused_and_the_old_fit_is_kept():
    model = KernelRidge(alpha=1).fit([0], [2])
    with pytest.raises(ValueError, match="limit is 15,000"):
        model.fit(np.zeros(10**6), np.zeros(10**6))
    assert model.predict([0]) == pytest.approx([1])


def prices_and_counts(n):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(1e6, 2e7, n), rng.integers(1, 6, n)])
    return X, X[:, 0] / 1e7 + X[:, 1]


def test_a_linear_kernel_sees_a_count_beside_a_price():
    X, y = prices_and_counts(2000)
    assert KernelRidge("linear").fit(X, y).score(X, y) > 0.99999


@pytest.mark.parametrize(
    ("kernel", "k"),
    [
        ("linear", lambda x, z: (x.T * z)[0]),
        ("polynomial", lambda x, z: (0.5 * (x.T * z)[0] + 2) ** 3),
        ("rbf", lambda x, z: mpmath.exp(-0.5 * mpmath.norm(x - z) ** 2)),
    ],
)
def test_columns_of_unlike_sizes_against_exact_arithmetic(kernel, k):
    X, y = prices_and_counts(14)
    X[7:, 0] = X[:7, 0]  # equal prices, so that counts matter to rbf too
    model = KernelRidge(kernel, gamma=0.5, coef0=2).fit(X, y)
    with mpmath.workdps(120):
        rows = [mpmath.matrix(x) for x in X.tolist()]
        K = mpmath.matrix([[k(x, z) for z in rows] for x in rows])
        a = mpmath.lu_solve(K + mpmath.eye(14), y.tolist())
        assert model.predict(X) == pytest.approx([*map(float, K * a)], rel=1e-8)
        assert model.dual_coef_ == pytest.approx([*map(float, a)], abs=1e-8)


def test_what_rounding_would_drown_is_refused():
    X, y = prices_and_counts(50)
    with pytest.raises(ValueError, match="scale the columns"):
        KernelRidge("polynomial").fit(np.tile(X, 20), y)
