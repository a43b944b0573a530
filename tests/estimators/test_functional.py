import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA

from hpsearch import FunctionalGPRegressor, GPRegressor, InputError, kernels, load, problems

BB3 = problems.bb3()
X, y = BB3.sample(30, noise=0.05)
X_NEW, Y_NEW = BB3.sample(6, seed=1)


@pytest.fixture(scope="module")
def model():
    return FunctionalGPRegressor(BB3.curves, distance={"f1": "by_index"}, dimension={"f1": 2}).fit(X, y)


@pytest.mark.parametrize(
    ("problem", "ignore", "loss", "variance", "scales"),
    [
        (BB3, None, 2.841058, 1.6404, [2, 2, 2.5804, 3.0370]),
        (BB3, ["f1", "f2"], 26.743784, None, [0.7555, 0.2091]),
        (BB3, ["x1", "x2"], 40.291940, None, [0.4093, 3.0370]),
        (problems.bb7(), None, 205.6406, None, None),
    ],
)
def test_reproduces_the_numbers_published_for_fungp(problem, ignore, loss, variance, scales):
    fitted = FunctionalGPRegressor.like_fungp(problem.curves, ignore=ignore).fit(*problem.published())
    assert fitted.objective_value_ == pytest.approx(loss, rel=1e-6)
    assert variance is None or fitted.signal_variance_ == pytest.approx(variance, abs=1e-4)
    assert scales is None or list(fitted.params_.values()) == pytest.approx(scales, abs=1e-4)


@pytest.mark.parametrize("mean", ["constant", "linear"])
def test_by_index_is_an_ordinary_gp_on_the_coefficients(mean):
    table = X.drop(columns=BB3.curves["f2"])
    pca = PCA(3).fit(X[BB3.curves["f1"]])

    def reduced(rows):
        return np.hstack([rows[["x1", "x2"]], pca.transform(rows[BB3.curves["f1"]])])

    options = {"mean": mean, "n_restarts": 0, "tol": 1e-8}
    ours = FunctionalGPRegressor({"f1": "f1_*"}, basis="pca", distance="by_index", **options).fit(table, y)
    plain = GPRegressor(**options).fit(reduced(X), y)
    assert np.array(ours.predict(X_NEW, return_std=True)) == pytest.approx(
        np.array(plain.predict(reduced(X_NEW), return_std=True)), rel=1e-3
    )


def test_scalars_and_categories_alone_give_the_ordinary_gp():
    table = X[["x1", "x2"]].assign(batch=np.where(y > y.median(), "high", "low"))
    ours, plain = FunctionalGPRegressor().fit(table, y), GPRegressor().fit(table, y)
    assert ours.params_ == pytest.approx(plain.params_)
    assert ours.length_scales_ == pytest.approx(plain.length_scales_)


def test_a_joint_distance_and_a_product_agree_for_the_gaussian_kernel_alone():
    def predictions(kernel, separable):
        options = {"kernel": kernel([1.0, 2.0, 3.0, 4.0]), "separable": separable, "sampler": None}
        return FunctionalGPRegressor(BB3.curves, **options).fit(X, y).predict(X_NEW)

    assert predictions(kernels.RBF, True) == pytest.approx(predictions(kernels.RBF, False))
    assert predictions(kernels.Matern32, True) != pytest.approx(
        predictions(kernels.Matern32, False), rel=1e-3
    )


@pytest.mark.parametrize(
    "options",
    [{"objective": name} for name in ("lml", "clml", "loo")]
    + [{"sampler": name, "n_trials": 30} for name in ("lbfgs", "tpe", "ants")],
)
def test_every_objective_and_sampler_tunes_it(options):
    start = FunctionalGPRegressor(BB3.curves, **options | {"sampler": None}).fit(X, y)
    tuned = clone(start).set_params(sampler=options.get("sampler", "gradient"), start_from=start).fit(X, y)
    assert tuned.objective_value_ < start.objective_value_
    assert tuned.score(X_NEW, Y_NEW) > 0.8


def test_columns_may_be_labels_positions_ranges_or_patterns(model):
    def predictions(f1, f2, table=lambda rows: rows):
        return clone(model).set_params(curves={"f1": f1, "f2": f2}).fit(table(X), y).predict(table(X_NEW))

    def wavelengths(rows):
        return rows.set_axis(["x1", "x2", *range(20, 52)], axis=1)

    expected = pytest.approx(model.predict(X_NEW))
    assert predictions("f1_1:f1_10", "f2_*") == expected
    assert predictions(range(2, 12), range(-22, 0), np.asarray) == expected
    assert predictions(np.arange(20, 30), range(30, 52), wavelengths) == expected
    assert model.curves_ == BB3.curves


def test_units_and_offsets_of_a_curve_do_not_matter(model):
    def converted(rows):
        return rows.assign(**{name: 1e-6 * rows[name] + 1e-3 for name in BB3.curves["f1"]})

    assert clone(model).fit(converted(X), y).predict(converted(X_NEW)) == pytest.approx(model.predict(X_NEW))


def test_a_derivative_is_blind_to_the_baseline():
    fitted = FunctionalGPRegressor(BB3.curves, derivative={"f2": 2}).fit(X, y)
    tilted = X_NEW.assign(**{name: X_NEW[name] + 3 + i for i, name in enumerate(BB3.curves["f2"])})
    assert fitted.predict(tilted) == pytest.approx(fitted.predict(X_NEW))


def test_ignored_and_constant_inputs_have_no_effect():
    flat = X.assign(**dict.fromkeys(BB3.curves["f2"], 0.1))
    fitted = FunctionalGPRegressor(BB3.curves, ignore="x1").fit(flat, y)
    assert list(fitted.params_) == ["length_scale[x2]", "length_scale[f1]", "noise_ratio"]
    assert np.isinf(fitted.length_scales_).tolist() == [True] + [False] * 11 + [True] * 22


def test_a_columns_length_scale_is_how_far_it_alone_must_move(model):
    gp, features, rows = model.fits_[0].gp, model.fits_[0].input_map.apply, X.to_numpy()[:1]
    moved = [rows + model.length_scales_[j] * np.eye(34)[j] for j in (0, 2, 7)]
    at = np.argmax(gp.cross(features(rows)))
    matern_at_one = (1 + 5**0.5 + 5 / 3) * np.exp(-(5**0.5))
    assert gp.cross(features(np.vstack(moved)))[:, at] == pytest.approx(matern_at_one)


def test_leave_one_out_matches_refits(model):
    refits = [model.update(delete=i).predict(X.iloc[[i]])[0] for i in range(len(X))]
    assert model.loo()["mean"].to_numpy() == pytest.approx(refits)
    assert model.loo_q2_ == pytest.approx(1 - np.sum((y - refits) ** 2) / np.sum((y - y.mean()) ** 2))


def test_simulations_have_the_predicted_covariance(model):
    _, covariance = model.predict(X_NEW, return_cov=True)
    assert np.cov(model.sample_y(X_NEW, 20000)) == pytest.approx(covariance, abs=0.05 * covariance.max())


@pytest.mark.parametrize("options", [{}, {"curves": {"f": range(2, 12)}, "basis": "pca", "separable": True}])
def test_a_saved_model_predicts_and_updates_alike(model, options, tmp_path):
    fitted = clone(model).set_params(distance="by_index", dimension=2, **options).fit(X, y)
    fitted.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    pd.testing.assert_frame_equal(loaded.predict_table(X_NEW), fitted.predict_table(X_NEW))
    assert loaded.update(delete=0).predict(X_NEW) == pytest.approx(fitted.update(delete=0).predict(X_NEW))
    assert loaded.curves_ == fitted.curves_


def test_rows_are_deleted_replaced_and_added(model):
    def assert_conditioned_on(updated, rows, targets):
        options = {"sampler": None, "start_from": model, "signal_variance": model.signal_variance_}
        expected = clone(model).set_params(**options).fit(rows, targets)
        assert updated.predict_table(X_NEW)[["y_mean", "y_std"]].to_numpy() == pytest.approx(
            np.transpose(expected.predict(X_NEW, return_std=True))
        )

    added = pd.concat([X, X_NEW], ignore_index=True), pd.concat([y, Y_NEW], ignore_index=True)
    assert_conditioned_on(model.update(delete=[0, 1]), X[2:], y[2:])
    assert_conditioned_on(model.update(X_NEW, Y_NEW, replace=range(6)), added[0][6:], added[1][6:])
    assert_conditioned_on(model.update(X_NEW, Y_NEW), *added)


def values_of(model):
    return model.params_ | {"signal_variance": model.signal_variance_}


@pytest.mark.parametrize(
    ("family", "members"),
    [
        ("signal_variance", ["signal_variance"]),
        ("scalar_length_scales", ["length_scale[x1]", "length_scale[x2]"]),
        ("curve_length_scales", ["length_scale[f1][1]", "length_scale[f1][2]", "length_scale[f2]"]),
        ("length_scale[f1]", ["length_scale[f1][1]", "length_scale[f1][2]"]),
    ],
)
def test_hyperparameters_are_substituted_and_reestimated(model, family, members):
    before = values_of(model)
    given = {name: before[name] / (2 + i) for i, name in enumerate(members)}
    substituted = model.update(params={family: list(given.values())})
    assert values_of(substituted) == pytest.approx(before | given)
    after = values_of(substituted.update(reestimate=family))
    assert [name for name in before if after[name] != pytest.approx(values_of(substituted)[name])] == members
    assert after == pytest.approx(before, rel=0.25)


def test_relevance_takes_a_curve_as_one_input():
    fitted = FunctionalGPRegressor(BB3.curves).fit(*BB3.sample(120))
    variances = {"x1": 1, "x2": 4, "f1": np.sum((0.4 * np.linspace(0, 1, 10)) ** 2), "f2": 1 / 22}
    shares = {name: variance / sum(variances.values()) for name, variance in variances.items()}
    assert fitted.relevance()["importance"].to_dict() == pytest.approx(shares, rel=0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"curves": ["f1_1"]}, "must map"),
        ({"curves": {"f": {"f1_1", "f1_2"}}}, "no order"),
        ({"curves": {"f": []}}, "no columns"),
        ({"curves": {"f": ["f1_1", "f1_99"]}}, "f1_99"),
        ({"curves": {"f": range(30, 40)}}, "Unknown column"),
        ({"curves": {"f": "f1_*", "g": "f1_3:f1_5"}}, "and again in 'g'"),
        ({"curves": {"x1": "f1_*"}}, "both named"),
        ({"curves": {"f": ["x1", "batch"]}}, "numbers only"),
        ({"dimension": 11}, "its 10 columns"),
        ({"dimension": {"f3": 2}}, "f3"),
        ({"basis": "spline"}, "Did you mean 'splines'"),
        ({"distance": "group"}, "by_group"),
        ({"derivative": 3}, "derivative"),
        ({"kernel": "additive"}, "distance alone"),
        ({"kernel": kernels.RBF([1.0, 2.0])}, "needs 4"),
        ({"ignore": ["f1_2"]}, "input in ignore"),
        ({"ignore": ["x1", "x2", "f1", "f2", "batch"]}, "nothing to learn"),
        ({"longest_scale": 0}, "longest_scale"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        FunctionalGPRegressor(BB3.curves).set_params(**options).fit(X.assign(batch=["a", "b"] * 15), y)
