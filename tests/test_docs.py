"""The examples in the manual and the docstrings run, and every public name is documented."""

import doctest
import inspect
import re
import runpy
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

import hpsearch
from docs.site import public

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "hpsearch").rglob("*.py"))
    if ">>>" in path.read_text("utf-8")
]
PUBLIC = {name: value for page in public.pages().values() for name, value in page.items()}
PUBLIC |= {
    f"{name}.{method}": getattr(value, method)
    for name, value in PUBLIC.items()
    for method in public.methods_of(value)
}


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=lambda page: page.name)
@pytest.mark.filterwarnings("ignore::hpsearch.HpsearchWarning")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    code = code_of(page)
    for block, name in re.findall(
        r"^```python\n(# (\w+\.py)\n.*?)^```", page.read_text("utf-8"), re.S | re.M
    ):
        (tmp_path / name).write_text(block, "utf-8")  # the page shows a file, which it then imports
        code = code.replace(block, "")
    (script := tmp_path / "example.py").write_text(code, "utf-8")
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_in_docstrings_run(module, tmp_path, monkeypatch):
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(import_module(module), globs={}):
        (folder := tmp_path / test.name).mkdir()
        monkeypatch.chdir(folder)
        runner.run(test)
    assert runner.tries
    assert not runner.failures


def sections_of(value):
    """Return the numpydoc sections of a docstring. A class does not inherit one here."""
    text = inspect.cleandoc(value.__doc__ or "") if inspect.isclass(value) else inspect.getdoc(value) or ""
    parts = re.split(r"^(\w+)\n-{3,}\n", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented(name):
    value, sections = PUBLIC[name], sections_of(PUBLIC[name])
    assert ">>>" in sections.get("Examples", "")
    if inspect.isclass(value):
        assert sections.keys() & {"Parameters", "Attributes"}
        if "Parameters" not in sections and (value in public.RESULTS or not hasattr(value, "get_params")):
            return  # users read its attributes, and do not make it
    elif inspect.signature(value).return_annotation is not None:
        assert sections.keys() & {"Returns", "Yields"}
    headings = re.findall(r"^\S[^:\n]*", sections.get("Parameters", ""), re.MULTILINE)
    documented = {word.strip(" *") for heading in headings for word in heading.split(",")}
    assert documented == inspect.signature(value).parameters.keys() - {"self"}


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


def test_editors_see_every_top_level_name():
    stub = (ROOT / "hpsearch" / "__init__.pyi").read_text("utf-8")
    assert sorted(re.findall(r"import (\w+) as \1$", stub, re.MULTILINE)) == sorted(hpsearch.__all__)


def test_no_class_name_has_two_meanings():
    sources = "\n".join(path.read_text("utf-8") for path in (ROOT / "hpsearch").rglob("*.py"))
    counts = Counter(re.findall(r"^class _?(\w+)", sources, re.MULTILINE))
    assert [name for name, count in counts.items() if count > 1] == []
