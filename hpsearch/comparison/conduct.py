"""Carry out a plan: size it to its budget, prepare each split, and run every method on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hpsearch.comparison.budget import Deadline, describe_cuts
from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Outcome, Task
from hpsearch.comparison.plan import Plan
from hpsearch.comparison.record import HELD_OUT
from hpsearch.errors import InputError


@dataclass(frozen=True)
class Findings:
    """The runs of a plan, done."""

    plan: Plan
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


def conduct(plan: Plan, executor: Executor) -> Findings:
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
    return Findings(plan, pilots, outcomes, {which: task.key for which, task in tasks.items()})


def _prepare(executor: Executor, tasks: list[Task], label: str) -> list[Any]:
    """The details of tasks without which no run can begin."""
    outcomes = executor.run(tasks, label)
    for outcome in outcomes.values():
        if outcome.failure is not None:
            raise InputError(f"The comparison could not be prepared. {outcome.failure}")
    return [outcomes[task.key].details for task in tasks]
