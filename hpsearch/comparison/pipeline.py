"""A comparison has two steps: run every method on every split, then select one method and refit it."""

import io
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Outcome, Task, failure
from hpsearch.comparison.protocol.budget import Deadline, describe_cuts
from hpsearch.comparison.protocol.plan import ComparisonPlan
from hpsearch.comparison.protocol.runs import Run
from hpsearch.comparison.result import HELD_OUT, Comparison
from hpsearch.comparison.selection.advice import add_drop_check, add_suggestions
from hpsearch.comparison.selection.summary import summarise
from hpsearch.comparison.storage.formats import KEY_PREFIX, read_comparison, write_comparison
from hpsearch.comparison.storage.summary_study import claim_summary, fill_summary
from hpsearch.errors import InputError
from hpsearch.estimators.base import BaseRegressor, options_of, spec_of, write_model
from hpsearch.estimators.catalogue import with_options
from hpsearch.estimators.fitted_attributes import with_fits
from hpsearch.models.fit import fit
from hpsearch.report.wording import listing
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.search.storage.progress import load_progress, save_progress
from hpsearch.text.wording import counted

GAPS = (
    "Of the Gaussian processes, only the automatic model learned from rows with a missing input. Every "
    "method was scored on such rows, with a guess from the other inputs in each gap."
)


@dataclass(frozen=True)
class RunResults:
    """These are the outcomes of a plan's tasks, before any method is selected."""

    plan: ComparisonPlan
    pilots: dict[int | None, Any]
    """This holds what each repeat's pilot found, and under None that of all rows."""
    outcomes: dict[tuple[str, int], Outcome]
    """The outcomes are keyed by the method's label and the repeat."""
    keys: dict[tuple[str, int], str]

    @property
    def repeats(self) -> list[int]:
        """Return the complete repeats, counting from the first: a time budget may have cut the rest."""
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

    def held_out(self, store: Store, label: str) -> pd.DataFrame:
        """Return one method's predictions from every repeat, as columns."""
        parts = []
        for repeat in self.repeats:
            if arrays := store.arrays(self.keys[label, repeat]):
                parts.append(arrays | {"repeat": np.full(len(arrays["row"]), repeat)})
        return pd.DataFrame({column: np.concatenate([part[column] for part in parts]) for column in HELD_OUT})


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
    """Run tasks without which no search can begin, and return their details."""
    outcomes = executor.run(tasks, label)
    for outcome in outcomes.values():
        if outcome.failure is not None:
            raise InputError(f"The comparison could not be prepared. {outcome.failure}")
    return [outcomes[task.key].details for task in tasks]


def select_and_refit(
    results: RunResults,
    store: Store,
    *,
    direction: str | None,
    source: str,
    data_notes: Sequence[str],
    limits: Sequence[str],
    command: str,
) -> Comparison:
    """Recommend a method, refit it on all rows, take its advice, and store the whole comparison."""
    plan, data = results.plan, results.plan.data
    result = summarise(
        results.runs(),
        results.splits(),
        target=data.target,
        n_settings=data.splits.n_settings,
        n_folds=data.splits.n_folds,
        grouped=data.groups is not None,
        n_trials=plan.n_trials,
        row_word=data.row_word,
        cuts=results.cuts(),
        limits=limits,
    )
    if data.table.gaps is not None and not all(method.is_automatic for method in plan.methods):
        result.protocol = [*result.protocol, GAPS]
    result.direction, result.source, result.command = direction, source, command
    result.data_notes, result.finished = list(data_notes), time.time()
    if result.recommended is not None:
        result.held_out = results.held_out(store, result.recommended)

    key = KEY_PREFIX + plan.key
    if store.outcomes([key]):
        earlier, model_file = read_comparison(store, key)
        if _is_reusable(earlier, result, store):
            result.name, result.model = earlier.name, model_file
            result.model_notes, result.drop_check = earlier.model_notes, earlier.drop_check
            if earlier.direction == direction:
                result.suggestions, result.suggestions_note = earlier.suggestions, earlier.suggestions_note
            else:
                add_suggestions(result, data.seed)
            write_comparison(store, key, result, model_file)
            return result

    model_file, study = None, None
    if result.recommended is not None:
        model_file, study = _add_model(result, results, store)
        add_suggestions(result, data.seed)
    with store.transaction():
        result.name = claim_summary(store, plan.name, plan.key)
        fill_summary(store, result)
        write_comparison(store, key, result, model_file)
        if study is not None:
            store.delete(study)  # which method wins depends on timings, and the set of studies should not
    return result


def _is_reusable(earlier: Comparison, result: Comparison, store: Store) -> bool:
    """Tell whether a stored comparison is of these very runs, and still has its model and its summary."""
    same = earlier.runs.equals(result.runs) and earlier.recommended == result.recommended
    return same and earlier.has_model and earlier.name in store.studies()


def _add_model(result: Comparison, results: RunResults, store: Store) -> tuple[bytes | None, str]:
    """Give `result` its final model, with the drop check.

    Return the model's file, and the study through which its search can resume until the result is stored.
    """
    plan, data = results.plan, results.plan.data
    method = next(method for method in plan.methods if method.label == result.recommended)
    task = plan.run(method, None, results.pilots[None])
    run = task.work
    assert isinstance(run, Run)
    study = store.study_of(task)
    checkpointer = Checkpointer(load_progress(store, study), partial(save_progress, store, study), study)
    file = io.BytesIO()
    try:
        result.model, rows = _refit(run, results, checkpointer)
        result.model_notes = _model_notes(run, results, len(rows))
        add_drop_check(result, None if data.groups is None else data.groups[rows])
        write_model(result.model, file)
    except Exception as error:
        step = "stored" if result.has_model else "fitted on all rows"
        result.no_model = f"The recommended model could not be {step}. {failure(error).failure}"
        result.limits = [*result.limits, result.no_model]
        return None, study
    return file.getvalue(), study


def _refit(run: Run, results: RunResults, checkpointer: Checkpointer) -> tuple[BaseRegressor, np.ndarray]:
    """Under a time budget the search sees as many rows as a run did, and the model then takes in the rest."""
    data = results.plan.data
    searched, rows = run.split(data).train, replace(run, max_settings=None).split(data).train
    model = run.estimator(data)
    options = replace(options_of(model), checkpointer=checkpointer)
    with_fits(model, [fit(spec_of(model), run.table(data).subset(searched), options)])
    if len(searched) < len(rows) and run.method.is_automatic:
        rest = np.setdiff1d(rows, searched)
        return model.update(*data.take(rest)), np.append(searched, rest)
    if len(searched) < len(rows):
        try:
            return with_options(model, start_from=model.params_, sampler=None).fit(*data.take(rows)), rows
        except InputError:  # too many for this model
            pass
    return model, searched


def _model_notes(run: Run, results: RunResults, n_rows: int) -> list[str]:
    data, notes = results.plan.data, []
    searched, screened = len(run.split(data).train), results.pilots[None]["screened"]
    if run.outliers:
        notes.append(
            f"The final model leaves out {counted(len(run.outliers), 'gross outlier')}: {data.row_word} "
            f"{listing(data.labels(run.outliers))}. If they are right, compare again with outliers kept."
        )
    n_complete = len(data.complete(np.arange(len(data))))
    n_usable = len(data) if run.method.is_automatic else n_complete
    if n_usable < len(data):
        notes.append(
            f"The final model leaves out {counted(len(data) - n_usable, 'row')} with a missing input."
        )
    if results.plan.outliers == "auto" and screened < n_complete:
        notes.append(
            f"Only {screened:,} of the {len(data):,} rows, drawn at random, were checked for outliers."
        )
    if searched + len(run.outliers) < n_usable:
        notes.append(
            f"The final model was tuned on {searched:,} rows, and learns from {n_rows:,} of {len(data):,}."
        )
    return notes
