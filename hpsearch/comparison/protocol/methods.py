"""A method is a model, an objective and a sampler. Each of them is a name or an object."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

from hpsearch.comparison.result import OWN, PARTS
from hpsearch.errors import InputError
from hpsearch.estimators.base import BaseRegressor
from hpsearch.estimators.catalogue import is_automatic, make_model, model_name, with_options
from hpsearch.fingerprint import fingerprint
from hpsearch.gp import objectives as known_objectives
from hpsearch.search import samplers as known_samplers


@dataclass(frozen=True)
class Method:
    model: Any
    objective: Any
    sampler: Any
    names: dict[str, str]
    """These are the names of its parts, as the tables show them."""
    label: str
    """The label joins the names of those parts that differ between the methods compared."""
    key: str

    @property
    def is_automatic(self) -> bool:
        return is_automatic(self.model)

    def estimator(self, **options: Any) -> BaseRegressor:
        """Make an estimator whose fit is a single search.

        It may refuse the objective or the sampler, but no option.
        """
        estimator = make_model(self.model, objective=self.objective, sampler=self.sampler)
        return with_options(estimator, outliers="keep", n_jobs=None, **options)


def methods_of(models: Any, objectives: Any, samplers: Any) -> list[Method]:
    """Return every combination, and the automatic model once. An unknown name is refused before any work."""
    choices = [
        _choices("models", models, _model_name),
        _choices("objectives", objectives, _objective_name),
        _choices("samplers", samplers, _sampler_name),
    ]
    varying = [part for part, options in zip(PARTS, choices, strict=True) if len(options) > 1] or PARTS
    methods = [
        Method(
            model, None, None, {"model": name, "objective": OWN, "sampler": OWN}, name, fingerprint(key, name)
        )
        for model, name, key in choices[0]
        if is_automatic(model)
    ]
    for combination in product(
        [choice for choice in choices[0] if not is_automatic(choice[0])], *choices[1:]
    ):
        (model, objective, sampler), shown, keys = zip(*combination, strict=True)
        names = dict(zip(PARTS, shown, strict=True))
        label = " · ".join(names[part] for part in varying)
        methods.append(Method(model, objective, sampler, names, label, fingerprint(repr(keys + shown))))
    return methods


def named(given: Any) -> list[tuple[Any, Any]]:
    """Return the name, or None, and the value of one choice, of a list of them, or of a dict."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    return list(given.items()) if isinstance(given, dict) else [(None, value) for value in given]


def _choices(option: str, given: Any, name_of: Callable[[Any], str]) -> list[tuple[Any, str, str]]:
    """Return each distinct choice, with a name of its own and its fingerprint. A dict gives the names."""
    found: dict[tuple[str, str], Any] = {}
    for name, value in named(given):
        # An estimator's own storage would be a second writer, and its URL may hold a password.
        plain = with_options(value, storage=None) if isinstance(value, BaseRegressor) else value
        plain = known_samplers.copy_of(plain)
        usual = name_of(plain)
        found.setdefault((usual if name is None else str(name), fingerprint(plain)), plain)
    if not found:
        raise InputError(f"{option} is empty: give at least one.")
    seen: Counter[str] = Counter()
    choices = []
    for (name, key), value in found.items():
        seen[name] += 1
        choices.append((value, name if seen[name] == 1 else f"{name} ({seen[name]})", key))
    return choices


def _model_name(model: Any) -> str:
    make_model(model)
    return model_name(model)


def _objective_name(objective: Any) -> str:
    made = known_objectives.make(objective)
    return getattr(made, "name", type(made).__name__)


def _sampler_name(sampler: Any) -> str:
    if sampler is None:
        return "none"
    known_samplers.check(sampler)
    return sampler if isinstance(sampler, str) else type(sampler).__name__
