"""Sphinx's configuration. The site is laid out as the repository is, so that one link works in both."""

import inspect
import shutil
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))

import public  # noqa: E402

import hpsearch  # noqa: E402

project, release = "hpsearch", hpsearch.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/reference/*.rst", "dashboards/**.md"]
myst_heading_anchors = 4
smartquotes_action = "D"  # quotes stay straight, since many stand around values

default_role = "literal"
add_module_names = False
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_preserve_defaults = True
napoleon_google_docstring = False
napoleon_use_param = False
napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "hpsearch"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False

INTRODUCTIONS = {
    "estimators": "Every estimator has the methods and the fitted attributes of `GPRegressor`.",
    "functions": "These are the other names at the top level of `hpsearch`.",
    "results": "Functions and methods return these objects. You need not import or make them.",
}


def write_reference(app: Any) -> None:
    (folder := HERE.parent / "reference").mkdir(exist_ok=True)
    for page, members in public.pages().items():
        title = page.title() if page in INTRODUCTIONS else f"hpsearch.{page}"
        introduction = INTRODUCTIONS.get(page) or f"Import these from `{title}`."
        entries = [entry(name, value) for name, value in members.items()]
        text = "\n\n".join([f"{title}\n{'=' * len(title)}", introduction, *entries])
        (folder / f"{page}.rst").write_text(text + "\n", "utf-8")


def entry(name: str, value: Any) -> str:
    if not inspect.isclass(value):
        return f".. autofunction:: {name}"
    methods = [*public.methods_of(value), *public.HOOKS.get(value.__name__, [])]
    target = f"{value.__module__}.{name}()" if value in public.RESULTS else name
    return "\n\n".join([f".. autoclass:: {target}", *(f"   .. automethod:: {method}" for method in methods)])


def add_navigation(app: Any, name: str, source: list[str]) -> None:
    """Append the tables of contents here, since they would only clutter the pages in the repository."""
    if name == root_doc:
        source[0] += "\n" + (HERE / "navigation.md").read_text("utf-8")
    elif name == "dashboards/README":
        source[0] += "\n```{toctree}\n:hidden:\n:glob:\n\n*/*\n```\n"


def add_index(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Any) -> None:
    app.connect("builder-inited", write_reference)
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_index)
