import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hpsearch import GPRegressor, load, problems

X, y = problems.example(40)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("predict") / "model.npz"
    GPRegressor().fit(X, y - 100).save(path)
    return path


@pytest.fixture
def rows(tmp_path):
    X.iloc[:3, ::-1].assign(note=["=1+1", "-5", "ok"]).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_prints_the_rows_with_the_model_s_predictions(run, model, rows):
    status, out, err = run("predict", model, rows, "--level", 0.5)
    assert (status, err) == (0, "")
    printed = pd.read_csv(io.StringIO(out))
    assert printed["note"].tolist() == ["'=1+1", "-5", "ok"]
    expected = (*load(model).predict(X[:3], return_std=True), *load(model).predict_interval(X[:3], 0.5))
    np.testing.assert_allclose(printed[["yield_mean", "yield_std", "yield_lower", "yield_upper"]].T, expected)


def test_json_has_null_for_a_row_that_cannot_be_predicted(run, model, rows):
    rows.write_text(rows.read_text() + "300,2,1,,80,no time\n")
    status, out, err = run("predict", model, rows, "--format", "json")
    assert status == 0 and json.loads(out)[-1]["yield_mean"] is None
    assert err == "Warning: No prediction for 1 row with a missing or infinite value in 'time': line 5.\n"


def test_refusals(run, model, rows):
    assert "not an hpsearch model" in run("predict", rows, model).err
    assert "between 0 and 1" in run("predict", model, rows, "--level", 95).err
    X.drop(columns="time").to_csv(rows, index=False)
    status, out, err = run("predict", model, rows)
    assert (status, out) == (2, "") and "needs 'time'" in err


def test_reads_standard_input_and_ends_quietly_when_the_reader_leaves(model, rows):
    pd.concat([X] * 200).to_csv(rows, index=False)
    command = [sys.executable, "-m", "hpsearch", "predict", model, "-"]
    with (
        rows.open() as table,
        subprocess.Popen(command, stdin=table, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
    ):
        assert process.stdout.readline().startswith(b"temperature,")
        process.stdout.close()
        assert process.stderr.read() == b""
