import csv

import numpy as np
import pandas as pd
import pytest

from hpsearch.outputs import RUNS
from hpsearch.tables.writing import write_csv


def written(table, folder):
    write_csv(table, folder / "out.csv", RUNS)
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1", "-2+3", "-1-A1"])
def test_formulas_stay_text_in_cells_and_names(text, tmp_path):
    assert written(pd.DataFrame({text: [text]}), tmp_path) == [["'" + text], ["'" + text]]


@pytest.mark.parametrize("text", ["-1.5", "-1,5", "+3", "-2e-3", "-5%", "-", "a=b", 'say "hi", twice', "µ"])
def test_numbers_and_plain_text_stay_as_they_are(text, tmp_path):
    assert written(pd.DataFrame({"x": [text]}), tmp_path) == [["x"], [text]]


def test_a_carriage_return_does_not_start_a_row(tmp_path):
    assert written(pd.DataFrame({"x": ["a\r=1+1"]}), tmp_path) == [["x"], ["a\n=1+1"]]


def test_floats_are_exact_and_gaps_are_blank(tmp_path):
    rows = written(pd.DataFrame({"x": [-1 / 3, np.nan], "n": [1, 2]}), tmp_path)
    assert float(rows[1][0]) == -1 / 3 and rows[2] == ["", "2"]
