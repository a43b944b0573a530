"""Section 4.1 and appendix C: one input."""

from pathlib import Path

import numpy as np
import pandas as pd

from hpsearch import GPObjective, GPRegressor, plots
from hpsearch.report.style import PALE, log_ticks, save_png
from studies import common
from studies.reproduction import protocol, published
from studies.reproduction.protocol import NO_NOISE, OBJECTIVES, Experiments

ROWS = [2, 5, 10, 15, 25, 40]
MANY_RESTARTS = 20
SCANNED = (0.5, 5.0)
# The setting that each figure varies, and what the thesis reads from its own picture.
FIGURES = {
    "4.1": ({"rows": [2, 3, 4, 6, 8, 10, 12, 15, 20, 25, 30, 35, 40]}, "LML above 2; CLML and LOO near 1.5"),
    "4.2": ({"noise": [NO_NOISE, 0.01, 0.1, 0.2], "rows": ROWS}, "LML from 2.2 to 2.6; the others nearer 1"),
    "4.3": ({"n_restarts": [1, 2, 3, 5, 10], "rows": ROWS}, "restarts matter most to LOO, hardly to LML"),
    "4.4": ({"feature_scale": [0.5, 1.0, 2.0, 5.0, 10.0], "rows": ROWS}, "slower sines give longer scales"),
    "4.5": ({"signal_variance": [0.5, 1.0, 3.0, 5.0], "rows": ROWS}, "LML separates them; CLML is erratic"),
    "4.6": ({"start": [0.5, 1.0, 3.0, 5.0], "rows": ROWS}, "the start matters little"),
    "4.7": (
        {"rows": [10], "n_restarts": [2, 3, 5, 10, 20, 50]},
        "LML and CLML near 2.2, LOO near 2.3, at an unstated size",
    ),
}


def tables(experiments: Experiments) -> list[str | pd.DataFrame]:
    over = {"noise": [NO_NOISE, 0.1], "n_restarts": [1, MANY_RESTARTS], "rows": [10, 25, 50, 100]}
    runs = experiments.run("tables 4.1 and 4.2", protocol.sine_with_test, **over)
    means = runs.groupby(["noise", "n_restarts", "objective", "rows"]).mean()
    theirs = published.ONE_INPUT

    def ours(column: str, noise: float, restarts: int) -> pd.Series:
        wanted = [(noise, restarts, *cell) for cell in theirs.index]
        return means[column].reindex(wanted).set_axis(theirs.index)

    errors, scales = {}, {}
    for error in ("rmse", "mae"):
        errors |= {
            f"{error.upper()}, published": theirs[error],
            f"{error.upper()}, ours": ours(error, NO_NOISE, 1),
        }
    for kind, noise in {"noise-free": NO_NOISE, "noisy": 0.1}.items():
        scales[f"{kind}, published"] = theirs[kind]
        scales[f"{kind}, ours"] = ours("length scale", noise, 1)
        scales[f"{kind}, {MANY_RESTARTS} restarts"] = ours("length scale", noise, MANY_RESTARTS)
    gaps = pd.concat([(scales[f"{k}, ours"] - theirs[k]).abs() for k in ("noise-free", "noisy")])
    close = (gaps < 0.001).groupby("objective", sort=False).sum()
    return [
        "## Table 4.1: error without noise",
        f"Against the sine at {len(protocol.TEST_POINTS)} even points; the thesis does not give its own. "
        f"The lowest published RMSE is that of {_winners(theirs['rmse'])}. The lowest of ours is that of "
        f"{_winners(errors['RMSE, ours'])}.",
        pd.DataFrame(errors).reset_index(),
        "## Table 4.2: the learned length scale",
        "Of each objective's 8 entries, these come within 0.001 of the published: "
        + ", ".join(f"{count} for `{objective}`" for objective, count in close.items())
        + ". CLML's depend on its random subsets, which are not published.",
        common.markdown(pd.DataFrame(scales).round(4).reset_index(), digits=5),
    ]


def _winners(errors: pd.Series) -> str:
    best = errors.dropna().unstack("objective").idxmin(axis="columns")
    return ", ".join(f"`{objective}` at {rows}" for rows, objective in best.items()) + " rows"


def landscape(out: Path) -> list[str | pd.DataFrame]:
    """Where the thesis reports its starting point, and a dense scan as a check on our own search."""
    X, y = protocol.sine(100, protocol.SEEDS[0])
    objectives, studies, rows = {}, {}, []
    for name in OBJECTIVES:
        model = protocol.model().set_params(objective=name, n_restarts=MANY_RESTARTS).fit(X, y)
        options = {key: getattr(model, key) for key in ("noise", "signal_variance", "mean", "normalize")}
        objective = objectives[name] = GPObjective(X, y, name, model.kernel, **options)
        studies[name] = model.study_
        scan = pd.Series({x: objective.value(np.log([x])) for x in np.geomspace(*SCANNED, 300)})
        rows.append(
            {
                "objective": name,
                "value at 1.0": objective.value(np.zeros(1)),
                "our search ends at": model.length_scales_[0],
                "value there": model.search_.best_value,
                "a scan's best is at": scan.idxmin(),
                "its value": scan.min(),
            }
        )
    figure = plots.landscape(objectives, studies, resolution=150)
    for axes, row in zip(figure.axes, rows, strict=True):
        best, depth = row["value there"], row["value at 1.0"] - row["value there"]
        axes.set(xlim=SCANNED, ylim=(best - 0.2 * depth, best + 2.5 * depth))
        log_ticks(axes.xaxis)
        axes.axvline(1.0, color="black", linewidth=0.9, linestyle="--")
    save_png(figure, out / "landscape.png")
    return [
        "## What a converged search finds",
        "The thesis concludes that CLML and LOO recover the true length scale, since both give 1.0000 at 100 "
        "noise-free points. But 1.0 is also where its optimiser starts (dashed), and a sine has no true RBF "
        "length scale: see [recovery](../recovery/README.md) for data that has. Here are the objectives "
        "themselves on the first seed, lower being better. LOO's value is the logarithm of its error.",
        "![The three objectives against the length scale](landscape.png)",
        common.markdown(pd.DataFrame(rows), digits=4),
    ]


def figures(experiments: Experiments, out: Path) -> list[str]:
    blocks = []
    for number, (over, reading) in FIGURES.items():
        runs = experiments.run(f"figure {number}", protocol.sine, **over)
        *varied, x = over
        line = varied[0] if varied else None
        figure = plots.facets(runs, x, "length scale", line=line, panel="objective", centre="mean", log="y")
        save_png(figure, out / f"figure-{number}.png", dpi=110)
        last = (
            runs[runs[x] == runs[x].max()].groupby(["objective", *varied], sort=False)["length scale"].mean()
        )
        found = ", ".join(f"{name.upper()} {_span(last.loc[[name]])}" for name in OBJECTIVES)
        blocks += [
            f"## Figure {number}: by {' and '.join(f'`{setting}`' for setting in over)}",
            f"Published: {reading}. Ours, at `{x}` = {runs[x].max()}: {found}.",
            f"![Learned length scales](figure-{number}.png)",
        ]
    return blocks


def _span(values: pd.Series) -> str:
    low, high = f"{values.min():.2f}", f"{values.max():.2f}"
    return low if low == high else f"{low} to {high}"


def _free_variance(noise: float, start: float, start_variance: float) -> GPRegressor:
    options = {"signal_variance": "learn", "start_from": {"signal_variance": start_variance}, "n_restarts": 0}
    return protocol.model(noise, start).set_params(**options)


def _variance_and_likelihood(model: GPRegressor) -> dict[str, float]:
    return {"signal variance": model.signal_variance_, "LML": model.log_marginal_likelihood_}


def appendix(experiments: Experiments, out: Path) -> list[str | pd.DataFrame]:
    theirs, seed = published.TABLE_C1, protocol.SEEDS[0]
    over = {"rows": 10} | {name: theirs.index.unique(name) for name in theirs.index.names}
    runs = experiments.sweep(
        "table C.1", protocol.sine, over, _free_variance, seeds=[seed], measure=_variance_and_likelihood
    )
    ours = runs.set_index(theirs.index.names)[theirs.columns]
    both = theirs.add_suffix(", published").join(ours.add_suffix(", ours"))

    model = protocol.model(start=0.1).fit(*protocol.sine(4, seed, feature_scale=0.001))
    figure = plots.posterior(model, limits=(0, 2 * np.pi), n_samples=0)
    figure.axes[0].axhspan(-1, 1, color=PALE, alpha=0.35, linewidth=0, zorder=0)
    save_png(figure, out / "figure-C.1.png", dpi=110)
    return [
        "## Table C.1: the start, with the signal variance learned",
        "One table of 10 points. The thesis does not say which, so ours is that of the first seed and the "
        "values are not expected to agree. What compares is how far the result depends on the start: the "
        "published noise-free searches from 0.5 and 1.0 never leave it. Ours have no random restart, but "
        "also try the default signal variance.",
        common.markdown(both.reset_index(), digits=4),
        "## Figure C.1: four points of a very fast sine",
        "`sin(x / 0.001)` fills the grey band. Four points of it look like noise, or by chance like a slow "
        f"curve. On the first seed the length scale ends at {model.length_scales_[0]:.3g} and the LML at "
        f"{model.log_marginal_likelihood_:.4f}; published, on other points: {published.FIGURE_C1_LML}.",
        "![The posterior from four points](figure-C.1.png)",
    ]
