"""To meet a time budget, every method gets the same cuts: fewer rows, a time limit, then fewer repeats."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hpsearch.comparison.execution.task import Outcome, Task
from hpsearch.comparison.protocol.dataset import MIN_TEST_SETTINGS, Dataset
from hpsearch.comparison.protocol.methods import Method
from hpsearch.comparison.protocol.runs import Run, warm_up
from hpsearch.estimators.base import options_of, spec_of
from hpsearch.gp.trace import clock
from hpsearch.models.evaluate import evaluate
from hpsearch.report.wording import duration
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.tables.splits import Split
from hpsearch.text.wording import counted

SHARE_FOR_RUNS = 0.6
SHARE_FOR_FINAL_FIT = 0.15
RUNS_PER_PILOT = 2
MIN_SETTINGS = 100
MIN_GROWTH = 1.4
PROBE_TRIALS = 2
PROBE_PREDICTIONS = 200
PREDICTIONS_TO_SCORE = 3
USUAL_TRIALS = 50


@dataclass(frozen=True)
class Allowance:
    """An allowance limits the rows and the time of each run."""

    max_settings: int | None = None
    timeout: float | None = None


@dataclass(frozen=True)
class Sizing:
    """This task finds by timing the most rows on which a run fits its share.

    Being a task, it is decided only once.
    """

    methods: Sequence[Method]
    n_trials: int | None
    seconds_per_run: float

    @classmethod
    def of(cls, methods: Sequence[Method], n_trials: int | None, n_repeats: int, seconds: float) -> "Sizing":
        """`seconds` is the budget times the number of workers."""
        n_shares = n_repeats * (len(methods) + RUNS_PER_PILOT)
        return cls(methods, n_trials, SHARE_FOR_RUNS * seconds / n_shares)

    def __call__(self, data: Dataset, checkpointer: Checkpointer) -> Outcome:
        probes, largest = self._one_method_per_model(data), data.splits.n_settings
        fitting, growth = MIN_SETTINGS, MIN_GROWTH
        while fitting < largest:
            size = min(round(fitting * growth), largest)
            seconds = max((self._seconds(method, data, size) for method in probes), default=0.0)
            if seconds > self.seconds_per_run:
                return Outcome(details=vars(Allowance(fitting, self.seconds_per_run)))
            # Cost grows at most with the cube of the rows, so a leap by the cube root of the slack is safe.
            fitting, growth = size, max(MIN_GROWTH, (self.seconds_per_run / max(seconds, 1e-3)) ** (1 / 3))
        return Outcome(details=vars(Allowance(None, self.seconds_per_run)))

    def _one_method_per_model(self, data: Dataset) -> list[Method]:
        """Return the first of each model's methods that it does not refuse.

        The automatic model keeps to its time by trying fewer forms, so it takes no rows from the others.
        """
        probes: dict[str, Method] = {}
        for method in [method for method in self.methods if not method.is_automatic] or self.methods:
            if method.names["model"] not in probes and self._seconds(method, data, MIN_SETTINGS) < math.inf:
                probes[method.names["model"]] = method
        return list(probes.values())

    def _seconds(self, method: Method, data: Dataset, size: int) -> float:
        """Estimate what a run on `size` settings would take, judged by a short one; infinite if that
        fails.
        """
        run = Run(method, 0, PROBE_TRIALS, size, self.seconds_per_run)
        split = run.split(data)
        few = Split(split.train, split.test[:PROBE_PREDICTIONS])
        try:
            model = run.estimator(data)
            spec, options = spec_of(model), options_of(model)
            warm_up(spec, run.table(data).take(split.train), options, key=method.key)
            began, started = time.perf_counter(), clock()
            found = evaluate(spec, run.table(data), few, options)
            fitted, search = clock(), found.fit.search
            found.fit.forecast(found.test.X)
        except Exception:  # the runs will report it
            return math.inf
        ended = clock()
        slowest = max(step.objective_seconds for step in search.trace.steps) if search else 0.0
        searching = 0.0 if method.is_automatic else slowest * (self.n_trials or USUAL_TRIALS)
        beyond_minimum = max(len(split.test) - MIN_TEST_SETTINGS, 0)  # fewer rows would not save the rest
        scoring = (ended - fitted) / len(few.test) * beyond_minimum * PREDICTIONS_TO_SCORE
        slowness = (time.perf_counter() - began) / max(ended - started, 1e-3)  # the machine may be busy
        return max(slowness, 1.0) * (fitted - started + searching + scoring)


class Deadline:
    """A deadline lets no new repeat begin once the time is spent. Whole repeats keep the methods paired."""

    def __init__(self, budget: float | None) -> None:
        self.moment = math.inf if budget is None else time.monotonic() + (1 - SHARE_FOR_FINAL_FIT) * budget
        self.begun = {0}

    def skips(self, task: Task) -> bool:
        repeat = task.attrs["repeat"]
        if time.monotonic() < self.moment:
            self.begun.add(repeat)
        return repeat not in self.begun


def describe_cuts(
    allowance: Allowance, data: Dataset, runs: Sequence[dict], n_repeats: int, n_repeats_asked: int
) -> Iterator[str]:
    whole, used = data.split(0, None), data.split(0, allowance.max_settings)
    if len(used.train) < len(whole.train):
        yield (
            f"Each search saw about {len(used.train):,} of its {len(whole.train):,} training rows, so "
            "the errors are likely higher, and the costs lower, than with all of them."
        )
    if len(used.test) < len(whole.test):
        yield f"Each run was scored on about {len(used.test):,} of its {len(whole.test):,} held-out rows."
    if stopped := sum(run.get("out_of_time", False) for run in runs):
        assert allowance.timeout is not None
        yield (
            f"{stopped:,} of {counted(len(runs), 'search', 'searches')} reached the time limit of "
            f"{duration(allowance.timeout)} each and stopped early."
        )
    if n_repeats < n_repeats_asked:
        yield f"Only {n_repeats} of the {n_repeats_asked} repeats could be run. Running again adds more."
