import io
import json
import os

import numpy as np
import optuna
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hpsearch import GPRegressor, InputError, kernels, load, objectives, problems
from hpsearch.estimators.base import write_model
from hpsearch.models.file.archive import FORMAT_VERSION

X, y = problems.example(40)
MIXED = X.assign(alloy=["=1+1", "<b>"] * 20, day=pd.date_range("2024-01-01", periods=40))


@pytest.fixture(scope="module")
def archive():
    file = io.BytesIO()
    write_model(GPRegressor().fit(X, y), file)
    return file.getvalue()


def rewritten(archive, **members):
    file = io.BytesIO()
    np.savez(file, **(dict(np.load(io.BytesIO(archive))) | members))
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize(
    "options",
    [{"kernel": name, "n_restarts": 0} for name in kernels.BY_NAME]
    + [
        {"kernel": kernels.RBF(kernels.Bounded(1, 9), columns=["time"]) * kernels.Linear() + 2.0},
        {"objective": objectives.CLML(0.5), "mean": "linear", "target_transform": "log"},
        {"sampler": optuna.samplers.RandomSampler(0), "n_trials": 3, "noise": 0.5},
        {"start_from": {"noise_ratio": 0.1}, "random_state": np.random.default_rng(0)},
    ],
)
@pytest.mark.filterwarnings("ignore::hpsearch.HpsearchWarning")
def test_a_loaded_model_predicts_exactly_as_before(options, tmp_path):
    model = GPRegressor(**options).fit(MIXED, pd.DataFrame({"a": y, "b": y**2}))
    model.save(tmp_path / "model")
    loaded, new = load(tmp_path / "model"), MIXED.assign(time=X["time"] + 1)
    pd.testing.assert_frame_equal(loaded.predict_table(new), model.predict_table(new), check_exact=True)
    assert loaded.summary() == model.summary()
    assert loaded.update(delete=[0]).training_data()[0]["alloy"][0] == "<b>"


def test_a_storage_url_is_not_saved(tmp_path):
    GPRegressor(storage=tmp_path / "secret.db").fit(X, y).save(tmp_path / "model.npz")
    assert b"secret" not in (tmp_path / "model.npz").read_bytes()


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    GPRegressor().fit(X[:9], y[:9]).save(path := tmp_path / "model.npz")
    old = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        GPRegressor().fit(X, y).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [old]


@given(share=st.floats(0, 0.999), truncate=st.booleans())
def test_damage_is_refused_or_harmless(archive, share, truncate):
    at = int(share * len(archive))
    damaged = archive[:at] + (b"" if truncate else bytes([archive[at] ^ 0xFF]) + archive[at + 1 :])
    try:
        predicted = load(io.BytesIO(damaged)).predict(X)
    except InputError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(predicted, load(io.BytesIO(archive)).predict(X))


def test_a_newer_format_is_refused(archive):
    with pytest.raises(InputError, match="Upgrade hpsearch"):
        load(rewritten(archive, hpsearch_format=FORMAT_VERSION + 1))


@pytest.mark.parametrize("name", ["subprocess:Popen", "hpsearch.outputs:Path", "this:s"])
def test_only_parts_of_a_model_are_built(archive, name):
    description = json.loads(np.load(io.BytesIO(archive))["description"].tobytes())
    description["options"]["kernel"] = {"defined_in": name, "fields": {}}
    text = json.dumps(description)
    with pytest.raises(InputError, match="not a known part of a model"):
        load(rewritten(archive, description=np.frombuffer(text.encode(), np.uint8)))


def test_a_pickled_array_is_not_loaded(archive):
    with pytest.raises(InputError, match="allow_pickle"):
        load(rewritten(archive, arr_0=np.array([{}], dtype=object)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.npz"):
        load(tmp_path / "absent.npz")


def test_saving_again_keeps_a_private_file_private(tmp_path):
    (path := tmp_path / "model.npz").touch(0o600)
    before = path.stat().st_mode
    GPRegressor().fit(X, y).save(path)
    assert path.stat().st_mode == before


def test_a_model_that_could_not_be_loaded_is_not_saved(tmp_path):
    class Inner(kernels.RBF):
        pass

    with pytest.raises(InputError, match="top level of a module"):
        GPRegressor(Inner()).fit(X, y).save(tmp_path / "model.npz")
    assert not list(tmp_path.iterdir())
