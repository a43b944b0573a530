"""The automatic model's search: one trial for each form, and then the weights."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import InputError
from hpsearch.gp.forecast import Forecast
from hpsearch.gp.inference import Exact, Inference, Local, Sparse
from hpsearch.gp.inference.exact.reweighted import HeavyTails
from hpsearch.gp.inference.limits import max_exact_rows
from hpsearch.gp.maps import Curves, InputMap
from hpsearch.gp.maps.fixed import Grouping
from hpsearch.gp.observations import sample_of, settings_of
from hpsearch.gp.problem import Array, Parameter, Problem, Value
from hpsearch.gp.trace import Step
from hpsearch.gp.warps import Warp
from hpsearch.models.auto import probes
from hpsearch.models.auto.forms import NAMES, Forms
from hpsearch.models.auto.gap_noise import keeping_gap_noise, with_gap_noise
from hpsearch.models.auto.stack import Member, Stack, StackedFit, charge, scored_rows, stacking_weights
from hpsearch.models.auto.views import Form
from hpsearch.models.auto.words import in_words
from hpsearch.models.fit import fit, inputs_of, notes_on_rows, observations_of
from hpsearch.models.outliers import KEPT, is_implausible
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Selection, Spec
from hpsearch.models.training import Training
from hpsearch.models.update import reconditioned
from hpsearch.search.options import SearchOptions
from hpsearch.search.run import search

TOLERANCE = 0.05  # nats
MAX_FORM_SETTINGS = 1000
"""The forms are compared on this many settings, and only the best go on to all rows."""
MAX_RETUNED_SETTINGS = 2500
MAX_EXACT_SETTINGS = 6000
N_GROWN = 3
RETUNING_TRIALS = 6
N_EXTREMES = 10
N_INDUCING = 1024
TUNED_PER_DISCOUNTED_ROW = 1.5
MIN_SETTINGS = 6
AGAIN = "smooth, allowing for outliers and gaps"
GROWN = ("best form on all rows", "second form on all rows", "third form on all rows")
LARGE = ("local", "tuned on neighbourhoods", "sparse")


@dataclass(frozen=True)
class Stacking(Selection):
    """`curves` are as for the input map, or None to look for them."""

    curves: Mapping[str, Any] | None = None

    def fit(self, spec: Spec, data: Training, options: SearchOptions) -> FitResult:
        if data.is_flat:
            return fit(replace(spec, selection=None, warps=spec.warps[:1]), data, options)
        if "form" in options.start:
            raise InputError(
                "The automatic model's study only names forms. As start_from, give the model or its file."
            )
        problem = FormProblem(spec, self.curves, data, options)
        found = search(
            problem, replace(options, sampler=None, start={}), identity=(spec, data, options.start)
        )
        found.trace.release()
        members = problem.weighed()
        if options.storage is not None:
            from hpsearch.search.storage.database import Database

            with Database(options.storage) as database:
                database.set_attrs(found.name, {"weights": {one.name: one.weight for one in members}})
        params = {
            f"{member.name}: {name}": value for member in members for name, value in member.fit.params.items()
        }
        stacked = stacked_fit(data, members, problem.target_range, problem.outliers, problem.grouping)
        stacked.notes += problem.notes
        if not problem.is_complete:
            stacked.notes.append(f"The time ran out after {len(problem.members)} forms had been tried.")
            if (n_seen := max(len(member.rows) for member in members)) < len(problem.kept):
                stacked.notes.append(f"The model learned from only {n_seen:,} of the rows.")
        return replace(stacked, search=found, params=params, objective_value=found.best_value)

    def update(self, spec: Spec, old: FitResult, data: Training, outliers: list[int]) -> FitResult:
        """The members keep their forms, their values and their weights."""
        assert isinstance(old, StackedFit)
        kept, members = np.delete(np.arange(len(data.y)), outliers), []
        noisy = keeping_gap_noise(data, old)
        for member in old.gp.members:
            is_limited = isinstance(member.inference, Exact)
            saw_all = len(member.rows) + len(old.outliers) == len(old.data.y)
            limit = min(MAX_EXACT_SETTINGS, max_exact_rows()) if saw_all else member.fit.n_settings
            rows = _some_settings(data, kept, limit) if is_limited else kept
            own = replace(member.fit, data=noisy.subset(rows), outliers=[])
            if not own.warp.admits(own.data.y).all():
                continue  # the new rows rule its scale out
            updated = reconditioned(
                Spec(inference=member.inference), own, own.modelled, SearchOptions(), {}, []
            )
            members.append(replace(member, fit=updated, rows=rows))
        if not members:
            return self.fit(spec, data, SearchOptions())
        total = sum(member.weight for member in members)
        members = [replace(member, weight=member.weight / total) for member in members]
        stacked = stacked_fit(data, members, _range_of(spec, data), outliers, old.input_map)
        return replace(stacked, params=old.params)


def stacked_fit(
    data: Training,
    members: list[Member],
    target_range: tuple[float, float],
    outliers: list[int],
    grouping: InputMap,
) -> StackedFit:
    stack, setting = Stack(members, target_range), settings_of(data.without(outliers).X)[1]
    notes = [note for member in members for note in member.fit.notes if "approximation" in note]
    notes = [*dict.fromkeys(notes), *notes_on_rows(stack, setting)]
    for limit, side, values in zip(
        target_range, ("below", "above"), (data.y.min(), data.y.max()), strict=True
    ):
        if limit == values:
            notes.append(f"The target piles up at {limit:g}, so nothing is predicted {side} that.")
    if data.gaps is not None:
        notes.append(
            f"{data.gaps.sum():,} missing cells in {data.gaps.any(axis=1).sum():,} rows were filled from the "
            "other inputs, and those rows count for less."
        )
    return StackedFit(
        data, stack, grouping, Warp(), setting, notes=notes, outliers=outliers, target_range=target_range
    )


class FormProblem(Problem):
    """A trial fits one form, and its value is that form's leave-one-out RMSE, charged for its tuning.

    A trial keeps the values that it found, so a stored one is brought back by one factorisation.
    """

    is_differentiable = False

    def __init__(
        self, spec: Spec, curves: Mapping[str, Any] | None, data: Training, options: SearchOptions
    ) -> None:
        names = (*NAMES, AGAIN, *GROWN, *LARGE)
        super().__init__([Parameter.choice("form", names)], len(data.y))
        self.n_points, self.spec, self.curves, self.options = len(names), spec, curves, options
        self.data = self.noisy = data
        self.target_range = _range_of(spec, data)
        self.kept = np.arange(len(data.y))
        self.rows = _some_settings(data, self.kept, MAX_FORM_SETTINGS)
        self._shares = _shares_of(data, self.kept)
        self.members: dict[str, Member] = {}
        self.outliers: list[int] = []
        self.outdated: set[str] = set()
        self.notes: list[str] = []
        self.is_complete = False
        self.grouping = Grouping({})
        self._fits: dict[str, FitResult] = {}
        self._values: dict[str, float] = {}
        self._plans: dict[str, _Plan] = {}
        self._errors: dict[str, Array] = {}
        self._deadline = time.monotonic() + (options.timeout or np.inf)

    def schedule(self) -> Iterator[Array]:
        """The first fit also shows gross outliers and the cost of gaps. With any, it is made again."""
        forms = iter(self._forms_on_rows())
        first = next(forms)
        yield self._planned(
            replace(first, spec=replace(first.spec, screens_outliers=self.spec.screens_outliers))
        )
        pilot = self._fits[first.name]
        self.notes = [note for note in pilot.notes if note.startswith(KEPT)]
        if pilot.outliers or self.data.gaps is not None:
            # A value like the others may be one that only a better form can explain.
            slips = [row for row in pilot.outliers if is_implausible(pilot, row)]
            self.outliers, self.noisy = self.rows[slips].tolist(), with_gap_noise(self.data, pilot)
            self.kept, self.rows = np.delete(self.kept, self.outliers), np.delete(self.rows, slips)
            self._shares = _shares_of(self.data, self.kept)
            self._errors.clear()
            forms = iter(self._forms_on_rows())
            yield self._planned(replace(next(forms), name=AGAIN))
            self._fits[first.name], self._values[first.name] = self._fits[AGAIN], self._values[AGAIN]
            del self.members[first.name]
            self.members[first.name] = replace(self.members.pop(AGAIN), name=first.name)
        if pilot.n_settings >= MIN_SETTINGS:
            yield from map(self._planned, forms)
        if len(self.rows) < len(self.kept):
            yield from self._on_all_rows()
        self.is_complete = True

    def evaluate(self, theta: Array) -> Value:
        name = self.params_of(theta)["form"]
        member = self._fitted(name, None)
        attrs: dict[str, Any] = {
            "words": member.words,
            "params": member.fit.params,
            "outliers": member.fit.outliers,
            "notes": member.fit.notes,
        }
        if time.monotonic() >= self._deadline:
            attrs["cut_short_at"] = self.options.timeout
        return Value(self._values[name], attrs)

    def tell(self, step: Step) -> None:
        """A stored form whose search was cut short is searched again, if there is more time now."""
        if (name := self.params_of(step.theta)["form"]) not in self.members:
            has_more_time = (self.options.timeout or np.inf) > step.attrs.get("cut_short_at", np.inf)
            self._fitted(name, None if has_more_time else step.attrs)

    def weighed(self) -> list[Member]:
        """Return the members that earn a weight, the heaviest first."""
        members = [member for name, member in self.members.items() if name not in self.outdated]
        weights = stacking_weights(
            np.array([self._errors_of(member) for member in members]), members, self._shares
        )
        return [replace(members[k], weight=float(weights[k])) for k in np.argsort(-weights) if weights[k]]

    def _forms_on_rows(self) -> Forms:
        rows = self.noisy.subset(self.rows)
        inputs = inputs_of(self.spec, rows, observations_of(Spec(), rows)[0])
        given = self.spec.warps[0] if len(self.spec.warps) == 1 else None
        forms = Forms(
            inputs, self._fits, self._values, self.data.y[self.kept], self.target_range, given, self.curves
        )
        self.grouping = Grouping(
            Curves(forms.curves, dimension=0).bind(inputs).groups if forms.curves else {}
        )
        self.outdated = forms.outdated
        return forms

    def _on_all_rows(self) -> Iterator[Array]:
        """Carry the best forms over. Each way to do so is one more member, so held-out error chooses."""
        best = [member for member in self.weighed() if member.weight > 0.1][:N_GROWN] or self.weighed()[:1]
        rows = _some_settings(self.data, self.kept, min(MAX_EXACT_SETTINGS, max_exact_rows()))
        is_retuned = len(settings_of(self.data.X[rows])[0]) <= MAX_RETUNED_SETTINGS

        def carried(member: Member, name: str, inference: Inference) -> Form:
            form = self._plans[
                AGAIN if member.name == "smooth" and AGAIN in self._plans else member.name
            ].form
            return replace(
                form, name=name, spec=replace(form.spec, inference=inference, screens_outliers=False)
            )

        for name, member in zip(GROWN, best, strict=False):
            search = {"n_trials": RETUNING_TRIALS} if is_retuned else {"sampler": None}
            yield self._planned(carried(member, name, member.inference), rows, member.fit.params, **search)
        if is_retuned:
            return
        lead, (local, retuned, sparse) = best[0], LARGE
        yield self._planned(
            carried(lead, local, Local()), self.kept, lead.fit.params, n_trials=2 * RETUNING_TRIALS
        )
        yield self._planned(carried(lead, retuned, Exact()), rows, self._fits[local].params, sampler=None)
        if len(rows) < len(self.kept):
            yield self._planned(
                carried(lead, sparse, Sparse(N_INDUCING)), self.kept, lead.fit.params, sampler=None
            )

    def _planned(
        self,
        form: Form,
        rows: NDArray[np.intp] | None = None,
        tuned: Mapping[str, Any] | None = None,
        **budget: Any,
    ) -> Array:
        """Return the point of a form's trial. Its search begins at the values `tuned`, or at the user's."""
        tuned = tuned or form.start
        prefix, given = f"{form.name}: ", self.options.start
        start = tuned or {
            name.removeprefix(prefix): v for name, v in given.items() if name.startswith(prefix)
        }
        if form.name == "smooth" and not any(": " in name for name in given):  # those of a single GP
            start = given
        options = SearchOptions(
            n_restarts=form.n_restarts, tol=TOLERANCE, seed=self.options.seed, start=start
        )
        options = replace(options, start_is_tuned=tuned is not None, **budget)
        self._plans[form.name] = _Plan(form, self.rows if rows is None else rows, options)
        return self.theta_of({"form": form.name})

    def _fitted(self, name: str, stored: Mapping[str, Any] | None) -> Member:
        form, rows, options = self._plans[name]
        data = self.noisy.subset(rows)
        if stored is None:
            time_left = None if self.options.timeout is None else max(self._deadline - time.monotonic(), 1e-3)
            result = fit(form.spec, data, replace(options, timeout=time_left))
        else:
            result = fit(
                form.spec, data, replace(options, sampler=None, start=stored["params"]), stored["outliers"]
            )
            # Values that are given are not counted as tuned, but these were.
            result = replace(result, params=dict(stored["params"]), notes=list(stored["notes"]))
        self._fits[name] = result = replace(result, search=None)
        n_tuned = form.n_tuned + len(result.params) + _n_reweighted(form, result)
        self.members[name] = Member(name, in_words(form, result), result, rows, form.spec.inference, n_tuned)
        squares = self._errors_of(member := self.members[name]) ** 2
        self._values[name] = float(np.sqrt(np.average(squares, weights=self._shares)) * charge(member))
        return member

    def _errors_of(self, member: Member) -> Array:
        if member.name not in self._errors:
            rows = scored_rows(self.kept)
            component = member.left_out(self.data.X, rows)
            self._errors[member.name] = (
                Forecast(self.data.X[rows], (component,), *self.target_range).mean - self.data.y[rows]
            )
        return self._errors[member.name]


class _Plan(NamedTuple):
    form: Form
    rows: NDArray[np.intp]
    options: SearchOptions


def _range_of(spec: Spec, data: Training) -> tuple[float, float]:
    """A limit that the user declared takes the place of one that the targets suggest."""
    first = settings_of(np.column_stack([data.X, data.y]))[0]
    piled = probes.piled_range(data.y[first])
    low, high = (
        own if np.isfinite(own) else seen for own, seen in zip(spec.target_range, piled, strict=True)
    )
    return low, high


def _some_settings(data: Training, rows: NDArray[np.intp], limit: int) -> NDArray[np.intp]:
    """Return the rows of at most `limit` settings. The extreme targets, and so any outliers, are in."""
    if len(rows) <= limit:
        return rows
    first, setting = settings_of(data.X[rows])
    if len(first) <= limit:
        return rows
    order = np.argsort(data.y[rows])
    extremes = setting[np.append(order[:N_EXTREMES], order[-N_EXTREMES:])]
    return rows[np.isin(setting, np.union1d(sample_of(len(first), limit - 2 * N_EXTREMES), extremes))]


def _shares_of(data: Training, kept: NDArray[np.intp]) -> Array:
    """Return each scored row's share of its setting."""
    setting = settings_of(data.X[scored_rows(kept)])[1]
    return 1 / np.bincount(setting)[setting]


def _n_reweighted(form: Form, result: FitResult) -> float:
    """A row's residual sets its neighbours' weights, which flatters its own leave-one-out error."""
    if not isinstance(form.spec.inference, HeavyTails):
        return 0.0
    gp: Any = result.gp
    extra = gp.observations.noise
    return TUNED_PER_DISCOUNTED_ROW * float(np.sum(extra / (extra + gp.noise_variance + gp.jitter)))
