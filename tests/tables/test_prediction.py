import numpy as np
import pandas as pd
import pytest

from hpsearch import GPRegressor, HpsearchWarning, InputError
from hpsearch.estimators.prediction import predict_file
from hpsearch.tables import files


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": np.linspace(0, 2000, 30), "lot": pd.Categorical(["007", "NA", "Steel"] * 10)})
    return GPRegressor().fit(
        X, pd.Series(X["x"] / 100 + X["lot"].cat.codes + rng.normal(0, 0.1, 30), name="y")
    )


def predicted(model, path, **options):
    return pd.concat(predict_file(model, path, **options))


def test_columns_are_matched_by_name_and_cells_stay_as_typed(model, saved):
    rows = predicted(model, saved("id;LOT;x\n0012;007;1,50\n=A1;7,0;2e1\n1/2/24;NA;3\n;steel;4\n"))
    assert rows.iloc[:, :3].to_numpy().tolist() == [
        ["0012", "007", "1,50"],
        ["=A1", "7,0", "2e1"],
        ["1/2/24", "NA", "3"],
        ["", "steel", "4"],
    ]
    expected = model.predict_table(pd.DataFrame({"x": [1.5, 20, 3, 4], "lot": ["007", "007", "NA", "Steel"]}))
    np.testing.assert_allclose(rows[expected.columns], expected)
    assert set(rows["flags"]) == {""}


def test_doubtful_rows_are_flagged_and_warned_of(model, saved):
    with pytest.warns(HpsearchWarning) as caught:
        rows = predicted(model, saved("x,lot\n,007\n5,007\n9000,007\n5,008\ninf,\n"))
    assert rows["flags"].tolist() == [
        "missing: x",
        "",
        "outside the training range: x",
        "unseen category: lot",
        "missing: x and lot",
    ]
    assert rows["y_mean"].isna().tolist() == [True, False, False, False, True]
    assert [str(warning.message).split(": ")[-1] for warning in caught] == [
        "lines 2 and 6.",
        "line 4.",
        "line 5.",
    ]


def test_a_file_with_no_complete_row_still_has_every_column(model, saved):
    with pytest.warns(HpsearchWarning, match="No prediction for 1 row"):
        rows = predicted(model, saved("x,lot\n,Steel\n"))
    assert list(rows) == ["x", "lot", "y_mean", "y_std", "y_lower", "y_upper", "flags"]


def test_the_user_s_own_column_of_the_same_name_is_kept(model, saved):
    assert predicted(model, saved("x,lot,y_std\n1,007,0.30\n"))["y_std_input"].tolist() == ["0.30"]


def test_rows_come_in_chunks_that_share_the_file_s_conventions(model, saved, monkeypatch):
    monkeypatch.setattr(files, "MAX_CELLS_PER_CHUNK", 1)
    chunks = list(predict_file(model, saved("x;lot\n0,5;007\n" + "1,234;\n" * 999), fill_down="lot"))
    assert len(chunks) == 5
    assert chunks[-1]["y_mean"].iloc[-1] == pytest.approx(
        model.predict(pd.DataFrame({"x": [1.234], "lot": "007"}))
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,batch\n1,007\n", "needs 'lot'"),
        ("x,lot\n1,007\n2,007\nlow,007\n3,007\n", "Line 4 has 'low'"),
        ("x,lot\nlow,a\n", "'low'"),
    ],
)
def test_refusals(model, saved, content, message):
    with pytest.raises(InputError, match=message):
        predicted(model, saved(content))


def test_dates_and_truth_values_are_read_as_in_training(saved):
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=20), "on": [True, False] * 10})
    model = GPRegressor(sampler=None).fit(X, np.arange(20.0))
    rows = predicted(model, saved("day,on\n13.01.2024,TRUE\n14.01.2024,false\n"))
    np.testing.assert_allclose(rows["y_mean"], model.predict(X.iloc[12:14]))


def test_a_model_of_an_array_takes_columns_in_order(saved):
    X = np.random.default_rng(0).uniform(size=(20, 2))
    model = GPRegressor(sampler=None).fit(X, X[:, 0])
    with pytest.warns(HpsearchWarning, match="in their order"):
        rows = predicted(model, saved("p,q\n0.3,0.6\n"))
    np.testing.assert_allclose(rows["y_mean"], model.predict([[0.3, 0.6]]))
