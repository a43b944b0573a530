import re
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from hpsearch import FunctionalGPRegressor, GPRegressor
from hpsearch.report import sections
from hpsearch.report.glossary import glossary
from hpsearch.report.page import render, write_report

MARKUP = "<script>alert(1)</script>"
NAMES = ["$a$ in $", "_hidden", "温度 (°C)", "حرارة", "very " * 40 + "long", f'"></svg>{MARKUP}', "{{ 7*7 }}"]


class Page(HTMLParser):
    """The text of each section, the texts of each figure, and every tag."""

    def __init__(self, html):
        super().__init__()
        self.sections, self.figures, self.tags, self._section, self._in_svg = {}, [], [], None, False
        self.feed(html)
        self.sections = {name: " ".join(text.split()) for name, text in self.sections.items()}

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "section":
            self._section = dict(attrs)["id"]
            self.sections[self._section] = ""
        if tag == "svg":
            self._in_svg = True
            self.figures.append([])

    def handle_endtag(self, tag):
        self._in_svg &= tag != "svg"

    def handle_data(self, data):
        if self._in_svg:
            self.figures[-1].append(data)
        elif self._section:
            self.sections[self._section] += f" {data}"


@pytest.fixture(scope="module")
def awkward(make_content):
    """A full report in which every piece of the user's text is one that software tends to misread."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((60, len(NAMES))), columns=NAMES)
    y = X.iloc[:, :4].sum(axis=1).rename(f"${MARKUP}$")
    X["kind"] = rng.choice(["$x^$", "_y", MARKUP], 60)
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 900, 60), "D")
    y += (X["kind"] == "_y") + (X["day"].dt.year - 2024) / 2
    return make_content(
        samplers=("_own", "$tpe$"),
        target=y.name,
        verdict=f"Use it. {MARKUP}",
        model=GPRegressor(n_restarts=0).fit(X, y),
        **dict.fromkeys(["source", "command", "suggestions_note"], MARKUP),
        drop_check=f"Leaving out 3 of the 9 inputs {MARKUP}",
        **{part: [f"{part} {MARKUP}"] for part in ("data_notes", "protocol", "cuts", "limits")},
        failures=pd.DataFrame({"method": ["lml · _own"], "repeat": 0, "reason": f"reason {MARKUP}"}),
        suggestions=X.head(7),
    )


@pytest.fixture(scope="module")
def html(awkward, tmp_path_factory):
    return write_report(awkward, tmp_path_factory.mktemp("out") / "new" / "report.html").read_text("utf-8")


def test_sections_come_in_the_order_a_manager_needs(html):
    assert list(Page(html).sections) == [
        "verdict",
        "data",
        "accuracy",
        "drivers",
        "cost",
        "limits",
        "suggestions",
    ]


def test_every_part_of_the_content_is_shown(html, awkward):
    page = Page(html).sections
    assert "Use it." in page["verdict"]
    assert "60 rows and 9 inputs" in page["data"]
    assert "90 predictions" in page["accuracy"]
    assert all(method in page["cost"] for method in awkward.leaderboard["method"])
    assert "Baseline: linear model 4.00" in page["cost"]
    assert "Leaving out 3 of the 9 inputs" in page["drivers"]
    assert all(f"{part} {MARKUP}" in page["limits"] for part in ("cuts", "limits", "reason"))
    assert f"{awkward.suggestions['day'].iloc[6]:%Y-%m-%d}" in page["suggestions"]


def test_users_text_stays_text(html):
    page = Page(html)
    assert "script" not in {tag for tag, _ in page.tags}
    assert all(name in page.sections["data"] for name in NAMES)
    drawn = {text for figure in page.figures for text in figure}
    assert {*NAMES[:4], "{{ 7*7 }}", "$x^$", "_y", "_own", "$tpe$"} <= drawn


def test_the_page_needs_no_other_file(html):
    page = Page(html)
    links = {
        value for _, attrs in page.tags for name, value in attrs.items() if name.endswith(("href", "src"))
    }
    ids = [attrs["id"] for _, attrs in page.tags if "id" in attrs]
    assert links - {"data:,"} <= {f"#{name}" for name in ids}
    assert len(ids) == len(set(ids))
    assert not re.search(r"https?:|@import|url\((?!#)", html)
    assert len(page.figures) == 7


def test_the_same_content_gives_the_same_page_whatever_the_users_matplotlib_settings(make_content):
    content = make_content(anytime=None, held_out=None)
    plain = render(content)
    with mpl.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight", "ytick.right": True}):
        before = dict(mpl.rcParams.find_all("^(?!backend$)"))
        assert render(content) == plain
        assert dict(mpl.rcParams.find_all("^(?!backend$)")) == before


def test_a_hundred_methods_are_all_listed_and_those_worth_choosing_are_not_folded_away(make_content):
    content = make_content(models=tuple("abcdefghij"), samplers=tuple("vwxyz"), repeats=1)
    html, board = render(content), content.leaderboard
    unfolded = html.partition("<details>")[0].partition("Leaderboard")[2]
    assert all(method in html for method in board["method"])
    assert all(method in unfolded for method in [content.recommended, *board["method"][board["pareto"]]])
    assert not re.search(r"\bnan\b|± \W", html)


def test_when_every_run_failed_the_reasons_and_the_baselines_are_still_shown(make_content):
    content = make_content(recommended=None, anytime=None, held_out=None, verdict="Every run failed.")
    board = content.leaderboard.assign(rmse=np.nan, rmse_std=np.nan, seconds=np.nan, n_runs=0, n_failed=3)
    failures = content.runs.assign(reason="Out of memory.")
    board = board.assign(pareto=False, tied_with_best=False)
    page = Page(render(replace(content, leaderboard=board, failures=failures)))
    assert "12 of 12 runs failed" in page.sections["limits"]
    assert page.sections["limits"].count("Out of memory.") == 1
    assert page.sections["cost"].count("3 failed") == 4
    assert "Baseline: mean" in page.figures[0]


def test_a_model_of_curves_alone_has_drivers_but_no_main_effects(make_content):
    X = np.random.default_rng(0).random((30, 6))
    model = FunctionalGPRegressor({"spectrum": range(6)}).fit(X, X.sum(axis=1))
    drivers = Page(render(make_content(model=model, anytime=None, held_out=None))).sections["drivers"]
    assert "depends most on spectrum." in drivers
    assert "Main effects" not in drivers


def test_a_constant_target(make_content):
    content = make_content(model=GPRegressor().fit(np.arange(9.0)[:, None], np.full(9, 5.0)))
    perfect = {
        name: getattr(content, name).assign(rmse=0.0) for name in ("leaderboard", "baselines", "anytime")
    }
    held_out = content.held_out.assign(measured=5.0, mean=5.0, lower=5.0, upper=5.0)
    page = Page(render(replace(content, held_out=held_out, **perfect))).sections
    assert "the same in every row" in page["verdict"]
    assert "No input has a noticeable effect" in page["drivers"]
    assert "held 100% of the measurements" in page["accuracy"]


def test_intervals_that_fail_only_at_high_values_are_called_out(make_content):
    content = make_content()
    table = content.held_out
    assert "too narrow at high" not in sections.accuracy(content)["finding"]
    lower = table["lower"].mask(table["mean"].rank() > 75, 1000)
    narrow = replace(content, held_out=table.assign(lower=lower, upper=np.maximum(lower, table["upper"])))
    assert "too narrow at high values" in sections.accuracy(narrow)["finding"]


def test_a_model_no_better_than_a_baseline_is_not_shown_as_good_news(make_content):
    content = make_content()
    assert sections.verdict(content)["good_news"]
    worse = sections.verdict(replace(content, baselines=content.baselines.assign(rmse=[1.0, 10.0])))
    assert not worse["good_news"]
    assert worse["gain"] == pytest.approx(1 - worse["chosen"].rmse)


def test_the_names_that_were_compared_are_explained_and_no_others(make_content):
    board = make_content(models=("rbf-iso", "my own"), objectives=("loo",), samplers=("tpe",)).leaderboard
    entries = glossary(board)
    assert [entry[:2] for entry in entries] == [
        ("rbf-iso", "model"),
        ("loo", "objective"),
        ("tpe", "sampler"),
    ]
    assert "share one length scale" in entries[0][2]
