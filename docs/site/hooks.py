"""Lay the site out as the repository is, so that one link works in both, and generate the reference."""

import json
from pathlib import Path
from typing import Any

import public
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[2]
SOURCES = ("README.md", "CHANGELOG.md", "LICENSE", "docs/*.md", "dashboards/**/*.*", "studies/**/*.py")
INTRODUCTIONS = {
    "estimators": "Every estimator has the methods and the fitted attributes of `GPRegressor`.",
    "functions": "These are the other names at the top level of `hpsearch`.",
    "results": "Functions and methods return these objects. You need not import or make them.",
}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        files.append(File(str(path.relative_to(ROOT)), str(ROOT), config.site_dir, config.use_directory_urls))
    for page, members in public.pages().items():
        heading = f"{page.title()}\n\n{INTRODUCTIONS[page]}" if page in INTRODUCTIONS else f"hpsearch.{page}"
        text = "\n\n".join([f"# {heading}", *(_entry(name, value) for name, value in members.items())])
        files.append(File.generated(config, f"reference/{page}.md", content=text))
    return files


def _entry(name: str, value: Any) -> str:
    members = [*public.methods_of(value), *public.HOOKS.get(value.__name__, [])]
    options = {"heading": name, "toc_label": value.__name__, "members": members, "inherited_members": members}
    return f"::: {value.__module__}.{value.__qualname__}\n    options: {json.dumps(options)}"
