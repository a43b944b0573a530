"""Absurd sizes are refused before any work, and commands are printed as this system's shell takes them."""

import numpy as np
import pytest

import hpsearch
from hpsearch import AutoGPRegressor, GPRegressor, InputError
from hpsearch.cli import main
from hpsearch.text import wording

X, y = hpsearch.problems.example(n=20)
HUGE = 10**12


@pytest.mark.parametrize(
    "request_",
    [
        lambda: GPRegressor(sampler="grid", n_trials=HUGE).fit(X, y),
        lambda: GPRegressor(n_restarts=HUGE).fit(X, y),
        lambda: GPRegressor(n_jobs=HUGE).fit(X, y),
        lambda: GPRegressor().fit(X, y).sample_y(X, HUGE),
        lambda: GPRegressor().fit(X, y).main_effects(n_points=HUGE),
        lambda: hpsearch.AdditiveGPRegressor(HUGE).fit(X, y),
        lambda: hpsearch.objectives.CLML(n_subsets=HUGE),
        lambda: hpsearch.compare(X, y, n_trials=HUGE),
        lambda: hpsearch.select_structure(X, y, n_trials=HUGE),
    ],
)
def test_absurd_counts_are_refused(request_):
    with pytest.raises(InputError, match=str(HUGE)):
        request_()


def test_a_comparison_refuses_an_exact_model_that_could_not_take_all_rows(tmp_path):
    rows = np.random.default_rng(0).random((21_000, 3))
    with pytest.raises(InputError, match="exact GP on 21,000 distinct rows"):
        hpsearch.compare(rows[:, :2], rows[:, 2], models=["local", "matern52"], storage=tmp_path / "s.db")
    assert not list(tmp_path.iterdir())


def test_running_out_of_memory_ends_in_a_message(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(AutoGPRegressor, "fit", lambda *_: np.empty(2**58))
    X.join(y).to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(SystemExit, match="2"):
        main(["fit", str(tmp_path / "table.csv"), "--out", str(tmp_path / "model.npz")])
    assert "Error: The memory ran out." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("system", "line"),
    [
        ("posix", "fit 'C:\\my data\\' 'a\"b' T=5 'x&y'"),
        ("nt", 'fit "C:\\my data\\\\" "a""b" T=5 "x&y"'),
    ],
)
def test_commands_are_quoted_for_the_system(system, line, monkeypatch):
    monkeypatch.setattr(wording, "os", type("os", (), {"name": system}))
    assert wording.shell_line(["fit", "C:\\my data\\", 'a"b', "T=5", "x&y"]) == line
