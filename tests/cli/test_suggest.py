import io
import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def data(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"temp": rng.integers(20, 81, 25), "gas": rng.choice(["air", "argon"], 25)})
    table["yield"] = (table.gas == "argon") - ((table.temp - 55) / 15) ** 2 + rng.normal(0, 0.01, 25)
    table.to_csv(tmp_path / "runs.csv", index=False)
    return tmp_path / "runs.csv"


def test_suggestions_keep_to_bounds_and_steps(run, data):
    limits = ["--bounds", "temp=60:120", "--bounds", "gas=air", "--step", "temp=5"]
    done = run("suggest", data, "--target", "yield", "--minimize", "-n", 4, *limits, "--format", "json")
    rows = json.loads(done.out)
    assert len({row["temp"] for row in rows}) == 4
    assert all(row["temp"] in range(60, 121, 5) and row["gas"] == "air" for row in rows)
    assert "beyond what has been measured in temp" in done.err


def test_candidates_are_shown_with_their_line_and_other_columns(run, data, tmp_path):
    pool = tmp_path / "pool.csv"
    pool.write_text("vial,gas,temp,yield\nA,air,21.5,\nB,Argon,55.5,\nC,air,78.5,\n")
    done = run("suggest", data, "--maximize", "--candidates", pool, "-n", 1, "--format", "csv")
    (row,) = pd.read_csv(io.StringIO(done.out)).to_dict("records")
    assert (row["line"], row["vial"]) == (3, "B")
    assert row["yield_mean"] == pytest.approx(1, abs=0.05)


def test_rows_with_gaps_count_and_the_range_is_kept(run, data):
    table = pd.read_csv(data)
    table.loc[[2, 5], "temp"], table.loc[7, "gas"] = np.nan, np.nan
    table.to_csv(data, index=False)
    done = run("suggest", data, "--maximize", "--target-range", "none", 1.02, "--format", "json")
    assert "Using all 25 rows" in done.err
    assert all(isinstance(row["temp"], int) and row["yield_upper"] <= 1.02 for row in json.loads(done.out))
    assert "Using 22 of 25 rows" in run("suggest", data, "--maximize", "--model", "rbf").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--maximize or --minimize"),
        (["--maximize", "--minimize"], "--maximize or --minimize"),
        (["--maximize", "--bounds", "temp"], "NAME=VALUE"),
        (["--maximize", "--bounds", "temp=a:b"], "cannot be its bounds"),
        (["--maximize", "--step", "temp=fine"], "takes a number"),
        (["--maximize", "--candidates", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_is_named(run, data, arguments, message):
    done = run("suggest", data, *arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
