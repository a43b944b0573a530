"""What the studies share: their options, the real tables, timing, and the page each one writes."""

import argparse
import os
import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_info

import hpsearch

DASHBOARDS = Path(__file__).parents[1] / "dashboards"
UCI = ("yacht", "energy", "concrete", "wine-red", "power", "protein")
MATERIALS = ("Perovskite", "P3HT", "AgNP")
CREDITS = (
    "Real tables: the UCI Machine Learning Repository (concrete: Yeh 1998; wine: Cortez et al. 2009), with "
    "the splits of Hernandez-Lobato and Gal; Perovskite (Sun et al. 2021), P3HT (Bash et al. 2021) and AgNP "
    "(Mekki-Berrada et al. 2021), collected by Liang et al. 2021."
)


def options(name: str, description: str | None, out: str = "") -> argparse.ArgumentParser:
    """The options every study takes. Add your own, then call `parse_args`."""
    parser = argparse.ArgumentParser(f"python -m studies.{name}", description=description)
    parser.add_argument("--quick", action="store_true", help="a tiny version, to see that it runs")
    out = out or f"default: dashboards/{name}"
    parser.add_argument("--out", type=Path, help=f"{out}, or results/{name} if --quick")
    parser.add_argument("--data", type=Path, help="the folder of real tables; see dashboards/README.md")
    parser.set_defaults(name=name)
    return parser


def out_folder(args: argparse.Namespace) -> Path:
    """A quick run must not overwrite the published figures."""
    folder = args.out or (Path("results") if args.quick else DASHBOARDS) / args.name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def real_table(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and target of one of `UCI` or `MATERIALS`."""
    if name in UCI:
        table = np.loadtxt(data / "uci" / name / "data.txt")
    else:
        table = hpsearch.read_table(data / "materials" / f"{name}_dataset.csv").to_numpy(float)
    return table[:, :-1], table[:, -1]


@dataclass(frozen=True)
class Split:
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def standard_splits(data: Path, name: str, count: int = 5) -> Iterator[Split]:
    """The published 90/10 splits of a UCI table."""
    X, y = real_table(data, name)
    for index in range(count):
        test = np.loadtxt(data / "uci" / name / f"index_test_{index}.txt", dtype=int)
        yield Split(np.delete(X, test, axis=0), np.delete(y, test), X[test], y[test])


def rmse(predicted: np.ndarray, measured: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - measured) ** 2)))


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall-clock time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def hardware() -> str:
    kernels = {library.get("architecture") for library in threadpool_info() if library["user_api"] == "blas"}
    return (
        f"Measured on {os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}, "
        f"NumPy {np.__version__}, BLAS kernels {' and '.join(sorted(map(str, kernels)))}."
    )


def markdown(table: pd.DataFrame, digits: int = 3) -> str:
    """A Markdown table of the columns; call `reset_index` first to show the index."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            large = 10**digits <= abs(value) < 1e9
            return "" if np.isnan(value) else f"{value:,.0f}" if large else f"{value:.{digits}g}"
        return str(value).replace("|", "\\|")

    rows = [table.columns, ["---"] * table.shape[1], *table.astype(object).itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)


def write_page(path: Path, *blocks: str | pd.DataFrame) -> None:
    """Paragraphs and tables as a Markdown page, which is printed too."""
    text = "\n\n".join(block if isinstance(block, str) else markdown(block) for block in blocks) + "\n"
    path.write_text(text, encoding="utf-8")
    print(text)
