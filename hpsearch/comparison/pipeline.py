"""A comparison has two steps: run every method on every split, then select one method and refit it."""

import io
import json
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Outcome, Task, failure
from hpsearch.comparison.protocol.budget import Deadline, describe_cuts
from hpsearch.comparison.protocol.plan import ComparisonPlan
from hpsearch.comparison.protocol.runs import Run, at_params
from hpsearch.comparison.record import HELD_OUT, KEY_PREFIX, Record
from hpsearch.comparison.result import Comparison
from hpsearch.comparison.selection.leaderboard import cheapest_tied, leaderboard
from hpsearch.comparison.storage.summary_study import claim_summary, fill_summary
from hpsearch.errors import InputError
from hpsearch.models.base import Surrogate
from hpsearch.models.saving import write
from hpsearch.report.wording import listing
from hpsearch.search.journal import Journal
from hpsearch.search.storage.progress import load_progress, save_progress
from hpsearch.wording import counted


@dataclass(frozen=True)
class RunResults:
    """The runs of a plan, done."""

    plan: ComparisonPlan
    pilots: dict[int | None, Any]
    """What each repeat's pilot found, and under None that of all rows."""
    outcomes: dict[tuple[str, int], Outcome]
    """By the method's label and the repeat."""
    keys: dict[tuple[str, int], str]

    @property
    def repeats(self) -> list[int]:
        """Those that are complete, counting from the first: a time budget may have cut the rest."""
        n_methods, done = len(self.plan.methods), np.bincount([repeat for _, repeat in self.outcomes])
        return list(range(int(np.cumprod(done == n_methods).sum())))

    def runs(self) -> list[dict[str, Any]]:
        rows, repeats = [], self.repeats
        for method in self.plan.methods:
            for repeat in repeats:
                found = self.outcomes[method.label, repeat]
                which = {
                    "method": method.label,
                    **method.names,
                    "repeat": repeat,
                    "study_name": found.study_name,
                }
                rows.append({**which, "failure": found.failure, **found.scores, **found.details})
        return rows

    def splits(self) -> list[dict[str, Any]]:
        pilots = (self.pilots[repeat] for repeat in self.repeats)
        return [pilot | {"outliers": self.plan.data.labels(pilot["outliers"])} for pilot in pilots]

    def cuts(self) -> list[str]:
        plan = self.plan
        return list(describe_cuts(plan.allowance, plan.data, self.runs(), len(self.repeats), plan.n_repeats))

    def held_out(self, store: Store, label: str) -> dict[str, np.ndarray]:
        """One method's predictions from every repeat, as columns."""
        parts = []
        for repeat in self.repeats:
            if arrays := store.arrays(self.keys[label, repeat]):
                parts.append(arrays | {"repeat": np.full(len(arrays["row"]), repeat)})
        return {column: np.concatenate([part[column] for part in parts]) for column in HELD_OUT}


def run_comparison(plan: ComparisonPlan, executor: Executor) -> RunResults:
    deadline = Deadline(plan.budget)
    if plan.budget is not None:
        (allowance,) = _prepare(executor, [plan.sizing(executor.workers.size())], "Sizing to the budget")
        plan = plan.within(allowance)
    repeats = [*range(plan.n_repeats), None]
    pilots = dict(zip(repeats, _prepare(executor, list(map(plan.pilot, repeats)), "Splits"), strict=True))
    tasks = {
        (method.label, repeat): plan.run(method, repeat, pilots[repeat])
        for repeat in range(plan.n_repeats)
        for method in plan.methods
    }
    done = executor.run(list(tasks.values()), "Studies", deadline.skips)
    if all(outcome.refused for outcome in done.values()):
        raise InputError(next(iter(done.values())).failure)
    outcomes = {which: done[task.key] for which, task in tasks.items() if task.key in done}
    return RunResults(plan, pilots, outcomes, {which: task.key for which, task in tasks.items()})


def _prepare(executor: Executor, tasks: list[Task], label: str) -> list[Any]:
    """The details of tasks without which no run can begin."""
    outcomes = executor.run(tasks, label)
    for outcome in outcomes.values():
        if outcome.failure is not None:
            raise InputError(f"The comparison could not be prepared. {outcome.failure}")
    return [outcomes[task.key].details for task in tasks]


def select_and_refit(results: RunResults, store: Store, **description: Any) -> Comparison:
    """`description` is the part of a `Record` that the caller knows: its source, command and notes."""
    plan, data = results.plan, results.plan.data
    record = Record(
        target=data.target,
        n_rows=len(data),
        n_settings=data.splits.n_settings,
        n_folds=data.splits.n_folds,
        grouped=data.groups is not None,
        n_trials=plan.n_trials,
        random_state=data.seed,
        splits=results.splits(),
        runs=results.runs(),
        cuts=results.cuts(),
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
        record, model, study = _with_model(record, results, store)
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


def _with_model(record: Record, results: RunResults, store: Store) -> tuple[Record, Surrogate | None, str]:
    """Also the model, and the study through which its search can resume until the result is stored."""
    plan, data = results.plan, results.plan.data
    method = next(method for method in plan.methods if method.label == record.recommended)
    task = plan.run(method, None, results.pilots[None])
    run = task.work
    assert isinstance(run, Run)
    study = store.study_of(task)
    journal = Journal(load_progress(store, study), partial(save_progress, store, study), study)
    arrays, model, notes, no_model = results.held_out(store, method.label), None, [], ""
    try:
        model, rows = _refit(run, results, journal)
        notes = _notes(run, results, len(rows))
        if data.groups is not None:
            arrays["groups"] = data.groups[rows]
        file = io.BytesIO()
        write(model, file)
        arrays["model"] = np.frombuffer(file.getvalue(), np.uint8)
    except Exception as error:
        step = "fitted on all rows" if model is None else "stored"
        no_model = f"The recommended model could not be {step}. {failure(error).failure}"
    return replace(record, arrays=arrays, model_notes=notes, no_model=no_model), model, study


def _refit(run: Run, results: RunResults, journal: Journal) -> tuple[Surrogate, np.ndarray]:
    """Under a time budget the search sees as many rows as a run did, and the model then takes in the rest."""
    data = results.plan.data
    searched, rows = run.split(data).train, replace(run, max_settings=None).split(data).train
    model = run.estimator(data).fit(*data.take(searched), journal=journal)
    if len(searched) < len(rows):
        try:
            return at_params(model, model.params_).fit(*data.take(rows)), rows
        except InputError:  # too many for this model
            pass
    return model, searched


def _notes(run: Run, results: RunResults, n_rows: int) -> list[str]:
    data, notes = results.plan.data, []
    searched, screened = len(run.split(data).train), results.pilots[None]["screened"]
    if run.outliers:
        notes.append(
            f"The final model leaves out {counted(len(run.outliers), 'gross outlier')}: {data.row_word} "
            f"{listing(data.labels(run.outliers))}. If they are right, compare again with outliers kept."
        )
    if results.plan.outliers == "auto" and screened < len(data):
        notes.append(
            f"Only {screened:,} of the {len(data):,} rows, drawn at random, were checked for outliers."
        )
    if searched + len(run.outliers) < len(data):
        notes.append(
            f"The final model was tuned on {searched:,} rows, and learns from {n_rows:,} of {len(data):,}."
        )
    return notes
