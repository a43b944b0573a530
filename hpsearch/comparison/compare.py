"""`compare` does the main job: it finds which objective, sampler and model predict this table best, and at
what cost.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.pipeline import run_comparison, select_and_refit
from hpsearch.comparison.protocol.dataset import Dataset
from hpsearch.comparison.protocol.methods import methods_of, named
from hpsearch.comparison.protocol.plan import ComparisonPlan
from hpsearch.comparison.result import PARTS, Comparison
from hpsearch.errors import HpsearchWarning, unknown_name
from hpsearch.estimators.catalogue import AUTO, default_model, is_automatic
from hpsearch.search.options import check_budget, seed_of
from hpsearch.search.storage.address import Storage
from hpsearch.text.passwords import redact
from hpsearch.text.wording import counted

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

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_inputs)
        The inputs. A DataFrame may hold numbers, categories and dates. They may have gaps if the automatic
        model is compared.
    y : array-like of shape (n_rows,)
        The target.
    objectives, samplers, models : list or dict, optional
        Names or objects, or a dict that names them. The defaults are the four main objectives, five
        samplers, and the default kernel or, for a large table, a scalable model. If none of the three is
        given, "auto" is compared too: the automatic model, one method with its own objective and sampler.
    n_trials : int or None, default 50
        The most evaluations for each search. None leaves each sampler its own default.
    n_repeats : int, default 5
        The number of splits. Five make one round of 5-fold cross-validation.
    groups : array-like or str, optional
        A label for each row, or a column of `X`. The rows of a group are held out together.
    budget : float, optional
        About how many seconds the searches may take. The report says what was cut to meet it.
    target_transform : {"auto", "log", None}, default "auto"
        The target's scale. "auto" chooses once per split, for all methods.
    outliers : {"auto", "keep"}, default "auto"
        "auto" leaves gross outliers out of training. They are found once per split, for all methods.
    direction : {"maximize", "minimize"}, optional
        With a direction, the result and its report suggest the next experiments.
    storage : str or path-like, optional
        An SQLite file or a database URL. Finished studies in it are reused, and unfinished ones resumed.
    n_jobs : int, default 1
        The number of local processes, or -1 for every core.
    scheduler : str or distributed.Client, optional
        A Dask scheduler whose workers do the work instead.
    random_state : int, default 0
        The seed of the splits and the searches.
    progress : bool, optional
        Whether to show a bar on stderr. By default it shows only in a terminal or a notebook.
    source : str, optional
        What the report calls the data, such as a file's name.
    data_notes : sequence of str, optional
        Sentences for the report on what was used and what was left out.
    command : str, optional
        What the report gives as the way to run this again. The default is this call.

    Returns
    -------
    Comparison
        The runs, the leaderboard, the verdict, and the recommended method refitted on all rows.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> result = hpsearch.compare(X, y, objectives=["lml", "map"], samplers="gradient", n_repeats=2)
    >>> sorted(result.summary()["method"])
    ['lml', 'map']
    >>> result.model.predict(X[:3]).shape
    (3,)
    """
    seed = seed_of(random_state)
    check_budget(n_trials=n_trials, n_jobs=n_jobs, seed=seed)
    if direction not in (None, *DIRECTIONS):
        raise unknown_name("direction", direction, DIRECTIONS)
    models = list(models) if isinstance(models, Iterator) else models
    has_automatic = includes_automatic(models, objectives, samplers)
    data = Dataset(X, y, groups, int(seed), allows_gaps=has_automatic)
    limits: list[str] = []
    usual: Sequence[str] = OBJECTIVES
    if models is None:
        models, limits = default_model(data.splits.n_settings, data.table.X.shape[1])
        usual = OBJECTIVES_OF.get(models, usual)
        models = [AUTO, models] if has_automatic else models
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


def includes_automatic(models: Any, objectives: Any, samplers: Any) -> bool:
    """Tell whether "auto" is compared. Naming only objectives or samplers asks how to tune a single GP."""
    if models is None:
        return objectives is None and samplers is None
    return any(is_automatic(model) for _, model in named(models))


def _cautions(result: Comparison) -> Iterator[str]:
    for reason, runs in result.failures.groupby("reason", sort=False):
        yield f"{counted(len(runs), 'run')} failed, the first of {runs['method'].iloc[0]}. {reason}"
    if result.cuts:
        yield " ".join(["The time budget called for cuts.", *result.cuts])
    if result.no_model and result.recommended is not None:
        yield result.no_model
    if result.suggestions is None and result.suggestions_note:
        yield result.suggestions_note


def _call(plan: ComparisonPlan, direction: str | None, storage: Storage | None) -> str:
    """Return the Python that repeats the comparison. An object appears as its name in angle brackets."""
    arguments = ["X", "y"]
    for part in PARTS:
        shown = [
            repr(getattr(m, part)) if isinstance(getattr(m, part), str | None) else f"<{m.names[part]}>"
            for m in plan.methods
            if part == "model" or not m.is_automatic
        ]
        if shown:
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
    if plan.data.groups is not None:
        arguments.append("groups=groups")
    return f"hpsearch.compare({', '.join(arguments)})"
