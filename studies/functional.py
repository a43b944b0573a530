"""Which sampler chooses the best structure for a model of curves, and at what cost?"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hpsearch import FunctionalGPRegressor, plots, problems, read_table, select_structure
from hpsearch.gp.trace import clock
from hpsearch.report import style
from studies import common

SEARCHES = {
    "ants": {},
    "ants, revisiting": {"colony": {"revisit": True}},
    "tpe": {"sampler": "tpe"},
    "random": {"sampler": "random"},
}
ON_SPECTRA = {"ants, no derivatives": {"derivatives": 0}}
MANUALS_CONSTRAINTS = {
    "keep": ["x1", "x2", "f2"],
    "distances": {"f2": "by_index"},
    "dimensions": {"f2": 4},
    "max_dimensions": {"f1": 5},
    "bases": {"f1": "splines"},
    "kernels": ["matern52", "rbf"],
}
PUBLISHED = [
    (problems.bb3(), [], "2.841058", "2, 2, 2.5804, 3.0370"),
    (problems.bb3(), ["f1", "f2"], "26.743784", "0.7555, 0.2091"),
    (problems.bb3(), ["x1", "x2"], "40.291940", "0.4093, 3.0370"),
    (problems.bb7(), [], "205.6406", ""),
]
PUBLISHED_Q2 = 0.939
TECATOR_AIM = 0.5
METHOD = (
    "Q2 is the leave-one-out score that the search maximises, and seconds are processor time. BB3 and BB7 "
    "are tested on 1,000 new uniform rows. Revisiting ants may repeat a structure, as funGp's do. Each run "
    "is in [runs.csv](runs.csv)."
)
TECATOR = (
    "Tecator is the fat content of meat from 100 absorbances, recorded on a Tecator Infratec Food and Feed "
    "Analyzer (Tecator AB; Borggaard and Thodberg 1992). Structures are chosen on rows 1 to 172 and tested "
    "on rows 173 to 215. Its header gives an RMSE of 0.36 for a Bayesian neural network and 2.78 for a "
    "linear model. The test rows are not wholly unseen by the design: derivatives were made part of the "
    "default search, on cross-validation within the training rows, after a search without them had been "
    "tested."
)


@dataclass(frozen=True)
class Task:
    name: str
    curves: dict
    train: tuple
    test: tuple
    searches: dict


def tasks(data: Path | None) -> Iterator[Task]:
    for problem in (problems.bb3(), problems.bb7()):
        yield Task(problem.name.upper(), problem.curves, problem.published(), problem.sample(1000), SEARCHES)
    if data:
        table = read_table(data / "functional" / "csvtecator.csv")
        train, test = (
            (rows.filter(like="absorbance"), rows["fat"]) for rows in (table[:172], table[172:215])
        )
        yield Task("Tecator", {"spectrum": "absorbance_*"}, train, test, SEARCHES | ON_SPECTRA)


def reproduced() -> Iterator[dict]:
    for problem, ignore, loss, scales in PUBLISHED:
        model = FunctionalGPRegressor.like_fungp(problem.curves, ignore=ignore).fit(*problem.published())
        yield {
            "table": problem.name.upper() + f" without {' and '.join(ignore)}" * bool(ignore),
            "funGp's -LML": loss,
            "ours": f"{model.objective_value_:.6f}",
            "funGp's length scales": scales,
            "our length scales": ", ".join(f"{scale:.4f}" for scale in model.params_.values()),
        }


def compare(task: Task, n_seeds: int, n_trials: int, out: Path) -> Iterator[dict]:
    """The default search with the first seed is also drawn, and scored on rows it never saw."""
    for search, options in task.searches.items():
        for seed in range(n_seeds):
            started = clock()
            found = select_structure(
                *task.train, task.curves, n_trials=n_trials, random_state=seed, **options
            )
            seconds, shown = clock() - started, not options and not seed
            if shown and task.name == "BB7":
                style.save_png(plots.structure_quality(found), out / "quality.png")
                style.save_png(plots.structure_evolution(found), out / "evolution.png")
            yield {
                "table": task.name,
                "search": search,
                "seed": seed,
                "q2": found.q2,
                "held_out_q2": found.held_out_q2 if shown else np.nan,
                "test_q2": found.model.score(*task.test),
                "test_rmse": common.rmse(found.model.predict(task.test[0]), task.test[1]),
                "fits": found.n_explored,
                "seconds": seconds,
                "sampler_seconds": found.history["sampler_seconds"].sum(),
                "structure": str(found.structure),
            }


def timings(n_seeds: int, n_trials: int) -> Iterator[dict]:
    problem = problems.bb7()
    select = partial(select_structure, *problem.published(), problem.curves, n_trials=n_trials)
    select(n_trials=10)  # imports
    calls = {
        "default search": lambda seed: select(random_state=seed),
        "with the manual's constraints": lambda seed: select(random_state=seed, **MANUALS_CONSTRAINTS),
        "default search and its held-out score": lambda seed: select(random_state=seed).held_out_q2,
    }
    for name, call in calls.items():
        seconds = [common.seconds(partial(call, seed)) for seed in range(n_seeds)]
        yield {"BB7": name, "median seconds": np.median(seconds), "slowest": max(seconds)}


def draw(runs: pd.DataFrame, path: Path) -> None:
    with style.house_style():
        figure, panels = style.panels(runs["table"].nunique(), height=2.9)
        looks = dict(
            zip(runs["search"].unique(), zip(style.COLOURS, style.MARKERS, strict=False), strict=False)
        )
        keys = {}
        for axes, (table, rows) in zip(panels, runs.groupby("table", sort=False), strict=True):
            for search, own in rows.groupby("search", sort=False):
                colour, marker = looks[search]
                (keys[search],) = axes.plot(
                    own["seconds"], own["test_rmse"], marker, color=colour, alpha=0.7, mew=0
                )
            axes.set(title=table, xlabel="Processor seconds", yscale="log", xlim=(0, None))
            style.log_ticks(axes.yaxis)
        panels[0].set_ylabel("RMSE on test rows")
        style.legend(figure, zip(keys.values(), keys, strict=True), loc="outside lower center", ncols=5)
    style.save_png(figure, path)


def summarised(runs: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Q2": ("q2", lambda q2: f"{q2.median():.5f}"),
        "lowest Q2": ("q2", lambda q2: f"{q2.min():.5f}"),
        "test RMSE": ("test_rmse", "median"),
        "its range": ("test_rmse", lambda rmse: f"{rmse.min():.3g} to {rmse.max():.3g}"),
        "structures fitted": ("fits", "median"),
        "seconds": ("seconds", "median"),
        "of which sampler": ("sampler_seconds", "median"),
    }
    return runs.groupby(["table", "search"], sort=False).agg(**columns).reset_index()


def tecator_verdict(runs: pd.DataFrame) -> str:
    rmse = runs.query("table == 'Tecator' and search == 'ants'")["test_rmse"]
    if rmse.empty:
        return "Tecator was not run: it needs `--data`."
    return (
        f"{TECATOR} The default search's RMSE is {rmse.median():.3f} at the median, and {TECATOR_AIM} or "
        f"less in {(rmse <= TECATOR_AIM).sum()} of {len(rmse)} seeds."
    )


def write_page(out: Path, n_trials: int) -> None:
    runs = pd.read_csv(out / "runs.csv")
    default = runs.query("table == 'BB7' and search == 'ants'")["q2"]
    honest = runs.dropna(subset="held_out_q2")[["table", "structure", "q2", "held_out_q2", "test_q2"]]
    common.write_page(
        out / "README.md",
        "# Curves and structure selection",
        "Written by `python -m studies.functional --data DIR`; `--timing` repeats the last table alone. "
        + common.hardware(),
        "## funGp's numbers",
        "`FunctionalGPRegressor.like_fungp` on the tables of Betancourt, Bachoc and Klein (2020).",
        pd.DataFrame(reproduced()),
        "## Samplers",
        f"Medians over {len(default)} seeds of {n_trials} trials. {METHOD}",
        summarised(runs),
        "![Test error against cost](samplers.png)",
        f"On BB7 the default search reaches funGp's Q2 of {PUBLISHED_Q2} in "
        f"{(default >= PUBLISHED_Q2).sum()} of {len(default)} seeds, with this package's default fit.",
        tecator_verdict(runs),
        "## How much the best score flatters",
        "The default search with seed 0: its best Q2, that of nested searches, and that on the test rows.",
        common.markdown(honest.set_axis(["table", "structure", "best", "held out", "test"], axis=1), 4),
        "![The chosen model on BB7](quality.png)\n![The search on BB7](evolution.png)",
        "## Wall-clock time",
        f"Over {len(default)} seeds, in one process. The funGp manual quotes about 15 seconds for its "
        "constrained search, on other hardware.",
        pd.read_csv(out / "timing.csv"),
    )


def main(args: argparse.Namespace) -> None:
    out, (n_seeds, n_trials) = common.out_folder(args), (1, 10) if args.quick else (10, 150)
    if not (args.timing and (out / "runs.csv").exists()):
        runs = pd.DataFrame(
            [row for task in tasks(args.data) for row in compare(task, n_seeds, n_trials, out)]
        )
        runs.to_csv(out / "runs.csv", index=False, float_format="%.7g")
        draw(runs, out / "samplers.png")
    pd.DataFrame(timings(n_seeds, n_trials)).to_csv(out / "timing.csv", index=False, float_format="%.3g")
    write_page(out, n_trials)


if __name__ == "__main__":
    parser = common.options("functional", __doc__)
    parser.add_argument("--timing", action="store_true", help="keep the stored runs, and only time BB7 again")
    main(parser.parse_args())
