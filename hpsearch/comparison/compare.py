"""The main job: which objective, sampler and model predict this table best, and at what cost."""

import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.pipeline import run_comparison, select_and_refit
from hpsearch.comparison.protocol.dataset import Dataset
from hpsearch.comparison.protocol.methods import methods_of
from hpsearch.comparison.protocol.plan import ComparisonPlan
from hpsearch.comparison.record import PARTS
from hpsearch.comparison.result import Comparison
from hpsearch.errors import HpsearchWarning, unknown_name
from hpsearch.models.catalogue import default_model
from hpsearch.models.tuning import seed_of
from hpsearch.passwords import redact
from hpsearch.search.run import check_budget
from hpsearch.search.storage.address import Storage
from hpsearch.wording import counted

if TYPE_CHECKING:
    from distributed import Client

OBJECTIVES = ("lml", "clml", "loo", "map")
OBJECTIVES_OF = {"sparse": ("lml", "map")}  # a model picked for the user is not asked what it would refuse
SAMPLERS = ("gradient", "grid", "random", "tpe", "gp")
DIRECTIONS = ("maximize", "minimize")


def compare(
    X: Any,
    y: Any,
    *,
    objectives: Any = None,
    samplers: Any = None,
    models: Any = None,
    n_trials: int | None = 50,
    n_repeats: int = 5,
    groups: Any = None,
    budget: float | None = None,
    target_transform: str | None = "auto",
    outliers: str = "auto",
    direction: str | None = None,
    storage: Storage | None = None,
    n_jobs: int | None = 1,
    scheduler: "str | Client | None" = None,
    random_state: Any = 0,
    progress: bool | None = None,
    source: str = "",
    data_notes: Sequence[str] = (),
    command: str | None = None,
) -> Comparison:
    """Run every model with every objective and sampler on the same held-out splits, and recommend one.

    objectives, samplers, models: lists of names or objects, or dicts that name them. By default the four
        main objectives, five samplers, and the default kernel or, for a large table, a scalable model.
    n_trials: the most evaluations for each search.
    n_repeats: how many splits. Five make one round of 5-fold cross-validation.
    groups: a label for each row, or a column of `X`. The rows of a group are held out together.
    budget: about how many seconds it may take. The report says what was cut to meet it.
    target_transform, outliers: as for `GPRegressor`, but settled once per split for all methods.
    direction: "maximize" or "minimize", to have the report suggest the next experiments.
    storage: an SQLite file or a database URL. Finished studies in it are reused, unfinished ones resumed.
    n_jobs, scheduler: local processes (-1 for every core), or a Dask scheduler's address or `Client`.
    progress: whether to show a bar on stderr; by default, only in a terminal or a notebook.
    source, data_notes, command: what the report says of the data's origin, and of how to run this again.
    """
    seed = seed_of(random_state)
    check_budget(n_trials=n_trials, n_jobs=n_jobs, seed=seed)
    if direction not in (None, *DIRECTIONS):
        raise unknown_name("direction", direction, DIRECTIONS)
    data = Dataset(X, y, groups, int(seed))
    limits: list[str] = []
    usual: Sequence[str] = OBJECTIVES
    if models is None:
        models, limits = default_model(data.splits.n_settings, data.table.X.shape[1])
        usual = OBJECTIVES_OF.get(models, usual)
    methods = methods_of(
        models, usual if objectives is None else objectives, SAMPLERS if samplers is None else samplers
    )
    plan = ComparisonPlan(
        data=data,
        methods=methods,
        n_trials=None if n_trials is None else int(n_trials),
        n_repeats=n_repeats,
        budget=budget,
        target_transform=target_transform,
        outliers=outliers,
    )

    # One lock for each table, since comparisons of the same table may share studies.
    with Store(storage) as store, store.lock(data.key):
        with Executor(store, data, n_jobs=n_jobs, scheduler=scheduler, progress=progress) as executor:
            results = run_comparison(plan, executor)
        result = select_and_refit(
            results,
            store,
            source=str(source),
            data_notes=[str(note) for note in data_notes],
            limits=limits,
            direction=direction,
            command=_call(plan, direction, storage) if command is None else command,
        )
    for sentence in _cautions(result):
        warnings.warn(sentence, HpsearchWarning, stacklevel=2)
    return result


def _cautions(result: Comparison) -> Iterator[str]:
    failed = result.runs.dropna(subset="failure")
    for reason, runs in failed.groupby("failure", sort=False):
        yield f"{counted(len(runs), 'run')} failed, the first of {runs['method'].iloc[0]}. {reason}"
    if result.record.cuts:
        yield " ".join(["The time budget called for cuts.", *result.record.cuts])
    if result.record.no_model:
        yield result.record.no_model


def _call(plan: ComparisonPlan, direction: str | None, storage: Storage | None) -> str:
    """The Python that repeats the comparison. An object appears as its name in angle brackets."""
    arguments = ["X", "y"]
    for part in PARTS:
        shown = (
            repr(getattr(m, part)) if isinstance(getattr(m, part), str | None) else f"<{m.names[part]}>"
            for m in plan.methods
        )
        arguments.append(f"{part}s=[{', '.join(dict.fromkeys(shown))}]")
    options: dict[str, Any] = {
        "n_trials": plan.n_trials,
        "n_repeats": plan.n_repeats,
        "random_state": plan.data.seed,
    }
    optional = {
        "budget": plan.budget,
        "direction": direction,
        "storage": storage and redact(getattr(storage, "url", storage)),
    }
    options |= {name: value for name, value in optional.items() if value is not None}
    options |= {
        name: getattr(plan, name)
        for name in ("target_transform", "outliers")
        if getattr(plan, name) != "auto"
    }
    arguments += [f"{name}={value!r}" for name, value in options.items()]
    arguments += ["groups=groups"] * (plan.data.groups is not None)
    return f"hpsearch.compare({', '.join(arguments)})"
