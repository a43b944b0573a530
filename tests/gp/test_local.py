"""The local GP's mathematics, against exact GPs on the same rows and finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from hpsearch.errors import InputError
from hpsearch.gp import kernels, objectives
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inference.local import posterior as local_posterior
from hpsearch.gp.inference.local.loss import LocalLoss
from hpsearch.gp.inference.local.neighbours import SLACK, Neighbours
from hpsearch.gp.inference.local.posterior import LocalPosterior
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.linalg.gram import covariance
from hpsearch.gp.model import Model
from hpsearch.gp.observations import observe

BLOCKS = [np.arange(0, 40), np.arange(30, 70), np.arange(100, 140)]
NEW = np.array([[0.2, 0.3, 0], [0.22, 0.31, 0], [0.9, 0.1, 2], [1.5, 0.5, -1]])


def model_and_rows(known=True, levels=3, **options):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(size=(200, 2)), rng.integers(levels, size=200)])
    y = np.sin(5 * X[:, 0]) + X[:, 1] * (X[:, 2] == 1) + 0.2 * rng.standard_normal(200)
    rows, _ = observe(X, y, rng.uniform(0.01, 0.1, 200) if known else None)
    inputs = Inputs.of(rows.X, rows.y, categorical=np.array([False, False, True]))
    return Model.of(kernels.RBF(), inputs, rows, **options), rows


@pytest.mark.parametrize("name", objectives.BY_NAME)
@pytest.mark.parametrize("known", [False, True])
def test_the_gradient_matches_finite_differences(name, known):
    model, rows = model_and_rows(known)
    loss = LocalLoss(model, objectives.make(name), rows, BLOCKS)
    theta = loss.start - 0.3
    central = (approx_fprime(theta, loss.value, 1e-5) + approx_fprime(theta, loss.value, -1e-5)) / 2
    np.testing.assert_allclose(loss.value_and_grad(theta)[1], central, rtol=1e-5, atol=1e-6)


def test_likelihoods_add_up_errors_are_averaged_and_the_prior_counts_once():
    model, rows = model_and_rows()
    theta = ExactLoss(model, objectives.LML(), rows).start - 1

    def local(name):
        return LocalLoss(model, objectives.make(name), rows, BLOCKS).value(theta)

    def each(name):
        return np.array([ExactLoss(model, objectives.make(name), rows.take(b)).value(theta) for b in BLOCKS])

    assert local("lml") == pytest.approx(each("lml").sum())
    assert local("clml") == pytest.approx(each("clml").sum())
    assert local("loo") == pytest.approx(each("loo").mean())
    assert local("map") - local("lml") == pytest.approx(each("map")[0] - each("lml")[0])


@pytest.mark.parametrize("most_axes", [14, 0], ids=["tree", "scan"])
def test_neighbours_are_the_rows_that_the_kernel_finds_most_alike(most_axes, monkeypatch):
    monkeypatch.setattr("hpsearch.gp.inference.local.neighbours.MAX_AXES_FOR_TREE", most_axes)
    model, rows = model_and_rows()
    values = np.array([0.1, 3.0, 0.8])
    neighbours = Neighbours(model, np.append(values, [0.1, 1.0]), rows.X)
    distances = np.sqrt(np.abs(-2 * np.log(covariance(model.kernel, values, rows.X))))
    assert set(neighbours.around(7, 20)) == set(distances[7].argsort()[:20])
    found = np.take_along_axis(distances, neighbours.nearest(rows.X, 20), axis=1)
    assert (found <= (1 + SLACK) * np.sort(distances)[:, :20] + 1e-6).all()


def test_rows_of_one_category_among_many_find_each_other():
    model, rows = model_and_rows(levels=40)
    neighbours = Neighbours(model, np.array([100.0, 100.0, 0.3, 0.1, 1.0]), rows.X)
    own = np.flatnonzero(rows.X[:, 2] == rows.X[0, 2])
    assert set(neighbours.nearest(rows.X[:1], len(own))[0]) == set(own)


@pytest.mark.parametrize("mean", ["zero", "constant", "linear"])
def test_each_prediction_is_the_exact_gp_on_its_neighbours(mean):
    model, rows = model_and_rows(mean=mean)
    values = model.values_of({})
    local = LocalPosterior(model, values, rows, 25)
    found = np.transpose(local.moments(NEW))
    for x, near, moments in zip(NEW, local.neighbours.nearest(NEW, 25), found, strict=True):
        exact = Posterior(model, values, rows.take(near))
        np.testing.assert_allclose(moments, np.ravel(exact.moments(x[None])))


def test_with_every_row_as_a_neighbour_it_is_the_exact_gp(monkeypatch):
    monkeypatch.setattr(local_posterior, "ROWS_AT_ONCE", 70)
    model, rows = model_and_rows()
    values = model.values_of({})
    exact = Posterior(model, values, rows)
    np.testing.assert_allclose(
        LocalPosterior(model, values, rows, 200).covariance(NEW), exact.covariance(NEW)
    )
    np.testing.assert_allclose(
        LocalPosterior(model, values, rows, 199).left_out(), exact.left_out(), rtol=1e-6
    )


def test_the_joint_covariance_is_valid_and_never_more_certain_than_the_exact_one():
    model, rows = model_and_rows()
    values = model.values_of({})
    local, X = LocalPosterior(model, values, rows, 15), rows.X[::5] + np.array([0.01, 0.01, 0])
    joint = local.covariance(X)
    np.testing.assert_allclose(joint.diagonal(), local.moments(X)[1])
    assert np.linalg.eigvalsh(joint - Posterior(model, values, rows).covariance(X)).min() > -1e-10


def test_a_joint_covariance_on_too_many_rows_is_refused(monkeypatch):
    monkeypatch.setattr(local_posterior, "MAX_JOINT_ROWS", 100)
    model, rows = model_and_rows()
    with pytest.raises(InputError, match="Ask for 4 points at a time"):
        LocalPosterior(model, model.values_of({}), rows, 25).covariance(rows.X)
