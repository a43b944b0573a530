"""From finished runs to a stored result: choose the method, refit it on all rows, and write the summary."""

import io
import json
import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hpsearch.comparison.conduct import Findings
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import failure
from hpsearch.comparison.leaderboard import cheapest_tied, leaderboard
from hpsearch.comparison.record import KEY_PREFIX, Record
from hpsearch.comparison.result import Comparison
from hpsearch.comparison.runs import Run, at_params
from hpsearch.comparison.summary_study import claim_summary, fill_summary
from hpsearch.errors import InputError
from hpsearch.models.base import Surrogate
from hpsearch.models.saving import write
from hpsearch.report.wording import listing
from hpsearch.search.journal import Journal
from hpsearch.search.storage.progress import load_progress, save_progress
from hpsearch.wording import counted


def conclude(findings: Findings, store: Store, **description: Any) -> Comparison:
    """`description` is the part of a `Record` that the caller knows: its source, command and notes."""
    plan, data = findings.plan, findings.plan.data
    record = Record(
        target=data.target,
        n_rows=len(data),
        n_settings=data.splits.n_settings,
        n_folds=data.splits.n_folds,
        grouped=data.groups is not None,
        n_trials=plan.n_trials,
        random_state=data.seed,
        splits=findings.splits(),
        runs=findings.runs(),
        cuts=findings.cuts(),
        row_word=data.row_word,
        finished=time.time(),
        **description,
    )
    record = replace(record, recommended=cheapest_tied(leaderboard(record)))
    key = KEY_PREFIX + plan.key
    before = store.outcomes([key]).get(key)
    if before is not None and _stands(before.details, record, store):
        kept = {name: before.details[name] for name in ("name", "model_notes")}
        record = replace(record, **kept, arrays=store.arrays(key))
        store.finish(key, record.to_outcome())
        return Comparison(record)

    model, study = None, None
    if record.recommended is not None:
        record, model, study = _with_model(record, findings, store)
    with store.transaction():
        result = Comparison(replace(record, name=claim_summary(store, plan.name, plan.key)), model)
        fill_summary(store, result)
        store.finish(key, result.record.to_outcome())
        if study is not None:
            store.delete(study)  # which method wins depends on timings, and the set of studies should not
    return result


def _stands(before: Any, record: Record, store: Store) -> bool:
    """Whether a stored result is of these very runs, and whole."""
    same = (
        json.dumps(before["runs"]) == json.dumps(record.runs) and before["recommended"] == record.recommended
    )
    return same and not before["no_model"] and before["name"] in store.studies()


def _with_model(record: Record, findings: Findings, store: Store) -> tuple[Record, Surrogate | None, str]:
    """Also the model, and the study through which its search can resume until the result is stored."""
    plan, data = findings.plan, findings.plan.data
    method = next(method for method in plan.methods if method.label == record.recommended)
    task = plan.run(method, None, findings.pilots[None])
    run = task.work
    assert isinstance(run, Run)
    study = store.study_of(task)
    journal = Journal(load_progress(store, study), partial(save_progress, store, study), study)
    arrays, model, notes, no_model = findings.held_out(store, method.label), None, [], ""
    try:
        model, rows = _refit(run, findings, journal)
        notes = _notes(run, findings, len(rows))
        if data.groups is not None:
            arrays["groups"] = data.groups[rows]
        file = io.BytesIO()
        write(model, file)
        arrays["model"] = np.frombuffer(file.getvalue(), np.uint8)
    except Exception as error:
        step = "fitted on all rows" if model is None else "stored"
        no_model = f"The recommended model could not be {step}. {failure(error).failure}"
    return replace(record, arrays=arrays, model_notes=notes, no_model=no_model), model, study


def _refit(run: Run, findings: Findings, journal: Journal) -> tuple[Surrogate, np.ndarray]:
    """Under a time budget the search sees as many rows as a run did, and the model then takes in the rest."""
    data = findings.plan.data
    searched, rows = run.split(data).train, replace(run, most_settings=None).split(data).train
    model = run.estimator(data).fit(*data.take(searched), journal=journal)
    if len(searched) < len(rows):
        try:
            return at_params(model, model.params_).fit(*data.take(rows)), rows
        except InputError:  # too many for this model
            pass
    return model, searched


def _notes(run: Run, findings: Findings, n_rows: int) -> list[str]:
    data, notes = findings.plan.data, []
    searched, screened = len(run.split(data).train), findings.pilots[None]["screened"]
    if run.outliers:
        notes.append(
            f"The final model leaves out {counted(len(run.outliers), 'gross outlier')}: {data.row_word} "
            f"{listing(data.labels(run.outliers))}. If they are right, compare again with outliers kept."
        )
    if findings.plan.outliers == "auto" and screened < len(data):
        notes.append(
            f"Only {screened:,} of the {len(data):,} rows, drawn at random, were checked for outliers."
        )
    if searched + len(run.outliers) < len(data):
        notes.append(
            f"The final model was tuned on {searched:,} rows, and learns from {n_rows:,} of {len(data):,}."
        )
    return notes
