import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import make_friedman1
from sklearn.gaussian_process.kernels import RBF, Matern

from hpsearch import InputError, problems

PUBLISHED_MINIMISERS = [
    (problems.branin(), [np.pi, 2.275], 0.397887),
    (problems.hartmann6(), [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573], -3.32237),
    (problems.holder_table(), [8.05502, 9.66459], -19.2085),
    (problems.cross_in_tray(), [1.3491, -1.3491], -2.06261),
    (problems.ackley(), [0] * 4, 0),
    (problems.griewank(3), [0] * 3, 0),
    (problems.styblinski_tang(2), [-2.903534] * 2, -78.33233),
    (problems.michalewicz(2), [2.202906, 1.570796], -1.8013),
    (problems.friedman(), [0, 0, 0.5, 0, 0], 0),
]


@pytest.mark.parametrize(("problem", "point", "value"), PUBLISHED_MINIMISERS)
def test_minimum_is_the_published_one_and_nothing_lies_below(problem, point, value):
    assert problem(point) == pytest.approx(value, abs=1e-5)
    polished = minimize(problem, point, bounds=problem.bounds, method="Nelder-Mead", tol=1e-12)
    assert problem.minimum == pytest.approx(polished.fun, abs=1e-9)
    assert problem.sample(5000)[1].min() > problem.minimum


@pytest.mark.parametrize("d", [5, 10])
def test_michalewicz_minimum_matches_a_scan_of_each_input(d):
    problem = problems.michalewicz(d)
    grid = np.linspace(0, np.pi, 20_001)
    scanned = sum(problem(np.outer(grid, axis)).min() for axis in np.eye(d))
    assert problem.minimum == pytest.approx(scanned, abs=1e-3)


@pytest.mark.parametrize(
    "problem",
    [
        problems.griewank(4),
        problems.styblinski_tang(4),
        problems.michalewicz(4),
        problems.sines([1, 2, 3, 4]),
    ],
)
def test_gradient_matches_finite_differences(problem):
    X, _ = problem.sample(30)
    slopes = [(problem(X + step) - problem(X - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    np.testing.assert_allclose(problem.gradient(X), np.transpose(slopes), atol=1e-6)


def test_friedman_matches_scikit_learn():
    X, y = make_friedman1(20, n_features=8, random_state=0)
    np.testing.assert_allclose(problems.friedman(8)(X), y)


@pytest.mark.parametrize(
    ("make", "value"),
    [
        (problems.borehole, 70.8729),
        (problems.piston, 0.464397),
        (problems.otl_circuit, 5.31062),
        (problems.wing_weight, 267.625),
    ],
)
def test_simulators_at_the_middle_of_their_ranges(make, value):
    assert make()(make().bounds.mean(axis=1)) == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "kernel"),
    [("rbf", RBF([0.3, 1])), ("matern12", Matern([0.3, 1], nu=0.5)), ("matern52", Matern([0.3, 1], nu=2.5))],
)
def test_draws_have_the_kernel_as_their_covariance(name, kernel):
    X = np.array([[0.0, 0.0], [0.3, 0.0], [0.0, 0.5], [0.6, 1.0]])
    draws = [problems.gp_draw([0.3, 1], name, seed, n_features=16)(X) for seed in range(1500)]
    np.testing.assert_allclose(np.cov(np.transpose(draws)), kernel(X), atol=0.1)


def test_inputs_interact_within_planted_blocks_and_not_across():
    problem = problems.planted_partition((3, 2))
    point, steps = np.full(5, 0.2), 0.5 * np.eye(5)
    mixed = [[problem(point + a + b) - problem(point + a) - problem(point + b) for a in steps] for b in steps]
    interacts = np.abs(np.array(mixed) + problem(point)) > 1e-9
    assert problem.partition == [[0, 1, 2], [3, 4]]
    assert [np.flatnonzero(row).tolist() for row in interacts] == [[0, 1, 2]] * 3 + [[3, 4]] * 2


def test_sorted_sample_follows_the_thesis_protocol():
    random = np.random.RandomState(24)
    x = np.sort(random.uniform(0, 2 * np.pi, 10))
    X, y = problems.sines(0.5).sample(10, noise=0.1, seed=24, design="sorted")
    np.testing.assert_allclose(X[:, 0], x)
    np.testing.assert_allclose(y, np.sin(x / 0.5) + 0.1 * random.normal(size=10))


def test_latin_sample_has_one_row_in_each_stratum():
    X, _ = problems.friedman().sample(8, design="latin")
    assert (np.arange(8) == np.sort((X * 8).astype(int), axis=0).T).all()


def test_example_is_a_named_table():
    X, y = problems.example()
    assert list(X) == ["temperature", "time", "catalyst", "pressure", "stirring"]
    assert (len(X), y.name) == (120, "yield")
    assert y.between(0, 100).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: problems.branin()([1, 2, 3]),
        lambda: problems.branin().gradient([1, 2]),
        lambda: problems.branin().sample(5, design="sobel"),
        lambda: problems.branin().sample(0),
        lambda: problems.gp_draw([1, -1]),
        lambda: problems.gp_draw([1], kernel="cubic"),
        lambda: problems.friedman(3),
        lambda: problems.ackley(0),
        lambda: problems.planted_partition([2, 0]),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(InputError):
        call()
