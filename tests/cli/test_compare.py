"""`compare`, `report` and `dashboard`."""

import json
import pickle
import re
import shlex
import shutil
import subprocess
import sys
import urllib.error
import urllib.request

import pandas as pd
import pytest

import hpsearch
from hpsearch.cli import main
from tests.search.conftest import postgres  # noqa: F401

SMALL = ("--objectives", "map", "--samplers", "gradient,random", "--trials", 8, "--repeats", 2, "--jobs", 1)
TARGET = "yield <b>*of*</b> [a](b) | $x$ www.example.invalid"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    X, y = hpsearch.problems.example(n=40)
    file = tmp_path_factory.mktemp("data") / "my reactor's table.csv"
    X[["temperature", "time"]].assign(**{TARGET: y}).to_csv(file, index=False)
    return file


@pytest.fixture(scope="module")
def results(data):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(list(map(str, ["compare", data, *SMALL, "--maximize", "--out", data.parent / "results"])))
    return data.parent / "results"


def test_the_folder_holds_the_database_runs_report_and_model(results, data):
    assert sorted(file.name for file in results.iterdir()) == [
        "model.npz",
        "report.html",
        "runs.csv",
        "studies.db",
    ]
    stored, X = hpsearch.load_comparison(results / "studies.db"), pd.read_csv(data)
    assert pd.read_csv(results / "runs.csv")["rmse"].tolist() == pytest.approx(stored.runs["rmse"].tolist())
    assert hpsearch.load(results / "model.npz").predict(X).tolist() == stored.model.predict(X).tolist()


def test_the_reports_command_repeats_the_comparison(run, results, data):
    before = hpsearch.load_comparison(results / "studies.db")
    program, *arguments = shlex.split(before.command)
    assert (program, arguments[1]) == ("hpsearch", str(data)) and "--maximize" in arguments
    status, out, _ = run(*arguments, "--format", "json")
    assert status == 0
    assert [row["seconds"] for row in json.loads(out)["leaderboard"]] == before.summary()["seconds"].tolist()


def test_without_data_the_example_gives_a_leaderboard_in_results(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = run("compare", *SMALL)
    assert status == 0 and (tmp_path / "results" / "report.html").exists()
    assert re.search(r"^gradient .* recommended", out, re.MULTILINE) and "baseline: mean" in out
    assert "4/4" in err and "4/4" not in out


def test_report_needs_the_database_alone(run, results, tmp_path):
    shutil.copy(results / "studies.db", tmp_path)
    assert run("report", tmp_path).status == 0
    assert (tmp_path / "report.html").read_bytes() == (results / "report.html").read_bytes()


def test_a_password_reaches_no_file_and_no_output(run, data, postgres, tmp_path):  # noqa: F811
    password = re.search(r"://\w+:(\w+)@", postgres)
    if password is None:
        pytest.skip("the test server has no password")
    status, out, err = run("compare", data, *SMALL, "--storage", postgres, "--out", tmp_path)
    assert status == 0 and ":***@" in (tmp_path / "report.html").read_text(encoding="utf-8")
    written = [file.read_text(encoding="latin-1") for file in tmp_path.iterdir()]
    assert password[1] not in "".join(
        [out, err, *written, str(pickle.dumps(hpsearch.load_comparison(postgres)))]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "--samplers", "tpee"], "Did you mean 'tpe'"),
        (["compare", "--target", "y"], "need DATA"),
        (["compare", "--maximize", "--minimize"], "not both"),
        (["compare", "--budget", "0"], "positive number of seconds"),
        (["compare", "--out", "taken/results"], "not a writable folder"),
        (["compare", "--storage", "taken"], "some other kind of file"),
        (["compare", "--models", "sparse", "--objectives", "loo", "--jobs", "1"], "must be 'map' or 'lml'"),
        (["report", "."], "no studies.db"),
        (["dashboard", "."], "no studies.db"),
        (["dashboard", "postgresql://me:secret@127.0.0.1/db"], "--storage URL"),
    ],
)
def test_bad_input_ends_in_one_message(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").write_text("This is not a database, nor a folder. " * 10)
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert message in err and "secret" not in err


@pytest.fixture(scope="module")
def summary_address(results):
    """Of the summary study's page, from a real `hpsearch dashboard`."""
    command = [sys.executable, "-m", "hpsearch", "dashboard", results, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as dashboard:
        try:
            yield next(line.split()[0] for line in dashboard.stderr if "SUMMARY" in line)
        finally:
            dashboard.terminate()


def test_the_dashboard_answers_to_local_names_only(summary_address):
    assert summary_address.startswith("http://127.0.0.1:")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(summary_address) as response:
        assert response.status == 200
    with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
        direct.open(urllib.request.Request(summary_address, headers={"Host": "example.invalid"}))
    refusal.value.close()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        yield browser


def local_page(browser, requests):
    """A page that notes, and does not send, any request for something outside this machine."""
    page = browser.new_page()
    page.set_default_timeout(90_000)
    outside = re.compile(r"^https?://(?!127\.0\.0\.1:)")
    page.route(outside, lambda route: (requests.append(route.request.url), route.abort()))
    return page


def test_a_browser_finds_the_verdict_and_the_figures_in_the_report(browser, results):
    result, requests = hpsearch.load_comparison(results / "studies.db"), []
    page = local_page(browser, requests)
    page.goto((results / "report.html").as_uri())
    assert page.inner_text("h1") == f"Predicting {TARGET}"
    text = " ".join(page.inner_text("body").split())
    for part in (
        str(result.recommendation),
        "linear model",
        "Suggested next experiments",
        result.command,
    ):
        assert part in text
    widths = page.eval_on_selector_all("figure :is(img, svg)", "all => all.map(one => one.clientWidth)")
    assert len(widths) >= 4 and min(widths) > 100
    assert not requests


def test_a_browser_finds_the_verdict_and_the_pareto_front_in_the_dashboard(browser, results, summary_address):
    result, page = hpsearch.load_comparison(results / "studies.db"), local_page(browser, [])
    page.goto(summary_address)
    page.get_by_text("Pareto Front").first.wait_for()
    page.locator(".js-plotly-plot").get_by_text("held-out RMSE").first.wait_for()
    page.locator("a[href$='/note']").click()
    page.get_by_role("cell", name="baseline: linear model").wait_for()
    verdict = page.locator("h2:text('Verdict') + p")
    assert verdict.inner_text().replace("\N{WORD JOINER}", "") == result.verdict
    assert verdict.locator("*").count() == 0
