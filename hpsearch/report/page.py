"""A report is written as one HTML file that needs nothing else: no scripts, fonts or pictures to fetch."""

import html
import io
import re
import warnings
from pathlib import Path

import matplotlib as mpl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from hpsearch import outputs
from hpsearch.report import sections, wording
from hpsearch.report.content import ReportContent
from hpsearch.text.wording import counted
from hpsearch.version import __version__


def write_report(content: ReportContent, path: str | Path) -> Path:
    page = render(content)
    with outputs.REPORT.writing(path) as file:
        file.write(page.encode())
    return Path(path)


def subject_of(path: Path) -> tuple[str, str] | None:
    """Return the target and the source that the report at `path` names, if there is one."""
    heading = r'<h1>Predicting <bdi>(.*?)</bdi></h1>\s*(?:<p class="source">(.*?)</p>)?'
    found = path.is_file() and re.search(heading, path.read_text("utf-8", "replace"), re.DOTALL)
    return (html.unescape(found[1]), html.unescape(found[2] or "")) if found else None


def render(content: ReportContent) -> str:
    templates = Environment(
        loader=PackageLoader("hpsearch.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        wording.cell,
        wording.compact,
        counted,
        wording.duration,
        wording.number,
        wording.percent,
    )
    templates.filters |= {function.__name__: function for function in (*filters, inline_svg)}
    with warnings.catch_warnings():
        # The browser draws the letters, with its own fonts; matplotlib only measures them.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not support")
        return templates.get_template("report.html").render(
            content=content,
            version=__version__,
            verdict=sections.verdict(content),
            data=sections.data(content),
            members=sections.members(content),
            accuracy=sections.accuracy(content),
            drivers=sections.drivers(content),
            methods=sections.methods(content),
            limits=sections.limits(content),
            suggestions=sections.suggestions(content),
        )


def inline_svg(figure: Figure, description: str) -> Markup:
    """Return the figure as an element of the page. Its text stays text, which matplotlib escapes."""
    buffer = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": description, "savefig.bbox": None}):
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    size, body = re.split(r"<svg [^>]*(viewBox=\"[^\"]*\")[^>]*>", buffer.getvalue(), maxsplit=1)[1:]
    # Every figure numbers its groups from 1, and a page may not repeat an id.
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    return Markup(f'<svg {size} role="img" aria-label="{escape(description)}">{body}')
