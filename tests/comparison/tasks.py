"""These small tasks serve the executor's tests, and its workers can import them."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from hpsearch.comparison.execution.task import Outcome, Task
from hpsearch.gp.problem import Parameter, Problem
from tests.search.toys import run_search


class Bowl(Problem):
    def __init__(self, centre, on_evaluation):
        super().__init__([Parameter("a", 1, 0.01, 100), Parameter("b", 1, 0.01, 100)], n_rows=10)
        self.centre, self.on_evaluation = centre, on_evaluation

    def evaluate(self, theta):
        self.on_evaluation()
        return SimpleNamespace(value=float(np.sum((theta - self.centre) ** 2)))


@dataclass
class Search:
    """This searches a bowl at random. Its process dies at evaluation `dies_at`, only once given a `mark`."""

    seed: int
    n_trials: int = 10
    pause: float = 0.0
    dies_at: int | None = None
    mark: Path | None = None

    def __call__(self, shared, checkpointer):
        self.count, checkpointer.interval = 0, 0.02
        problem = Bowl(shared.centre, self.on_evaluation)
        search = run_search(
            problem, "random", n_trials=self.n_trials, seed=self.seed, checkpointer=checkpointer
        )
        details = {"process": os.getpid(), "evaluated": self.count, "copy": shared.copy}
        return Outcome({"best": search.best_value}, details, {"theta": search.best_theta})

    def on_evaluation(self):
        self.count += 1
        time.sleep(self.pause)
        if self.count == self.dies_at and not (self.mark and self.mark.exists()):
            if self.mark:
                self.mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)


class Shared:
    """The shared data takes a new identifier each time it is deserialized."""

    centre, copy = 0.5, "original"

    def __getstate__(self):
        return True

    def __setstate__(self, state):
        self.copy = os.urandom(8).hex()


def searches(count, **options):
    return [Task(f"key {seed}", Search(seed, **options), f"search {seed}") for seed in range(count)]
