"""Each guess that the manual lists: a table that bears it out, and ordinary ones that it must leave alone."""

from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest

from hpsearch import InputError, check_data, check_file, read_table

HEADER = ["alloy", "load", "wear"]
RUNS = [
    [alloy, load, wear]
    for alloy, wears in [("steel", [1.25, 2.5, 4.75, 5.5]), ("brass", [2.75, 3.25, 6.5, 9.25])]
    for load, wear in zip([10, 20, 40, 50], wears, strict=True)
]


def lines(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


def rows_of(table):
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def side_by_side(left, right):
    width = max(map(len, left))
    return [[*a, *[None] * (width + 1 - len(a)), *b] for a, b in zip_longest(left, right, fillvalue=[])]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 10, (48, 2)).round(2), columns=["a", "b"])
    return table.assign(y=table["a"] * table["b"] + rng.normal(0, 0.5, 48).round(2))


# Summary rows


@pytest.mark.parametrize(
    "foot",
    [
        [["Total", 240, 35.75]],
        [["Total", 30, 35.75]],
        [["Grand total:", None, 35.8]],
        [[None, "Sum", 35.75]],
        [[None, 240, 35.75]],
        [[None, None, 35.75]],
        [["All", 240, 35.75]],
        [["Mean", 30, 4.47], ["SEM", 5.98, 0.91], ["95% CI", 14.13, 2.16]],
        [[], ["Mean", 30, 4.47], ["SD", 16.9, 2.6], ["Min", 10, 1.25], ["Max", 50, 9.25], ["Count", 8, 8]],
    ],
)
def test_rows_that_sum_up_those_above_are_skipped(sheet, foot):
    path = sheet([HEADER, *RUNS, *foot])
    assert rows_of(read_table(path)) == RUNS
    assert check_file(path).notes[0].startswith(f"Using 8 of {8 + sum(map(bool, foot))} rows")
    assert check_data(read_table(path)).notes[0] == check_file(path).notes[0]


def test_subtotals_and_group_means_are_skipped(saved):
    rows = [*RUNS[:4], ["steel Total", 120, 14], ["Mean", 30, 3.5], *RUNS[4:], ["brass Total", 120, 21.75]]
    path = saved(lines([HEADER, *rows, ["Mean", 30, 5.44], ["Total", 240, 35.75]]))
    assert rows_of(read_table(path)) == RUNS


def test_a_total_is_found_when_its_label_is_in_a_column_that_is_not_used(saved):
    path = saved(lines([HEADER, *RUNS, ["Total", 240, 35.75]]))
    assert len(check_file(path, inputs="load").X) == 8


@pytest.mark.parametrize(
    "label", ["Min", "Max", "Total", "Mean", "Count", "SD", "sum", "avg", "median", "CI"]
)
@pytest.mark.parametrize("places", [[0], [3], [7], [6, 7], [1, 3, 5, 7], [4, 5, 6, 7]])
def test_a_level_called_like_a_statistic_stays(saved, label, places):
    rows = [[label if i in places else alloy, *rest] for i, (alloy, *rest) in enumerate(RUNS)]
    assert rows_of(read_table(saved(lines([HEADER, *rows])))) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [["low", 1, 10], ["high", 3, 30], ["mean", 2, 20]],
        [["min", 1, 10], ["min", 1, 10], ["mid", 2, 25], ["max", 3, 30], ["max", 3, 30], ["max", 3, 30]],
        [["min", 1, 10], ["mid", 2, 25], ["max", 3, 30], ["min", 1, 10], ["mid", 2, 25], ["max", 3, 30]],
        [["a", 1, 7], ["b", 2, 9], ["Total", 3, 11]],
        [["a", 1, 7], ["b", 2, 9], ["c", 1, 8], ["max", 2, 9], ["d", 3, 4]],
        [[None, x, 3 * x] for x in [1, 1, 2, 4, 8, 16, 32, 64, 128]],
        [[None, x, y] for x, y in [(1, 5), (2, 7), (3, 4), (6, 16)]],
        [[None, x, x**2] for x in [1, 2, 3, 4, 5, 6, 7, 28]],
    ],
)
def test_a_row_that_only_happens_to_fit_stays(saved, rows):
    assert rows_of(read_table(saved(lines([HEADER, *rows])))) == rows


def test_a_label_among_numbers_that_sums_up_nothing_is_refused_or_a_level(saved):
    path = saved("depth,y\n2,0.81\n4,0.85\n8,0.9\nmax,0.88\n")
    with pytest.raises(InputError, match=r"Line 5 has 'max'.*--skip 5.*--text depth"):
        read_table(path)
    assert read_table(path, text="depth")["depth"].tolist() == ["2", "4", "8", "max"]


# Comments, text and the header


@pytest.mark.parametrize(
    "line",
    [
        "# paused",
        "# paused,,",
        "# at 5, 6, we stopped",
        "# off, then, on",
        "#steel,30,3.5",
        "Rig 2 was serviced here,,",
        ",see log,",
    ],
)
def test_comments_and_remarks_are_skipped_and_counted(saved, line):
    path = saved(lines([HEADER, *RUNS[:4]]) + line + "\n" + lines(RUNS[4:]))
    assert rows_of(read_table(path)) == RUNS
    assert check_file(path).notes[0].startswith("Using 8 of 9 rows")


@pytest.mark.parametrize("label", ["#{}", "# {}", "#ff000{}", "% {}", "//{}"])
def test_labels_that_begin_with_a_comment_sign_stay(saved, label):
    rows = [[label.format(i), *rest] for i, (_, *rest) in enumerate(RUNS)]
    assert rows_of(read_table(saved(lines([HEADER, *rows])))) == rows


@pytest.mark.parametrize("place", [0, 4, 8])
def test_a_row_without_values_stays(sheet, place):
    rows = [[f"cold rolled {alloy}", *rest] for alloy, *rest in RUNS]
    rows.insert(place, ["hot rolled steel", None, None])
    path = sheet([HEADER, *rows])
    assert rows_of(read_table(path)) == rows
    assert check_file(path).notes[0].startswith("Using 8 of 9 rows")


@pytest.mark.parametrize("place", [0, 4, 8])
def test_a_row_of_words_is_pointed_out(saved, place):
    path = saved(lines([HEADER, *RUNS[:place], ["steel", "failed", "failed"], *RUNS[place:]]))
    with pytest.raises(InputError, match=f"Line {place + 2} has 'failed'.*--missing failed"):
        read_table(path)


def test_rows_near_the_top_are_no_titles(saved):
    assert rows_of(read_table(saved("x,y\n1,2\n#3,4\n5,6\n# 7,8\n9,10\n"))) == [[1, 2], [5, 6], [9, 10]]
    assert len(read_table(saved(lines([["steel", None, None], *RUNS])))) == 9


def test_a_planned_run_may_end_after_its_categories(saved):
    assert rows_of(read_table(saved("a,b,y\np,u,2\nq,v,3\np,v\n")))[-1] == ["p", "v", None]


def test_all_rows_are_claimed_only_if_none_was_skipped(saved):
    path = saved(lines([["Rig 2"], HEADER, ["", "kN", "mg"], *RUNS[:4], [], HEADER, *RUNS[4:]]))
    assert check_file(path).notes[0].startswith("Using all 8 rows")
    assert check_file(path, skip="1").notes[0].startswith("Using all 8 rows")
    assert check_file(path, skip="4-5").notes[0].startswith("Using 6 of 8 rows")


def test_a_first_row_of_numbers_is_no_header_and_names_like_units_are_no_units(saved):
    assert len(read_table(saved("10,20,30,40\n11,21,31,41\n15,25,35,45\n"))) == 3
    assert rows_of(read_table(saved("size,y\nS,1\nM,2\nL,3\n"))) == [["S", 1], ["M", 2], ["L", 3]]
    assert list(read_table(saved("% yield,# of passes\n1,2\n3,4\n"))) == ["% yield", "# of passes"]


# Analyses around the runs

ANOVA = [
    ["Source", "SS", "df", "MS", "F"],
    ["Alloy", 7.5, 1, 7.5, 1.1],
    ["Error", 39.5, 6, 6.6],
    ["Total", 47, 7],
]
ANALYSES = {
    "list": [["Statistic", "Value"], ["Slope", 0.13], ["R2", 0.81]],
    "list without a header": [[], [], ["Slope", 0.13], ["R2", 0.81]],
    "group means": [["load", "mean wear"], [10, 2], [20, 2.9], [40, 5.6]],
    "anova": ANOVA,
    "as many statistics as runs": [
        ["Statistic", "Value"],
        *[[name, 4.5] for name in ["Mean", "Median", "Mode", "SD", "Skewness", "Min", "Max", "Count"]],
    ],
    "in pieces": [
        ["Analysis"],
        [],
        ["Group", "N", "Sum", "Mean"],
        *[[i, 2, i, i / 2] for i in range(9)],
        [],
        *ANOVA,
    ],
    "lone cell": [[], [], [], ["check this"]],
    "lone cell in the header": [["draft"]],
    "lone number below": [*[[]] * 20, [7]],
}


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("analysis", ANALYSES)
def test_an_analysis_beside_the_runs_is_ignored(sheet, analysis, side):
    blocks = [[HEADER, *RUNS], ANALYSES[analysis]]
    path = sheet(side_by_side(*(blocks if side == "right" else blocks[::-1])))
    table = read_table(path)
    assert (list(table), rows_of(table)) == (HEADER, RUNS)
    assert "beside the table" in str(check_file(path)) and "Using all 8 rows" in str(check_file(path))


def test_an_analysis_below_the_runs_is_skipped(sheet):
    table = read_table(sheet([HEADER, *RUNS, [], ["ANOVA"], *ANOVA, [], *ANOVA]))
    assert (list(table), rows_of(table)) == (HEADER, RUNS)
    rows = [row[::-1] for row in RUNS]
    assert rows_of(read_table(sheet([HEADER[::-1], *rows, [], ["Slope", 0.13], ["R2", 0.81]]))) == rows


@pytest.mark.parametrize("between", [[[]], [[], *ANOVA, []], [[], *ANOVA, [], HEADER]])
def test_runs_that_go_on_below_stay(sheet, between):
    assert rows_of(read_table(sheet([HEADER, *RUNS[:4], *between, *RUNS[4:]]))) == RUNS


def test_more_runs_beside_the_first_are_refused(sheet):
    with pytest.raises(InputError, match="More than one column is called"):
        read_table(sheet(side_by_side([HEADER, *RUNS[:5]], [HEADER, *RUNS[5:]])))


@pytest.mark.parametrize("n_measured", [8, 7, 3])
@pytest.mark.parametrize("names", [["wear"], ["Mean", "SD"]])
def test_results_beyond_a_blank_column_stay(sheet, n_measured, names):
    results = [[wear] * len(names) for *_, wear in RUNS[:n_measured]]
    table = read_table(sheet(side_by_side([row[:2] for row in [HEADER, *RUNS]], [names, *results])))
    assert list(table) == ["alloy", "load", *names]
    assert (len(table), table[names[0]].count()) == (8, n_measured)


def test_a_table_of_means_under_a_block_of_details_stays(saved):
    table = read_table(
        saved("Rig,2\nSpeed,40\nDate,2024-05-01\nRuns,3\n\nload,Mean,SD\n1,2,3\n2,4,5\n3,5,1\n")
    )
    assert (list(table), len(table)) == (["load", "Mean", "SD"], 3)


# Counters

COUNTS = {
    "plain": np.arange(1, 49),
    "gap": np.r_[0:30, 40:58],
    "restart": np.r_[1:31, 1:19],
    "shuffled": np.random.default_rng(1).permutation(48) + 1,
}


@pytest.mark.parametrize("name", ["Run", "run no.", "ID", "RunOrder", "#", "Unnamed: 0"])
@pytest.mark.parametrize("count", COUNTS)
def test_a_column_that_counts_and_is_called_a_counter_is_left_out(table, name, count):
    table.insert(0, name, COUNTS[count])
    assert list(check_data(table).X) == ["a", "b"]


@pytest.mark.parametrize("count", ["plain", "gap", "restart"])
def test_a_nameless_column_that_counts_is_left_out_unless_the_target_follows_it(table, saved, count):
    table.insert(0, "n", COUNTS[count])
    assert list(check_file(saved(lines(table.to_numpy()))).X) == ["column_2", "column_3"]
    table["y"] += 20 * np.sqrt(table["n"])
    assert list(check_file(saved(lines(table.to_numpy()))).X) == ["column_1", "column_2", "column_3"]


def test_a_nameless_column_in_random_order_stays(table, saved):
    table.insert(0, "n", COUNTS["shuffled"])
    assert list(check_file(saved(lines(table.to_numpy()))).X) == ["column_1", "column_2", "column_3"]


@pytest.mark.parametrize("name", ["Plot no.", "Measurement #", "carbon no.", "part_index"])
def test_the_number_of_something_is_left_out_unless_the_target_follows_it(table, name):
    table.insert(0, name, COUNTS["gap"])
    assert list(check_data(table).X) == ["a", "b"]
    table["y"] += 20 * np.sqrt(table[name])
    assert list(check_data(table).X) == [name, "a", "b"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("layers", COUNTS["plain"]),
        ("n", COUNTS["plain"]),
        ("viscosity index", COUNTS["shuffled"] + 90),
        ("cetane no.", COUNTS["shuffled"] + 20),
        ("run", COUNTS["shuffled"] * 37),
        ("line", [1, 2, 3] * 16),
    ],
)
def test_a_quantity_stays_although_it_counts_or_sounds_like_a_counter(table, name, values):
    table.insert(0, name, values)
    assert name in check_data(table).X


# Codes and words for missing


@pytest.mark.parametrize("code", [9999, -99, -999, -9999, 99999.9])
def test_a_code_among_measurements_is_missing(table, code):
    table.loc[[3, 17, 30], "a"] = code
    assert len(check_data(table).X) == 45


def test_a_lone_code_is_missing_if_nothing_else_is_negative(table):
    table["a"] *= 50
    table.loc[3, "a"] = -99
    assert len(check_data(table).X) == 47


@pytest.mark.parametrize("code", [9999, -999])
def test_a_rare_code_among_designed_levels_is_missing(table, code):
    table["a"] = np.tile([10, 20, 30], 16)
    table.loc[[3, 17], "a"] = code
    assert len(check_data(table).X) == 46


@pytest.mark.parametrize(
    "levels",
    [
        [499, 999, 1999, 9999],
        [3, 5, 10, 9999],
        [-999, 0, 10],
        [*[-999] * 16, *[0] * 15, *[10] * 17],
        [-1, 2, 4, 8],
        [*range(1, 12), 999],
        [*range(11), -99],
        [*[5] * 10, *[10] * 15, *[20] * 14, *[9999] * 9],
        [*range(49, 2399, 50), 9999],
    ],
)
def test_a_designed_level_is_no_code(table, levels):
    assert len(check_data(table.assign(a=np.resize(levels, 48))).X) == 48


@pytest.mark.parametrize(
    "values",
    [
        [12, 25, 8, 40, 19, 35, 15, 60, 22, 999, 30, 45],
        [0, 3, 1, 7, 2, 15, 4, 0, 999, 38, 5, 62],
        [4.99, 19.99, 24.5, 49.99, 9.99, 79.99, 999.99, 149.99, 35, 59.99, 14.95, 120],
    ],
)
def test_the_tail_of_a_skewed_price_or_count_is_kept_and_pointed_out(table, values):
    check = check_data(table.head(12).assign(a=values))
    assert check.X["a"].tolist() == values and f"pass --missing {max(values)}" in str(check)


def test_a_code_in_one_column_leaves_the_same_level_in_another(table):
    table["b"] = np.tile([-99, 0, 99], 16)
    table.loc[[3, 17], "a"] = -99
    assert len(check_data(table).X) == 46


@pytest.mark.parametrize("word", ["None", "none", "NA", "null", "N/A"])
@pytest.mark.parametrize("others", [["EU", "US"], ["5", "10"]])
def test_a_word_for_missing_that_is_repeated_like_a_level_is_one(table, saved, word, others):
    path = saved(table.assign(a=[word, *others] * 16).to_csv(index=False))
    assert check_file(path).X["a"].value_counts().to_dict() == dict.fromkeys([word, *others], 16)
    assert read_table(path, missing=word)["a"].isna().sum() == 16


@pytest.mark.parametrize("others", [["EU", "US"], ["5", "10"]])
def test_a_rare_word_for_missing_is_a_gap(table, saved, others):
    path = saved(table.assign(a=["NA"] * 4 + others * 22).to_csv(index=False))
    assert read_table(path)["a"].isna().sum() == 4


# Categories


@pytest.mark.parametrize(
    "counts",
    [
        {"AABB": 24, "aabb": 24},
        {"AABB": 27, "AAbb": 9, "aaBB": 9, "aabb": 3},
        {"AABB": 30, "AaBb": 16, "aabb": 2},
        {"Trans": 20, "trans": 16, "other": 12},
        {"Co": 45, "CO": 3},
    ],
)
def test_categories_that_differ_by_case_stay_apart(table, counts):
    table["a"] = np.repeat(list(counts), list(counts.values()))
    assert check_data(table).X["a"].value_counts().to_dict() == counts


def test_many_categories_stay_if_rows_share_them(table):
    table["a"] = [f"ligand {i % 36}" for i in range(48)]
    assert check_data(table).X["a"].nunique() == 36


def test_numbers_and_dates_stored_as_objects_are_not_names(table):
    table["a"] = table["a"].astype(str) + np.arange(48).astype(str)
    table["b"] = pd.date_range("2024-01-01", periods=48).date
    assert list(check_data(table).X) == ["a", "b"]


def test_a_column_with_some_gaps_or_one_other_value_stays(table):
    table.loc[:9, "a"], table["b"] = np.nan, [1] * 47 + [2]
    assert list(check_data(table).X) == ["a", "b"]


def test_filling_down_is_never_advised_for_the_target(table):
    table.loc[table.index % 3 > 0, "y"] = np.nan
    assert "--fill-down" not in str(check_data(table))
    assert "--fill-down y" in str(check_data(table, "b"))
