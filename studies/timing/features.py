"""Each public feature, through Python and the command line, on a small table and at ten times the usual."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

import hpsearch
from studies.common import seconds

Timed = Iterator[tuple[str, Callable[[], object]]]
QUERIES_PER_ROW = 100


def command(*arguments: object) -> Callable[[], object]:
    line = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def start_up() -> Timed:
    yield "python -c pass", command("-c", "pass")
    yield "import hpsearch", command("-c", "import hpsearch")
    yield "`hpsearch --help`", command("-m", "hpsearch", "--help")
    yield "from hpsearch import GPRegressor", command("-c", "from hpsearch import GPRegressor")


def features(n: int, folder: Path, cli: bool) -> Timed:
    (X, y), (new, new_y) = (
        hpsearch.problems.example(n, seed=5),
        hpsearch.problems.example(QUERIES_PER_ROW * n, seed=6),
    )
    data, queries, saved, out = (folder / name for name in ("data.csv", "queries.csv", "model.npz", "out"))
    X.assign(y=y).to_csv(data, index=False)
    new.to_csv(queries, index=False)
    model, few = hpsearch.GPRegressor(), {"objectives": "map", "samplers": "gradient", "n_repeats": 3}
    yield "read_table, 100 queries a row", lambda: hpsearch.read_table(queries)
    yield "fit", lambda: model.fit(X, y)
    yield "predict, 100 queries a row", lambda: model.predict(new)
    yield "predict_interval, 10 queries a row", lambda: model.predict_interval(new[: 10 * n])
    yield "update with 5 rows", lambda: model.update(new[:5], new_y[:5])
    yield "relevance", model.relevance
    yield "suggest 3", lambda: hpsearch.suggest(X, y, direction="maximize", n=3)
    yield "save", lambda: model.save(saved)
    yield "load", lambda: hpsearch.load(saved)
    yield (
        "compare, 1 method x 3 repeats",
        lambda: hpsearch.compare(X, y, storage=folder / "studies.db", **few),
    )
    yield (
        "load_comparison and report",
        lambda: hpsearch.load_comparison(folder / "studies.db").report(folder / "r.html"),
    )
    if cli:
        few_flags = ("--objectives", "map", "--samplers", "gradient", "--repeats", 3, "--jobs", 1)
        for name, *arguments in (
            ("fit", data, "--target", "y", "--out", saved),
            ("predict", saved, data),
            ("suggest", data, "--target", "y", "--maximize"),
            ("compare", data, "--target", "y", "--out", out, *few_flags),
            ("report", out),
        ):
            yield f"`hpsearch {name}`", command("-m", "hpsearch", name, *arguments)


def many_studies(count: int, folder: Path) -> Timed:
    X, y = hpsearch.problems.example(30)
    storage, methods = folder / "many.db", {"objectives": ["lml", "map"], "samplers": ["random", "sobol"]}
    yield (
        f"compare, {count:,} studies of 20 trials",
        lambda: hpsearch.compare(X, y, n_trials=20, n_repeats=count // 4, storage=storage, **methods),
    )
    yield "load_comparison of those, and its summary", lambda: hpsearch.load_comparison(storage).summary()


def timed(make: Callable[[Path], Timed], repeats: int = 1) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        return {name: seconds(call, repeats) for name, call in make(Path(folder))}


def sections(quick: bool) -> list[str | pd.DataFrame]:
    sizes = [20] if quick else [20, 50, 300, 3000]
    by_size = {f"{n:,} rows": timed(lambda folder, n=n: features(n, folder, cli=n > 20)) for n in sizes}
    if not quick:
        del by_size["20 rows"]  # the warm-up, which paid for the imports
    others = {} if quick else timed(lambda _: start_up(), repeats=5)
    others |= timed(lambda folder: many_studies(8 if quick else 1000, folder))
    return [
        "## Each feature, in seconds",
        "On the example table, which has 5 inputs. The commands include Python's start and their imports.",
        pd.DataFrame(by_size).rename_axis("feature").reset_index(),
        pd.Series(others, name="seconds").rename_axis("task").reset_index(),
    ]
