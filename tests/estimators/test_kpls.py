import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

import hpsearch
from hpsearch import InputError, KPLSRegressor, problems
from hpsearch.gp.inference.exact.posterior import Posterior


def test_length_scales_are_mixed_from_scikit_learns_pls_rotations():
    X, y = problems.friedman(8).sample(80)
    X[:, 5] += X[:, 0]
    model = KPLSRegressor(3).fit(X, y)
    theta = np.array([model.params_[f"length_scale[component {k}]"] for k in (1, 2, 3)]) ** -2
    eta = PLSRegression(3).fit(X, y).x_rotations_ ** 2 @ theta
    np.testing.assert_allclose(model.length_scales_, X.std(axis=0) / np.sqrt(eta), rtol=1e-8)


def test_the_first_gradient_component_is_the_mean_of_local_pls_fits():
    problem = problems.styblinski_tang(4)
    X, y = problem.sample(30)
    steps = np.vstack([np.eye(4), -np.eye(4)])
    rises = problem.gradient(X) * np.ptp(X, axis=0) @ steps.T
    w = np.mean([np.abs(PLSRegression(1).fit(steps, rise).x_rotations_[:, 0]) for rise in rises], axis=0)
    model = KPLSRegressor(1).fit(X, y, gradients=problem.gradient(X))
    expected = model.params_["length_scale[component 1]"] * X.std(axis=0) / w
    np.testing.assert_allclose(model.length_scales_, expected, rtol=1e-8)


def test_gradients_find_an_input_that_has_no_linear_trend():
    X, X_new = np.random.default_rng(0).uniform(-1, 1, (2, 60, 20))
    gradients = np.zeros_like(X)
    gradients[:, 3] = -3 * np.sin(3 * X[:, 3])
    plain, enhanced = (
        KPLSRegressor(outliers="keep").fit(X, np.cos(3 * X[:, 3]), gradients=g) for g in (None, gradients)
    )
    assert enhanced.score(X_new, np.cos(3 * X_new[:, 3])) > 0.999
    assert plain.score(X_new, np.cos(3 * X_new[:, 3])) < 0.9
    assert "only 1 of the 2 components" in " ".join(enhanced.notes_)


def test_refining_raises_the_likelihood_and_frees_every_scale():
    X, y = problems.friedman(10).sample(80, noise=0.3)
    coarse, refined = (KPLSRegressor(refine=refine, objective="lml").fit(X, y) for refine in (False, True))
    assert refined.log_marginal_likelihood_ > coarse.log_marginal_likelihood_ + 5
    assert len(refined.params_) == 11


@pytest.fixture(scope="module")
def waves():
    problem = problems.sines([1.0, 1.5, 2.0])
    X, y = problem.sample(15)
    return problem, X, y, KPLSRegressor(n_extra=3).fit(X, y, gradients=problem.gradient(X))


def test_taylor_points_impose_the_gradients_and_lower_the_error(waves):
    problem, X, y, model = waves
    slopes = [(model.predict(X + h) - model.predict(X - h)) / 2e-3 for h in 1e-3 * np.eye(3)]
    np.testing.assert_allclose(np.transpose(slopes), problem.gradient(X), atol=0.02)
    X_new, y_new = problem.sample(300, seed=1)
    without = KPLSRegressor().fit(X, y, gradients=problem.gradient(X))
    assert 1 - model.score(X_new, y_new) < (1 - without.score(X_new, y_new)) / 3


def test_leave_one_out_drops_a_rows_taylor_points_with_it(waves, tmp_path):
    *_, model = waves
    model.save(tmp_path / "model.npz")
    gp = hpsearch.load(tmp_path / "model.npz").fits_[0].posterior
    rest = Posterior(gp.model, gp.values, gp.observations.take(np.flatnonzero(np.arange(60) % 15 != 4)))
    expected = np.ravel(rest.moments(gp.observations.X[4:5]))
    np.testing.assert_allclose(np.array(gp.left_out())[:, 4], expected, rtol=1e-3)


def test_deleting_a_row_takes_its_taylor_points(waves):
    assert len(waves[-1].update(delete=[0]).fits_[0].posterior.observations) == 14 * 4


def test_gradients_are_matched_by_column_name(waves):
    problem, X, y, model = waves
    table, gradients = (pd.DataFrame(values, columns=list("abc")) for values in (X, problem.gradient(X)))
    named = KPLSRegressor(n_extra=3).fit(table, y, gradients=gradients[list("cab")])
    np.testing.assert_allclose(named.length_scales_, model.length_scales_)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"objective": "loo"}, "'map' or 'lml'"), ({"noise": 0.1}, "exact"), ({"n_extra": 4}, "at most 3")],
)
def test_taylor_points_are_refused_where_they_would_mislead(waves, options, message):
    problem, X, y, _ = waves
    with pytest.raises(InputError, match=message):
        KPLSRegressor(**{"n_extra": 1} | options).fit(X, y, gradients=problem.gradient(X))


def test_gradients_are_not_mistaken_for_noise(waves):
    problem, X, y, _ = waves
    with pytest.raises(InputError, match="by name"):
        KPLSRegressor().fit(X, y, problem.gradient(X))
