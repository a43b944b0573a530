"""What scikit-learn's tools and other libraries' data frames expect of an estimator."""

import numpy as np
import polars
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline

import hpsearch
from hpsearch import GPRegressor, InputError, kernels

X, y = hpsearch.problems.example(n=40)


@pytest.mark.parametrize(
    "convert",
    [polars.from_pandas, lambda t: polars.from_pandas(t).lazy(), lambda t: polars.from_pandas(t).to_arrow()],
)
def test_other_data_frames_go_by_column_name(convert):
    table = X.assign(vessel=["glass", "steel"] * 20)
    model = GPRegressor().fit(convert(table), polars.from_pandas(y))
    assert model.target_name_ == "yield"
    assert model.predict(convert(table.iloc[:, ::-1])) == pytest.approx(
        GPRegressor().fit(table, y).predict(table)
    )
    assert list(hpsearch.suggest(convert(table), y, n=1))[: table.shape[1]] == list(table)


@pytest.mark.parametrize("option", ["storage", "start_from"])
@pytest.mark.parametrize(
    "url", ["postgresql://me:s3cret@127.0.0.1/db", "postgresql://127.0.0.1/db?password=s3cret"]
)
def test_a_password_shows_in_no_view(option, url):
    model = GPRegressor(**{option: url})
    for shown in (model, clone(model), make_pipeline(model), GridSearchCV(model, {})):
        assert "s3cret" not in repr(shown) + shown._repr_html_() + repr(shown.get_params())
    assert clone(model).get_params()[option] == url


def test_a_clone_keeps_its_metadata_requests():
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(GPRegressor(noise=0.0).set_fit_request(noise_variance=True))
        found = cross_validate(
            model, X, y, cv=2, params={"noise_variance": np.full(40, 3.0)}, return_estimator=True
        )
    assert (found["estimator"][0][-1].fits_[0].data.noise_variance == 3).all()


@pytest.mark.parametrize("kernel", ["rbf", kernels.RBF(ard=True)])
def test_set_params_reaches_into_a_kernel(kernel):
    model = clone(GPRegressor(kernel, sampler=None).set_params(kernel__length_scale=7.0))
    assert model.get_params()["kernel__length_scale"] == 7.0
    assert model.fit(X, y).length_scales_ == pytest.approx(7.0)
    assert getattr(kernel, "length_scale", None) is None


def test_set_params_reaches_into_sums_and_objectives():
    model = GPRegressor(kernels.RBF() + kernels.Additive(kernels.Matern32()), objective="kfold")
    model.set_params(kernel__k2__kernel__length_scale=2.0, objective__n_folds=3)
    assert repr(model.kernel) == "RBF() + Additive(kernel=Matern32(length_scale=2.0))"
    assert (model.objective.n_folds, hpsearch.objectives.make("kfold").n_folds) == (3, 5)
    with pytest.raises(InputError, match="Did you mean 'length_scale'"):
        GPRegressor().set_params(kernel__lengthscale=1.0)


def test_a_model_remembers_its_units(tmp_path):
    def timed_in(unit):
        table = X.copy()
        table.attrs["units"] = {"time": unit}
        return table

    GPRegressor().fit(timed_in("min"), y).save(tmp_path / "model.npz")
    model = hpsearch.load(tmp_path / "model.npz")
    assert (model.predict(timed_in("min")) == model.predict(X)).all()
    with pytest.raises(InputError, match="'time' is in h, but the model learned it in min"):
        model.predict(timed_in("h"))
