"""Rows that lack some inputs: kept by the data check on request, and predicted by the automatic model."""

import numpy as np
import pandas as pd
import pytest

from hpsearch import AutoGPRegressor, HpsearchWarning, check_data, predict_file, problems

X, y = problems.example(40)


def test_a_row_is_kept_if_it_has_a_target_and_any_input():
    table = X.join(y).assign(cycles=pd.array(np.arange(40) % 7, "Int64"))
    table.loc[1, "time"], table.loc[2, "cycles"], table.loc[3, "yield"] = np.inf, pd.NA, np.nan
    table.loc[4, table.columns != "yield"] = np.nan
    check = check_data(table, "yield", keep_gaps=True)
    assert list(table.index.difference(check.X.index)) == [3, 4]
    assert "Kept 2 rows with a missing or infinite value in 'time' and 'cycles': rows 1 and 2." in check.notes
    assert len(check_data(table, "yield").X) == 36
    assert AutoGPRegressor().fit(check.X, check.y).q2_ > 0.8


def test_a_sparse_column_stays_longer_since_it_costs_no_rows():
    table = X.assign(time=X["time"][::2], pressure=X["pressure"][::5]).join(y)
    assert {"time", "pressure"} & set(check_data(table, keep_gaps=True).X) == {"time"}
    assert not {"time", "pressure"} & set(check_data(table).X)


def test_gaps_hide_no_remark():
    table = X.assign(copy=2 * y).join(y)
    table.loc[0, ["time", "copy"]], table.loc[5, "time"] = np.nan, 9000.0
    notes = str(check_data(table, keep_gaps=True))
    assert "Check row 5, where 'time' is 9000" in notes and "Nearly a copy of the target: 'copy'" in notes


def test_a_file_is_predicted_across_its_gaps(tmp_path):
    rows = X.iloc[[0, 0, 0]].reset_index(drop=True)
    rows.loc[1, "time"], rows.loc[2] = np.nan, np.nan
    rows.assign(part=list("abc")).to_csv(tmp_path / "new.csv", index=False)
    with pytest.warns(HpsearchWarning, match="was guessed for 1 row|No prediction for 1 row") as warned:
        found = pd.concat(predict_file(AutoGPRegressor().fit(X, y), tmp_path / "new.csv"))
    whole, guessed, blank = found.itertuples()
    assert len(warned) == 2 and (whole.flags, guessed.flags) == ("", "missing and guessed: time")
    assert np.isfinite(guessed.yield_mean) and guessed.yield_std >= 2 * whole.yield_std
    assert np.isnan(blank.yield_mean) and blank.flags.startswith("missing: ")
