"""A plan checks what a comparison is asked to do before any work, and makes the tasks that do it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hpsearch.checks import POSITIVE, require_count
from hpsearch.comparison.execution.task import Task
from hpsearch.comparison.protocol.budget import Allowance, Sizing
from hpsearch.comparison.protocol.dataset import Dataset
from hpsearch.comparison.protocol.methods import Method
from hpsearch.comparison.protocol.pilot import Pilot
from hpsearch.comparison.protocol.runs import Run
from hpsearch.errors import InputError, unknown_name
from hpsearch.estimators.base import spec_of
from hpsearch.estimators.catalogue import make_model
from hpsearch.fingerprint import fingerprint
from hpsearch.gp.warps import Log

MAX_RUNS = 100_000
MAX_NAME_PART = 60


@dataclass(frozen=True, kw_only=True)
class ComparisonPlan:
    """A task's key covers all that it depends on and no more, so that other comparisons can reuse it."""

    data: Dataset
    methods: list[Method]
    n_trials: int | None
    n_repeats: int
    budget: float | None
    target_transform: str | None
    outliers: str
    allowance: Allowance = field(default_factory=Allowance)

    def __post_init__(self) -> None:
        require_count("n_repeats", self.n_repeats, 1)
        if (n_runs := self.n_repeats * len(self.methods)) > MAX_RUNS:
            raise InputError(
                f"That is {n_runs:,} runs, past the limit of {MAX_RUNS:,}. Ask for fewer repeats."
            )
        if self.budget is not None:
            POSITIVE._replace(wanted="a positive number of seconds, or None").require("budget", self.budget)
        for option, known in (("target_transform", ("auto", "log", None)), ("outliers", ("auto", "keep"))):
            if getattr(self, option) not in known:
                raise unknown_name(option, getattr(self, option), known)
        if self.target_transform == "log":
            self.data.table.warped(Log())
        if self.budget is None:  # a budget would cut the rows
            for model in {method.names["model"]: method.model for method in self.methods}.values():
                spec_of(make_model(model)).check_size(self.data.splits.n_settings)

    @property
    def key(self) -> str:
        settings = (self.n_trials, self.n_repeats, self.budget, self.target_transform, self.outliers)
        return self._key([method.key for method in self.methods], settings)

    @property
    def name(self) -> str:
        shape = f"{len(self.methods)} methods x {self.n_repeats} repeats"
        return _name(self.key, self.data.target, f"SUMMARY of {shape}")

    def sizing(self, n_workers: int) -> Task:
        assert self.budget is not None
        work = Sizing.of(self.methods, self.n_trials, self.n_repeats, self.budget * n_workers)
        return Task(self._key("sizing", self.key), work)

    def within(self, allowance: Mapping[str, Any]) -> "ComparisonPlan":
        return replace(self, allowance=Allowance(**allowance))

    def pilot(self, repeat: int | None) -> Task:
        work = Pilot(
            repeat, **vars(self.allowance), target_transform=self.target_transform, outliers=self.outliers
        )
        return Task(self._key(work), work)

    def run(self, method: Method, repeat: int | None, pilot: Mapping[str, Any]) -> Task:
        """The automatic model finds the target's scale itself, unless the user has fixed it."""
        transform = self.target_transform if method.is_automatic else pilot["target_transform"]
        choices: dict[str, Any] = {"target_transform": transform, "outliers": tuple(pilot["outliers"])}
        work = Run(method, repeat, self.n_trials, **vars(self.allowance), **choices)
        key = self._key(method.key, repeat, self.n_trials, self.allowance, choices)
        which = "all rows" if repeat is None else f"repeat {repeat}"
        shown = [method.names["model"]] if method.is_automatic else method.names.values()
        attrs = {"target": self.data.target, **method.names, "repeat": repeat}
        return Task(key, work, _name(key, self.data.target, *shown, which), attrs)

    def _key(self, *parts: object) -> str:
        return fingerprint(self.data.key, repr(parts))


def _name(key: str, *parts: str) -> str:
    shown = ("".join(c if c.isprintable() else " " for c in part[:MAX_NAME_PART]) for part in parts)
    return " | ".join([*shown, key[:8]])
