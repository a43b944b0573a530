"""Likelihoods and predictions against scikit-learn; held-out objectives against brute-force refits."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as theirs

from hpsearch import GPObjective, GPRegressor, kernels, objectives
from hpsearch.gp.linalg.factor import triangular_inverse
from hpsearch.gp.linalg.gram import symmetric

SCALES = [0.6, 1.7]
PAIRS = {
    "rbf": (kernels.RBF(SCALES), theirs.RBF(SCALES)),
    "matern12": (kernels.Matern12(SCALES), theirs.Matern(SCALES, nu=0.5)),
    "matern32": (kernels.Matern32(SCALES), theirs.Matern(SCALES, nu=1.5)),
    "matern52": (kernels.Matern52(SCALES), theirs.Matern(SCALES, nu=2.5)),
    "isotropic": (kernels.RationalQuadratic(0.9, 2.0), theirs.RationalQuadratic(0.9, 2.0)),
}
NOISE_MODES = {
    "learned": {},
    "fixed": {"noise": 0.05},
    "fixed signal": {"signal_variance": 2.0},
    "both fixed": {"noise": 0.05, "signal_variance": 2.0},
    "per row": {"noise_variance": np.linspace(0.01, 0.1, 17)},
}
MEANS = ["zero", "constant", "linear"]


def table(n=17, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 4, size=(n, 2))
    return X, 3 + np.sin(2 * X[:, 0]) * X[:, 1] + 0.2 * rng.normal(size=n)


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("mode", [*NOISE_MODES, "repeated rows"])
def test_likelihood_and_predictions_match_scikit_learn(name, mode):
    X, y = table()
    options = dict(NOISE_MODES.get(mode, {"noise": 0.05, "noise_variance": np.linspace(0, 0.1, 17)}))
    known = options.pop("noise_variance", None)
    if mode == "repeated rows":
        X[10:] = X[[0, 0, 1, 2, 3, 3, 3]]
    model = GPRegressor(
        PAIRS[name][0], objective="lml", sampler=None, mean="zero", normalize=False, **options
    )
    model.fit(X, y, noise_variance=known)
    alpha = model.noise_variance_ + (0 if known is None else known)
    reference = GaussianProcessRegressor(model.signal_variance_ * PAIRS[name][1], alpha=alpha, optimizer=None)
    expected = reference.fit(X, y).log_marginal_likelihood_value_
    assert model.log_marginal_likelihood_ == pytest.approx(expected, rel=1e-10)
    assert model.objective_value_ == pytest.approx(-expected, rel=1e-10)
    new = table(9, seed=1)[0]
    for option in ("return_std", "return_cov"):
        ours = model.predict(new, latent=True, **{option: True})
        for found, wanted in zip(ours, reference.predict(new, **{option: True}), strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-8, atol=1e-10)


def kriging(K, F, y, given, asked):
    """The residual and covariance of rows `asked`, refitting the mean on the rows `given`."""
    k = F.shape[1]
    system = np.block([[K[np.ix_(given, given)], F[given]], [F[given].T, np.zeros((k, k))]])
    right = np.vstack([K[np.ix_(given, asked)], F[asked].T])
    weights = np.linalg.solve(system, right)
    return y[asked] - weights[: len(given)].T @ y[given], K[np.ix_(asked, asked)] - right.T @ weights


def dense(objective):
    """The value at the start, K with the scale that goes with it, F and y."""
    evaluation, X = objective.evaluate(objective.start), objective.observations.X
    C = symmetric(objective.model.unit_covariance(evaluation.values, objective.observations).matrix)
    F = np.column_stack([np.ones(len(X)), X])[:, : objective.targets.shape[1] - 1]
    return evaluation.value, evaluation.data.score.scale * C, F, objective.targets[:, -1]


@pytest.mark.parametrize("kernel", kernels.BY_NAME)
@pytest.mark.parametrize("mean", MEANS)
def test_held_out_objectives_match_refits(kernel, mean):
    everything = np.arange(17)
    for options in NOISE_MODES.values():
        for name in ("loo", "loo_density", "kfold"):
            value, K, F, y = dense(GPObjective(*table(), name, kernel, mean=mean, **options))
            blocks = objectives.make("kfold" if name == "kfold" else "loo_density").blocks(17)
            found = [kriging(K, F, y, np.delete(everything, b), b) for batch in blocks for b in batch]
            assert sum(len(residual) for residual, _ in found) == 17
            if name == "loo":
                assert np.exp(value) == pytest.approx(np.mean([e**2 for e, _ in found]))
                assert np.mean([e**2 / V for e, V in found]) == pytest.approx(1)
            else:
                assert value == pytest.approx(-sum(multivariate_normal(cov=V).logpdf(e) for e, V in found))


def conditional_loss(K, residual, subsets):
    nothing, total = np.zeros((len(K), 0)), 0.0
    for given in subsets:
        e, V = kriging(K, nothing, residual, given, np.delete(np.arange(len(K)), given))
        total += (e @ np.linalg.solve(V, e) + np.linalg.slogdet(2 * np.pi * V)[1]) / 2
    return total / len(subsets)


@pytest.mark.parametrize("kernel", kernels.BY_NAME)
@pytest.mark.parametrize("mean", MEANS)
def test_clml_matches_conditioning_on_each_subset(kernel, mean):
    clml = objectives.CLML(fraction=0.3, n_subsets=2)
    for options in NOISE_MODES.values():
        value, K, F, y = dense(GPObjective(*table(), clml, kernel, mean=mean, **options))

        def loss(beta, K=K, F=F, y=y):
            return conditional_loss(K, y - F @ beta, clml.subsets(17))

        zero = np.zeros(F.shape[1])
        assert value == pytest.approx(minimize(loss, zero).fun if F.size else loss(zero), abs=1e-5)


@pytest.mark.parametrize("name", ["lml", "clml", "loo_density", "kfold"])
def test_the_profiled_signal_variance_is_that_objectives_best(name):
    profiled = GPObjective(*table(), name)
    evaluation = profiled.evaluate(profiled.start)
    values = [
        GPObjective(*table(), name, signal_variance=factor * evaluation.data.score.scale).value(
            profiled.start
        )
        for factor in (0.99, 1.0, 1.01)
    ]
    assert values[0] > values[1] == pytest.approx(evaluation.value)
    assert values[2] > values[1]


def test_clml_is_lml_when_no_row_is_conditioned_on():
    clml, lml = (GPObjective(*table(4), name) for name in ("clml", "lml"))
    assert clml.value(clml.start) == lml.value(lml.start)


@pytest.mark.parametrize("mean", MEANS)
def test_predictions_allow_for_the_learned_mean(mean):
    X, y = table(22)
    model = GPRegressor(PAIRS["matern32"][0], sampler=None, mean=mean, normalize=False).fit(X[:17], y[:17])
    K = model.signal_variance_ * PAIRS["matern32"][1](X) + model.noise_variance_ * np.eye(22)
    F = np.column_stack([np.ones(22), X])[:, : {"zero": 0, "constant": 1, "linear": 3}[mean]]
    residual, V = kriging(K, F, y, np.arange(17), np.arange(17, 22))
    predicted, joint = model.predict(X[17:], return_cov=True)
    np.testing.assert_allclose(y[17:] - predicted, residual)
    np.testing.assert_allclose(joint, V)
    residual, V = kriging(K, F, y, np.arange(1, 17), [0])
    assert model.loo().loc[0, ["mean", "std"]].tolist() == pytest.approx([y[0] - residual[0], V[0, 0] ** 0.5])


@pytest.mark.parametrize("n", [1, 56, 57, 203])
def test_triangular_inverse(n):
    L = np.random.default_rng(0).normal(size=(n, n)) + n * np.eye(n)
    np.testing.assert_allclose(np.tril(triangular_inverse(L)), np.linalg.inv(np.tril(L)), atol=1e-14)
