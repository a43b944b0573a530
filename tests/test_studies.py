"""Each study runs in its quick form, and its page gives the figures that it should.

No figure checked here depends on how fast the machine is.
"""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import norm

from studies.automatic import measure, protocol

SCRIPTS = sorted((Path(__file__).parents[1] / "studies").glob("*.py"))


class Page:
    """A page holds Markdown tables, whose cells are text."""

    def __init__(self, text):
        self.tables = []
        for block in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
            header, _, *rows = (line[2:-2].split(" | ") for line in block.splitlines())
            self.tables.append(pd.DataFrame(rows, columns=header))

    def cells(self, column, *labels):
        """Return `column` in the rows that hold all the `labels`, from the first table that has any."""
        for table in self.tables:
            if column in table and (rows := [set(labels) <= set(row) for row in table.to_numpy()]).count(
                True
            ):
                return list(table.loc[rows, column])
        raise AssertionError(f"No table has a column {column!r} and a row with {labels}.")

    def figures(self, column, *labels):
        """Return the number that each of those cells begins with."""
        return [float(cell.split()[0].replace(",", "")) for cell in self.cells(column, *labels)]

    def figure(self, column, *labels):
        (figure,) = self.figures(column, *labels)
        return figure


def check_accuracy(page):
    assert page.figure("RMSE ratio", "GPRegressor") < 1.15
    assert page.figure("RMSE ratio", "best peer") == page.figure("RMSE ratio", "ExtraTrees") < 0.9
    assert page.cells("CRPS ratio", "ExtraTrees") == [""]
    assert page.cells("tool") == ["ExtraTrees"]  # Peers that did not run have no figures.
    assert 85 < page.figure("coverage", "AutoGPRegressor", "all") <= 100
    assert page.figure("time ratio", "50") > 0
    assert page.figure("AutoGPRegressor", "Griewank") < page.figure("TabPFN", "Griewank") == 0.512
    assert page.figure("GPRegressor", "Branin") == approx(9.1, rel=0.15)


def check_defaults(page):
    assert 0.9 < page.figure("coverage", "default") < 0.99
    assert page.figure("RMSE / default's", "one length scale") > 2


def check_effort(page):
    assert page.figure("all", "ARD: times fewer rows to match one length scale at 40") > 1.3
    assert page.figure("all", "Warm start: RMSE / cold start's, 40 rows") == approx(1, abs=0.05)


def check_example(page):
    assert page.figure("rmse", "map · gradient") == approx(2.36, rel=0.1)
    assert page.figure("rmse", "map · random") > page.figure("rmse", "map · gradient")


def check_functional(page):
    assert page.figures("ours") == approx([2.841058, 26.743784, 40.291940, 205.6406], abs=1e-3)  # funGp's


def check_high_dimensional(page):
    assert page.figure("Mean", "Styblinski-Tang") == approx(39.7, rel=0.1)
    assert page.figure("GPMCMC", "Styblinski-Tang") < 1  # The function is additive, which this model finds.


def check_kills(page):
    for check in [
        "SQLite's integrity check passed after each",
        "No stored trial was lost",
        "The same runs and held-out scores, to the last digit",
        "The same trials, none duplicated",
    ]:
        assert page.cells("result", check) == ["yes"]


def check_many_rows(page):
    for model in ("local", "sparse", "exact"):
        assert page.figure("RMSE", model) < 0.6  # The noise is 1, and the function's spread about 5.
        assert 85 < page.figure("coverage (%)", model) < 99


def check_matrix(page):
    assert page.figure("RMSE / default's", "lbfgs") == approx(1, abs=0.05)  # Both reach the same optimum.
    assert 0.88 < page.figure("coverage of 95% intervals", "gradient") < 0.99


def check_optimum(page):
    assert page.figures("gap, nats") == approx([0, 0], abs=0.1)
    assert sum(page.figures("ours")) < sum(page.figures("L-BFGS-B evaluations"))


def check_peers(page):
    assert page.figure("ours", "Branin") == approx(0.109, rel=0.15)
    assert page.figure("ours", "Friedman 5") == approx(0.232, rel=0.15)


def check_recovery(page):
    with_prior, without = (page.figure("off by a factor", "right kernel", name) for name in ("map", "lml"))
    assert 1 <= with_prior < 2.5 < without


def check_rows(page):
    assert page.figure("map", "20") < 0.75  # This is the error as a ratio of the untuned model's.
    assert page.figure("map", "20") < page.figure("map", "10") < 1


def check_speed(page):
    assert 1 < page.figure("peak, in n x n matrices", "lml") < 5


def check_thesis(page):
    assert page.figures("our search ends at") == approx(page.figures("a scan's best is at"), rel=0.05)
    assert page.figures("ours, length scale") == approx(page.figures("refitting, length scale"), rel=0.02)


def check_ucb(page):
    at_random = page.figure("random", "Hartmann-6")
    assert at_random == approx(2.27, abs=0.01)
    rules = ("gp", "gp-ucb", "rgp-ucb", "irgp-ucb")
    assert 0 < sum(page.figure(rule, "Hartmann-6") for rule in rules) / len(rules) < at_random


def check_uci(page):
    assert page.figure("default", "Branin") == approx(9.1, rel=0.15)
    assert page.cells("model", "Branin") == ["matern52"]


def check_warm_start(page):
    assert min(page.figures("saving, in all", "gradient")) > 1
    assert sum(page.figures("warm gap", "random")) < sum(page.figures("cold gap", "random")) / 2
    assert max(page.figures("misled gap", "gradient")) < 0.1


def check_workers(page):
    assert (page.figures("workers", "local"), page.figures("studies", "local")) == ([1, 2], [3, 3])
    rates = [3 / seconds for seconds in page.figures("seconds", "local")]
    assert page.figures("studies a second", "local") == approx(rates, rel=0.02)


@pytest.mark.parametrize("name", [path.stem for path in SCRIPTS if "__main__" in path.read_text("utf-8")])
@pytest.mark.filterwarnings(
    "ignore::hpsearch.HpsearchWarning", "ignore:.*found in sys.modules:RuntimeWarning"
)
def test_quick_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(tmp_path / "out")])
    runpy.run_module(f"studies.{name}", run_name="__main__", alter_sys=True)
    globals()[f"check_{name}"](Page((tmp_path / "out" / "README.md").read_text("utf-8")))


def replicated_table():
    settings = pd.DataFrame({"dose": np.arange(40.0), "kind": list("ab") * 20})
    return pd.concat([settings] * 2, ignore_index=True).assign(y=np.sin(np.arange(80)))


@pytest.mark.parametrize(("size", "trained"), [(10, 10), (300, 30)])
def test_a_split_keeps_replicates_together(size, trained):
    case = protocol.split_by_setting("table", replicated_table(), size, 0)
    assert (len(case.y), len(case.y_test)) == (2 * trained, 80 - 2 * trained)
    assert set(case.X["dose"]).isdisjoint(case.X_test["dose"])


def test_scores_of_a_known_distribution():
    measured, mean = np.array([0.0, 0.0, 3.0]), np.array([0.0, 0.0, 0.0])
    scores = protocol.score(measured, mean, np.tile(norm.ppf(protocol.LEVELS), (3, 1)))
    exact = measured * (2 * norm.cdf(measured) - 1) + 2 * norm.pdf(measured) - np.pi**-0.5
    assert scores["crps"] == approx(exact.mean(), rel=0.01)
    assert scores["rmse"] == approx(3**0.5)
    assert [scores[name] for name in ("coverage", "value low", "value high")] == approx([2 / 3, 1, 0])


def test_a_stored_peer_runs_again_only_on_other_rows_or_in_another_version():
    def run(table, stored):
        case = protocol.split_by_setting("table", table, 10, 0)
        return pd.DataFrame(measure.peer_scores([case], ["ExtraTrees"], stored))

    table = replicated_table()
    stored = run(table, pd.DataFrame())
    assert stored["rmse"].count() == 1
    assert run(table, stored).empty
    assert len(run(table.assign(y=table["y"] + 1), stored)) == 1
    assert len(run(table, stored.assign(version="older"))) == 1
