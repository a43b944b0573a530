import numpy as np
import openpyxl
import pandas as pd
import pytest

from hpsearch import InputError, check_data
from hpsearch.tables.check import check_file
from hpsearch.text.names import select_columns


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 10, (40, 2)).round(2), columns=["a", "b"])
    return table.assign(y=table["a"] * table["b"])


def test_a_clean_table_is_used_as_it_is(table):
    check = check_data(table, "Y", inputs="a,b")
    pd.testing.assert_frame_equal(check.X.join(check.y), table)
    assert check.notes == ["Using all 40 rows to predict 'y' from 2 inputs: 'a' and 'b'."]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("c", 7, "always 7"),
        ("c", np.nan, "empty"),
        ("c", [1.5, 2.5] * 5 + [np.nan] * 30, "missing in 75%"),
        ("Run", range(1, 41), "numbers the rows"),
        ("Sample ID", range(900, 500, -10), "numbers the rows"),
        ("c", [f"S{i}" for i in range(40)], "names or remarks"),
    ],
)
def test_columns_that_are_no_inputs_are_left_out_unless_asked_for(table, name, values, reason):
    table[name] = values
    check = check_data(table, "y")
    assert (list(check.X), len(check.X)) == (["a", "b"], 40)
    assert any(repr(name) in note and reason in note for note in check.notes)
    if reason != "empty":
        assert list(check_data(table, "y", inputs=["a", name]).X) == ["a", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [("day", range(1, 41)), ("load (kN)", range(40)), ("rpm", range(100, 500, 10)), ("acid", range(5, 45))],
)
def test_a_quantity_stepped_evenly_stays(table, name, values):
    assert name in check_data(table.assign(**{name: values}), "y").X


def test_columns_of_pandas_own_types_are_inputs(table):
    table["took"] = pd.to_timedelta(table["a"], "h")
    table["count"] = pd.array([None, *table["b"].iloc[1:].astype(int)], "Int64")
    table["at"] = pd.date_range("2024-01-01", periods=40, tz="UTC")
    assert check_data(table, "y").X.shape == (39, 5)


def test_the_only_input_stays_even_if_it_counts(table):
    assert list(check_data(pd.DataFrame({"x": range(40), "y": table["y"]})).X) == ["x"]


def test_rows_left_out_are_listed_and_the_table_is_untouched(table):
    table.loc[3, "a"], table.loc[7, "y"], table.loc[9, "b"] = np.nan, np.inf, -999
    before = table.copy()
    check = check_data(table)
    assert set(table.index) - set(check.X.index) == {3, 7, 9}
    assert "row 7." in str(check) and "rows 3 and 9." in str(check)
    pd.testing.assert_frame_equal(table, before)


def test_a_code_in_several_columns_is_missing_and_pointed_out(table):
    table.loc[[1, 2], "a"] = table.loc[[2, 3], "y"] = -200
    check = check_data(table)
    assert len(check.y) == 37 and "--missing -200" in str(check)
    assert len(check_data(table, keep_codes=True).y) == 40


def test_a_doubtful_code_stays_and_is_pointed_out(table):
    table.loc[[1, 2], "a"] = -1
    check = check_data(table)
    assert len(check.y) == 40 and "--missing -1" in str(check)


def test_a_round_level_of_a_design_is_no_code(table):
    table["a"] = table["b"] = np.tile(np.arange(-200, 300, 50), 4)
    check = check_data(table)
    assert len(check.y) == 40 and "--missing" not in str(check)


def test_replicates_suspects_and_copies_of_the_target_are_reported(table):
    assert "40 distinct settings. Exact copies of another row, target included: 5" in str(
        check_data(pd.concat([table, table.head()]))
    )
    assert "copy of the target: 'log'" in str(check_data(table.assign(log=np.log(table["y"])), "y"))
    table.loc[11, "a"] *= 100
    assert "Check row 11, where 'a' is" in str(check_data(table))


def test_columns_right_of_the_target_are_pointed_out(table):
    assert "right of the target may be ('y')" in str(check_data(table, "b"))


def test_spellings_of_a_category_are_merged_but_symbols_are_not(table):
    table["metal"] = ["Steel"] * 20 + ["steel", "STEEL"] + ["Co", "CO"] * 9
    assert check_data(table, "y").X["metal"].value_counts().to_dict() == {"Steel": 22, "Co": 9, "CO": 9}


def test_a_subtotal_among_the_rows_is_pointed_out(table):
    table["metal"] = ["steel"] * 19 + ["Subtotal"] + ["brass"] * 20
    assert "'Subtotal' on row 19" in str(check_data(table, "y"))


def test_groups_follow_the_rows_and_are_no_input(table):
    table["batch"] = list("pq") * 20
    table.loc[0, "a"] = np.nan
    check = check_data(table, "y", groups="Batch")
    assert list(check.X) == ["a", "b"] and check.groups.index.equals(table.index[1:])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": "yy"}, "Did you mean 'y'"),
        ({}, {"inputs": "a,y"}, "is the target"),
        ({}, {"ignore": "a,b"}, "No column is left"),
        ({"y": "high"}, {}, "must hold numbers"),
        ({"y": [1.0] + [np.nan] * 39}, {}, "at least 2 complete rows"),
        ({"A": 1.0, "B": 2.0}, {"target": " a"}, "Type it exactly"),
    ],
)
def test_refusals(table, change, options, message):
    with pytest.raises(InputError, match=message):
        check_data(table.assign(**change), **options)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("size, mm,y", ["size, mm", "y"]),
        ("t", ["T [C]"]),
        ("nm_*", ["nm_1", "nm_2"]),
        ("* [C]", ["T [C]"]),
        ("nm_2:y", ["nm_2", "y"]),
        (["1:2", "y"], ["size, mm", "T [C]", "y"]),
    ],
)
def test_selecting_columns(selection, expected):
    assert select_columns(["size, mm", "T [C]", "nm_1", "nm_2", "y"], selection) == expected


def test_a_file_s_rows_go_by_their_lines_and_unused_columns_are_not_read(saved):
    check = check_file(saved("Title\n\nx,d,y\n1,1/2/2024,2\n,1/3/2024,3\n\n4,oops,5\n"), ignore="d")
    assert check.X.index.tolist() == [4, 7] and "in 'x': line 5." in str(check)


def test_row_numbers_a_blank_row_and_a_second_sheet(table, tmp_path):
    book = openpyxl.Workbook()
    for row in [[None, *table], [], *([2 * i + i % 2, *row] for i, *row in table.itertuples())]:
        book.active.append(row)
    book.create_sheet("quantiles").append(["q"])
    book.save(tmp_path / "book.xlsx")
    check = check_file(tmp_path / "book.xlsx")
    assert check.X.shape == (40, 2)
    assert "'column_1' because it numbers the rows" in str(check) and "'quantiles'" in str(check)
