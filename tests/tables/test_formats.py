"""What is particular to encodings, workbooks, padded text, Parquet and very wide tables."""

import copy
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars
import pytest
from openpyxl.styles import PatternFill

from hpsearch import GPRegressor, InputError, check_data, check_file, predict_file, read_table
from hpsearch.tables.reading import workbooks
from hpsearch.text import names

ROWS = [[1.5, 2, 3.25], [2.5, 4, 1.75], [4.5, 1, 6.5]]


@pytest.mark.parametrize("name", ["ΔP", "η", "温度", "µm", "T °C", "Größe", "вес", "σ²", "Å"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_short_unicode_files_are_never_garbled(saved, name, encoding):
    for n_rows in (1, 2, 5, 11, 23):
        path = saved(f"flow,{name}\n" + "".join(f"0.{i}17,{i}.5\n" for i in range(n_rows)), encoding=encoding)
        assert list(read_table(path)) == ["flow", name]


@pytest.mark.parametrize("name", ["µm", "T °C", "Größe", "€"])
def test_short_windows_files_are_read(saved, name):
    assert list(read_table(saved(f"x,{name}\n1,2\n", encoding="cp1252"))) == ["x", name]


@pytest.mark.parametrize("options", [{}, {"text": "lot"}])
def test_error_cells_are_missing_and_are_not_filled_down(sheet, options):
    rows = [[1.5, "a"], [None, None], ["#N/A", "#REF!"], [None, None], [7.5, "b"], ["#DIV/0!", "#VALUE!"]]
    path = sheet([["dose", "lot", "y"], *([*row, y] for y, row in enumerate(rows))])
    table = read_table(path, fill_down="dose,lot", **options)
    np.testing.assert_array_equal(table["dose"], [1.5, 1.5, np.nan, np.nan, 7.5, np.nan])
    assert table["lot"].isna().tolist() == [False, False, True, True, False, True]


@pytest.fixture
def largest_grid(monkeypatch):
    """The most cells that calamine held for a sheet, at 32 bytes each."""
    sizes, rows = [], workbooks._rows
    monkeypatch.setattr(workbooks, "_rows", lambda s: sizes.append(s.height * s.width) or rows(s))
    return lambda: max(sizes)


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "A1048576", "XFD1", "Z500"])
@pytest.mark.parametrize("content", [None, "x", 7, " "])
def test_a_stray_cell_far_away_costs_nothing(tmp_path, largest_grid, cell, content):
    book = openpyxl.Workbook()
    for row in [["a", "b", "y"], *ROWS, [None, 9, 8.5]]:
        book.active.append(row)
    book.active.merge_cells("A4:A5")
    book.active[cell], book.active[cell].fill = content, PatternFill("solid", fgColor="FFFF00")
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").to_numpy().tolist() == [*ROWS, [4.5, 9, 8.5]]
    assert largest_grid() < 100_000


def test_a_stray_cell_far_away_in_an_opendocument_sheet(saved, ods, largest_grid):
    far = (
        '<table:table-row table:number-rows-repeated="1048571">'
        '<table:table-cell table:number-columns-repeated="26"/></table:table-row>'
        '<table:table-row><table:table-cell table:number-columns-repeated="25"/>'
        '<table:table-cell office:value-type="float" office:value="7"/></table:table-row>'
    )
    assert read_table(saved(ods([["a", "b", "y"], *ROWS], far))).to_numpy().tolist() == ROWS
    assert largest_grid() < 100_000


def test_rows_far_below_the_others_are_no_stray_cells(tmp_path):
    book = openpyxl.Workbook()
    for line, row in zip([1, 2, 3, 900_000], [["a", "b", "y"], *ROWS], strict=True):
        for column, value in enumerate(row, 1):
            book.active.cell(line, column, value)
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").to_numpy().tolist() == ROWS


@pytest.mark.parametrize("align", ["<", ">"])
@pytest.mark.parametrize(
    ("top", "sign"), [("", ""), ("% Model:     fin.mph\n% Nodes:     3\n", "% "), ("", "# ")]
)
@pytest.mark.parametrize("header", [["x", "n", "y"], ["Fin length (mm)", "n", "Heat flux (W), Point: 1"]])
def test_padded_exports(saved, align, top, sign, header):
    def padded(row):
        return "".join(f"{cell:{align}26}" for cell in row) + "\n"

    table = read_table(saved(top + sign + padded(header) + "".join(map(padded, ROWS))))
    assert (list(table), table.to_numpy().tolist()) == (header, ROWS)


def test_blank_cells_of_a_padded_export_stay_in_their_columns(saved):
    text = "alloy        load    wear\nmild steel   10.5     1.5\nbrass                 2.5\n"
    table = read_table(
        saved(text + "             12.5     3.5\nbrass         9.5     4.5\nzinc          8.5     5.5\n")
    )
    assert table["wear"].tolist() == [1.5, 2.5, 3.5, 4.5, 5.5]
    assert (table["load"].isna().argmax(), table["alloy"].isna().argmax()) == (1, 2)


@pytest.mark.parametrize("text", ["x y z\n1   2   3\n4   5   6\n", "x (m) y (s) z\n1 2 3\n4 5 6\n"])
def test_a_header_with_single_spaces(saved, text):
    assert read_table(saved(text)).shape == (2, 3)


def test_a_table_as_pandas_prints_it(saved):
    table = pd.DataFrame(
        {"flow rate": [1.5, 22.25, 3], "alloy name": ["mild steel", "brass", "tin"], "y": [1, 2, 3]}
    )
    pd.testing.assert_frame_equal(read_table(saved(table.to_string(index=False))), table)
    pd.testing.assert_frame_equal(read_table(saved(table.to_string())).iloc[:, 1:], table)


def test_a_short_line_between_single_spaces_is_refused(saved):
    with pytest.raises(InputError, match="Line 3 has 2 fields"):
        read_table(saved("x y z\n1 2 3\n4 6\n7 8 9\n"))


@pytest.fixture
def typed():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"day": pd.date_range("2024-01-01", periods=12, freq="7h"), "gap (mm)": rng.random(12)}
    )
    return table.assign(lot=pd.Categorical(["007", "010"] * 6), x=np.arange(12) + 1.234, y=rng.random(12))


def test_parquet_is_read_checked_and_predicted(typed, tmp_path):
    typed.attrs["units"] = {"x": "kg"}
    typed.to_parquet(path := tmp_path / "table.dat")
    table, check = read_table(path), check_file(path)
    pd.testing.assert_frame_equal(table, typed, check_dtype=False, check_exact=True)
    assert check.X.attrs["units"] == {"gap (mm)": "mm", "x": "kg"}
    model = GPRegressor(sampler=None).fit(check.X, check.y)
    np.testing.assert_allclose(pd.concat(predict_file(model, path))["y_mean"], model.predict(typed))


def test_parquet_from_other_writers_and_with_options(tmp_path):
    columns = {"x": [Decimal("1.250"), None, Decimal("2.500")], "y": [-200, 4, None], "850": [1, 2, 3]}
    polars.DataFrame(columns).write_parquet(path := tmp_path / "table.parquet")
    table = read_table(path, missing=-200, fill_down="x")
    np.testing.assert_array_equal(table, [[1.25, np.nan, 1], [1.25, 4, 2], [2.5, np.nan, 3]])


def test_the_index_that_pandas_stores_is_not_the_target(typed, tmp_path):
    typed.iloc[[3, 1, 7, 4]].to_parquet(tmp_path / "nameless.parquet")
    typed.set_index("day").to_parquet(tmp_path / "named.parquet")
    assert (
        list(read_table(tmp_path / "nameless.parquet"))
        == list(read_table(tmp_path / "named.parquet"))
        == list(typed)
    )


def test_damaged_parquet_is_refused(typed, saved):
    with pytest.raises(InputError, match="damaged or incomplete Parquet"):
        read_table(saved(typed.to_parquet()[:-20]))


def test_the_parquet_library_is_loaded_only_for_parquet():
    code = "import sys, hpsearch.tables.check; sys.exit('pyarrow.parquet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_other_data_frames_are_checked_by_name():
    check = check_data(polars.DataFrame({"y": [1.0, 2, 4], "gap [mm]": [3, 1, 2]}), "y")
    assert (list(check.X), check.X.attrs["units"]) == (["gap [mm]"], {"gap [mm]": "mm"})


def test_work_on_names_and_units_grows_in_step_with_the_columns(saved, monkeypatch):
    values = np.random.default_rng(0).random((3, 500))
    path = saved(pd.DataFrame(values, columns=[f"F{i} (N)" for i in range(500)]).to_csv(index=False))
    calls, fold = [], names._fold
    monkeypatch.setattr(names, "_fold", lambda name: calls.append(name) or fold(name))
    X = check_file(path, inputs=",".join(f"f{i}" for i in range(499))).X
    assert X.shape == (3, 499) and len(calls) < 10 * 500
    assert copy.deepcopy(X.attrs)["units"] is X.attrs["units"]


def test_a_file_without_line_ends_is_refused(saved):
    with pytest.raises(InputError, match="one line of 120,000 cells"):
        read_table(saved(",".join(["1.5"] * 120_000)))
