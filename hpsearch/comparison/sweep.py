"""A sweep fits a model at every combination of some settings and seeds, and tabulates what each fit found."""

import inspect
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Outcome, Task
from hpsearch.comparison.protocol.runs import costs_of, warm_up
from hpsearch.comparison.result import COSTS
from hpsearch.errors import HpsearchWarning, InputError, unknown_name
from hpsearch.estimators.base import BaseRegressor, options_of, spec_of
from hpsearch.estimators.catalogue import is_automatic, make_model, with_options
from hpsearch.estimators.fitted_attributes import with_fits
from hpsearch.fingerprint import fingerprint
from hpsearch.models.evaluate import SCORES, evaluate
from hpsearch.models.starts import start_params
from hpsearch.models.training import Training
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.search.options import check_budget
from hpsearch.search.storage.address import Storage
from hpsearch.tables.frames import as_pandas
from hpsearch.tables.splits import Split
from hpsearch.text.passwords import redact
from hpsearch.text.wording import counted

if TYPE_CHECKING:
    from distributed import Client

MAX_FITS = 100_000
RESERVED = ("seed", "best_value", *COSTS, *SCORES, "study_name", "failure")

Measure = Callable[[Any], Mapping[str, float]]


def sweep(
    data: Callable[..., tuple],
    over: Mapping[str, Any],
    model: Any = "matern52",
    *,
    seeds: int | Iterable[int] = 10,
    measure: Measure | None = None,
    name: str = "sweep",
    storage: Storage | None = None,
    n_jobs: int | None = 1,
    scheduler: "str | Client | None" = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Fit a model at every combination of some settings and seeds, and return a row for each fit.

    Parameters
    ----------
    data : callable
        A function that returns ``(X, y)``, or ``(X, y, X_test, y_test)`` to have the fit scored.
    over : dict
        The values of each setting, as a list or as a dict from labels to values. A setting, and ``seed``,
        goes to `data` and to `model` if they have a parameter of its name. Any other setting is an option
        of the estimator.
    model : str, kernel, estimator or callable, default "matern52"
        The model to fit, or a function that returns it. "auto" is the automatic model.
    seeds : int or iterable of int, default 10
        How many seeds to use, or which. Each is also the estimator's ``random_state``.
    measure : callable, optional
        A function from the fitted model to further columns, as a dict of numbers.
    name : str, default "sweep"
        The beginning of each study's name.
    storage : str or path-like, optional
        An SQLite file or a database URL. Finished studies in it are reused, and unfinished ones resumed.
    n_jobs : int, default 1
        The number of local processes, or -1 for every core.
    scheduler : str or distributed.Client, optional
        A Dask scheduler whose workers do the work instead.
    progress : bool, optional
        Whether to show a bar on stderr. By default it shows only in a terminal or a notebook.

    Returns
    -------
    DataFrame
        Each fit's settings, ``seed``, length scales, ``best_value``, costs, held-out scores, the columns of
        `measure`, ``study_name`` and ``failure``.

    Examples
    --------
    >>> import hpsearch
    >>> def data(rows, seed):
    ...     return hpsearch.problems.gp_draw(0.2, seed=seed).sample(rows, 0.1, seed)
    >>> runs = hpsearch.sweep(data, {"rows": [10, 20]}, model="rbf", seeds=2)
    >>> runs[["rows", "seed"]].to_numpy().tolist()
    [[10, 0], [10, 1], [20, 0], [20, 1]]
    """
    check_budget(n_jobs=n_jobs)
    cells = _cells(over, seeds)
    tables, estimators = _Maker(data, _checked_table), _Models(model, spoken_for=_parameters(data))
    planned = [(cell, tables(cell), estimators(cell)) for cell in cells]
    measured = fingerprint(name, measure)
    tasks = [
        Task(
            key=fingerprint(measured, table.key, estimator.key, cell["seed"].value),
            work=_Fit(table.key, estimator.value, cell["seed"].value, measure),
            study=f"{name}: " + ", ".join(f"{setting}={level.label}" for setting, level in cell.items()),
            attrs={setting: str(level.label) for setting, level in cell.items()},
        )
        for cell, table, estimator in planned
    ]
    shared = {table.key: table.value for _, table, _ in planned}
    with (
        Store(storage) as store,
        store.lock(fingerprint("sweep", name)),
        Executor(store, shared, n_jobs=n_jobs, scheduler=scheduler, progress=progress) as executor,
    ):
        outcomes = executor.run(tasks, name)
    return _tabulate(cells, [outcomes[task.key] for task in tasks])


class _Level(NamedTuple):
    label: Any
    value: Any


class _Made(NamedTuple):
    key: str
    value: Any


_Cell = dict[str, _Level]


def _cells(over: Mapping[str, Any], seeds: int | Iterable[int]) -> list[_Cell]:
    if not isinstance(over, Mapping):
        raise InputError(f"over must be a dict such as {{'rows': [10, 20]}}, but got {over!r}.")
    for setting in over:
        if setting in RESERVED:
            raise InputError(f"{setting!r} is a column of the result: give the setting another name.")
    axes = {setting: _levels(setting, values) for setting, values in over.items()}
    axes["seed"] = _levels("seeds", range(seeds) if isinstance(seeds, Integral) else seeds)
    if prod(map(len, axes.values())) > MAX_FITS:
        raise InputError(f"A sweep takes at most {MAX_FITS:,} fits. Use fewer values or seeds, or split it.")
    for seed in axes["seed"]:
        if not isinstance(seed.value, int) or seed.value < 0:
            raise InputError(f"Each seed must be a whole number of at least 0, but got {seed.value!r}.")
    return [dict(zip(axes, levels, strict=True)) for levels in product(*axes.values())]


def _levels(setting: str, given: Any) -> list[_Level]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    pairs = given.items() if isinstance(given, Mapping) else ((value, value) for value in given)
    levels = [_Level(_plain(label), _plain(value, keep=True)) for label, value in islice(pairs, MAX_FITS + 1)]
    if not levels:
        raise InputError(f"{setting} is empty: give at least one value.")
    label, count = Counter(level.label for level in levels).most_common(1)[0]
    if count > 1:
        raise InputError(f"{setting} has {label} {count} times. Give each once, or label them with a dict.")
    return levels


def _plain(value: Any, keep: bool = False) -> Any:
    """Return a Python number or text. Any other object is shown as text, unless it is to be kept."""
    if isinstance(value, np.generic):
        return value.item()
    return value if keep or isinstance(value, Real) else redact(value)


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    if not callable(function):
        raise InputError(
            "data must be a function, such as lambda rows, seed: problem.sample(rows, seed=seed)."
        )
    return inspect.signature(function).parameters


class _Maker:
    """A maker calls a function once for each combination of the settings that it names.

    Results are known by their content, so a stored fit is not reused once a file behind it has changed.
    """

    def __init__(self, function: Callable[..., Any], check: Callable[[Any], Any]) -> None:
        self.function, self.check, self.parameters = function, check, _parameters(function)
        self.made: dict[tuple, _Made] = {}

    def __call__(self, cell: _Cell) -> _Made:
        own = {setting: level for setting, level in cell.items() if self.depends_on(setting)}
        labels = tuple(level.label for level in own.values())
        if labels not in self.made:
            value = self.make({setting: level.value for setting, level in own.items()})
            self.made[labels] = _Made(fingerprint(value), value)
        return self.made[labels]

    def depends_on(self, setting: str) -> bool:
        return setting in self.parameters

    def make(self, settings: dict[str, Any]) -> Any:
        try:
            inspect.signature(self.function).bind(**settings)
        except TypeError as error:
            raise InputError(f"A function of the sweep is {error}. Add it to over.") from None
        return self.check(self.function(**settings))


class _Models(_Maker):
    """This maker also sets, as options of the estimator, the settings that no function names."""

    def __init__(self, model: Any, spoken_for: Iterable[str]) -> None:
        super().__init__(model if callable(model) else lambda: model, make_model)
        self.spoken_for = {"seed", *spoken_for}

    def depends_on(self, setting: str) -> bool:
        return setting in self.parameters or setting not in self.spoken_for

    def make(self, settings: dict[str, Any]) -> BaseRegressor:
        options = {setting: settings.pop(setting) for setting in settings.keys() - self.parameters.keys()}
        estimator = with_options(super().make(settings), outliers="keep", n_jobs=None, storage=None)
        known = estimator.get_params(deep=False).keys() - {"outliers", "n_jobs", "storage", "random_state"}
        for setting in options.keys() - known:
            raise unknown_name("setting", setting, sorted({*known, *self.spoken_for, *self.parameters}))
        if estimator.set_params(**options).target_transform == "auto" and not is_automatic(estimator):
            raise InputError("A fit in a sweep is one search: sweep target_transform over None and 'log'.")
        if (start := getattr(estimator, "start_from", None)) is not None:
            estimator.set_params(start_from=start_params(start))  # a file counts by what it holds
        return estimator


def _checked_table(table: Any) -> tuple:
    if not isinstance(table, tuple | list) or len(table) not in (2, 4):
        raise InputError("data must return (X, y) or (X, y, X_test, y_test).")
    if any(np.ndim(y) != 1 for y in table[1::2]):
        raise InputError("A sweep fits one target: data must return y as a single column of values.")
    return tuple(map(as_pandas, table))


@dataclass(frozen=True)
class _Fit:
    table: str
    estimator: BaseRegressor
    seed: int
    measure: Measure | None

    def __call__(self, tables: Mapping[str, tuple], checkpointer: Checkpointer) -> Outcome:
        X, y, *test = tables[self.table]
        model = with_options(self.estimator, random_state=self.seed)
        spec, options = spec_of(model), options_of(model)
        data = Training.of(X, y, allows_gaps=model.allows_gaps)
        warm_up(
            spec,
            data,
            options,
            key=(type(model), model.sampler if isinstance(model.sampler, str) else type(model.sampler)),
        )
        n_train = len(data.y)
        if test:
            data = data.followed_by(Training.of_encoded(*data.columns.admit(test[0]), test[1]))
        split = Split(np.arange(n_train), np.arange(n_train, len(data.y)))
        scored = evaluate(spec, data, split, replace(options, checkpointer=checkpointer))
        scales = zip(data.columns.names, scored.fit.length_scales.tolist(), strict=True)
        costs = costs_of(scored.fit)
        found = {f"length_scale[{column}]": scale for column, scale in scales}
        found |= {"best_value": costs["best_value"], **costs, **(scored.scores if test else {})}
        if self.measure is not None:
            found |= {
                str(column): float(value)
                for column, value in self.measure(with_fits(model, [scored.fit])).items()
            }
        return Outcome(found)


def _tabulate(cells: list[_Cell], outcomes: list[Outcome]) -> pd.DataFrame:
    failures = Counter(outcome.failure for outcome in outcomes if outcome.failure is not None)
    if failures.total() == len(outcomes):
        raise InputError(f"Every fit failed. {next(iter(failures))}")
    for reason, count in failures.items():
        warnings.warn(f"{counted(count, 'fit')} failed. {reason}", HpsearchWarning, stacklevel=3)
    settings = pd.DataFrame({setting: [cell[setting].label for cell in cells] for setting in cells[0]})
    found = pd.DataFrame([outcome.scores for outcome in outcomes])
    for column in settings.columns.intersection(found.columns):
        raise InputError(f"{column!r} is both a setting and a result: rename one of them.")
    return settings.join(found).assign(
        study_name=[outcome.study_name for outcome in outcomes],
        failure=[outcome.failure for outcome in outcomes],
    )
