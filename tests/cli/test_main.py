import importlib
import subprocess
import sys

import pytest

from hpsearch.cli import COMMANDS
from hpsearch.version import __version__


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_explains_itself(run, command):
    assert command in run("--help").out
    finished = run(command, "--help")
    assert finished.status == 0 and f"hpsearch {command}" in finished.out


def test_version(run):
    assert run("--version") == (0, f"hpsearch {__version__}\n", "")


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "hpsearch", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "pandas", "sklearn", "optuna", "sqlalchemy"}


@pytest.mark.parametrize(("name", "cause"), [("absent.csv", "No such file"), (".", "directory")])
def test_a_file_that_cannot_be_opened_is_one_message(run, tmp_path, name, cause):
    status, out, err = run("fit", tmp_path / name, "--out", tmp_path / "model.npz")
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err


def test_an_unknown_option_is_bad_input(run):
    finished = run("fit", "table.csv", "--taget", "y")
    assert finished.status == 2 and "--target" in finished.err


def test_ctrl_c_is_quiet(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(importlib.import_module("hpsearch.cli.fit"), "checked_table", interrupt)
    status, out, err = run("fit", "table.csv")
    assert (status, out, err.strip()) == (130, "", "")
