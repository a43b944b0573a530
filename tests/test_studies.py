"""Each study runs in its quick form, and writes its page."""

import runpy
import sys
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "studies").glob("*.py"))


@pytest.mark.parametrize("name", [path.stem for path in SCRIPTS if "__main__" in path.read_text("utf-8")])
@pytest.mark.filterwarnings(
    "ignore::hpsearch.HpsearchWarning", "ignore:.*found in sys.modules:RuntimeWarning"
)
def test_quick_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(tmp_path / "out")])
    runpy.run_module(f"studies.{name}", run_name="__main__", alter_sys=True)
    assert "| --- |" in (tmp_path / "out" / "README.md").read_text("utf-8")
