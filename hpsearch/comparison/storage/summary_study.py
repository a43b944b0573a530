"""The dashboard shows a comparison as one two-objective study, with the verdict as its note."""

import re

import pandas as pd
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial

from hpsearch.comparison.execution.store import Store, json_safe
from hpsearch.comparison.result import COSTS, PARTS, Comparison
from hpsearch.models.evaluate import SCORES
from hpsearch.report.wording import duration, number, percent

METRICS = ("seconds", "held-out RMSE")
MAX_METHODS_IN_NOTE = 40


def claim_summary(store: Store, name: str, key: str) -> str:
    """Create an empty summary study, in place of any that the same comparison left before."""
    store.delete(store.claim(name, key))
    return store.claim(name, key, directions=("minimize", "minimize"), metric_names=METRICS)


def fill_summary(store: Store, result: Comparison) -> None:
    runs = result.runs
    choices = {part: CategoricalDistribution(list(runs[part].unique())) for part in PARTS}
    store.append(result.name, [_trial(run, choices) for run in runs.to_dict("records")])
    store.set_attrs(result.name, {"target": result.target, "verdict": result.verdict})
    store.set_note(result.name, _note(result))


def _trial(run: dict, choices: dict) -> FrozenTrial:
    failed = not pd.isna(run["failure"])
    shown = ("failure",) if failed else (*SCORES, *COSTS)
    return create_trial(
        state=TrialState.FAIL if failed else TrialState.COMPLETE,
        values=None if failed else [run["seconds"], run["rmse"]],
        params={part: run[part] for part in PARTS},
        distributions=choices,
        user_attrs=json_safe({name: run[name] for name in ("study_name", "repeat", *shown)}),
    )


def _note(result: Comparison) -> str:
    rows = [
        [
            m.method,
            number(m.rmse),
            percent(m.coverage),
            duration(m.seconds),
            "yes" if m.tied_with_best else "",
            "yes" if m.pareto else "",
            str(m.n_failed or ""),
        ]
        for m in result.summary().head(MAX_METHODS_IN_NOTE).itertuples()
    ]
    rows += [[f"baseline: {b.baseline}", number(b.rmse), *[""] * 5] for b in result.baselines.itertuples()]
    table = [
        "| Method | Held-out RMSE | 95% coverage | Search time | Tied with best | Pareto | Failed runs |",
        "| --- | --: | --: | --: | --- | --- | --: |",
        *("| " + " | ".join(map(as_text, row)) + " |" for row in rows),
    ]
    advice = "Each trial here is one run. In the runs' own studies, values compare only within one objective."
    return "\n\n".join(["## Verdict", as_text(result.verdict), "\n".join(table), advice])


def as_text(text: str) -> str:
    """Return Markdown that shows `text` on one line: no emphasis, link, image, formula, HTML or cell
    border.
    """
    escaped = re.sub(r"([\\`*_\[\]<>|$~#&!])", r"\\\1", " ".join(text.split()))
    # The dashboard turns bare addresses into links even when escaped; an invisible joiner breaks them up.
    return re.sub(r"(?i)(?<=www)(?=\.)|(?=://)|(?=@)", "\N{WORD JOINER}", escaped)
