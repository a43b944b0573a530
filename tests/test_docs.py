"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=lambda page: page.name)
@pytest.mark.filterwarnings("ignore::hpsearch.HpsearchWarning")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (script := tmp_path / "example.py").write_text(code_of(page), "utf-8")
    runpy.run_path(str(script), run_name="__main__")


def test_links_lead_somewhere():
    links = [
        (page, target)
        for page in [*PAGES, *(ROOT / "dashboards").rglob("*.md")]
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


def test_every_plot_is_in_the_manual():
    from hpsearch import plots

    names = [name for name, value in vars(plots).items() if callable(value)]
    manual = (ROOT / "docs" / "report.md").read_text("utf-8")
    assert names
    assert [name for name in names if f"`{name}(" not in manual] == []
