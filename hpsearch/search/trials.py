"""Steps as Optuna trials, and back."""

import logging
import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Literal

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler
from optuna.trial import BaseTrial, FrozenTrial, TrialState

from hpsearch.errors import InputError
from hpsearch.gp.problem import Array, Parameter, Space
from hpsearch.gp.trace import Step

FAILURE = "The covariance matrix could not be factorised at these parameters."


def distributions_of(space: Space, *, relaxed: bool = False) -> dict[str, BaseDistribution]:
    """Samplers get them `relaxed`: a count is then any number in its range, and is rounded afterwards."""

    def distribution(p: Parameter) -> BaseDistribution:
        if p.domain == "choice":
            return CategoricalDistribution(p.choices)
        if p.domain == "integer" or (p.domain == "count" and not relaxed):
            return IntDistribution(int(p.low), int(p.high), log=p.is_logarithmic)
        return FloatDistribution(p.low, p.high, log=p.is_logarithmic)

    return {parameter.name: distribution(parameter) for parameter in space.parameters}


def suggest_theta(trial: BaseTrial, space: Space) -> Array:
    """Return the point that a trial of the user's own study suggests. Its parameters are continuous."""
    return space.suggest(lambda p: trial.suggest_float(p.name, p.low, p.high, log=p.is_logarithmic))


def outcome_of(step: Step, space: Space) -> tuple[TrialState, float | None]:
    """Return a trial's state and value. Infinity completes a trial, so samplers learn to keep away."""
    if "failure" in step.attrs:
        return TrialState.FAIL, None
    if step.rows is not None:
        return TrialState.PRUNED, None
    loss = math.inf if math.isnan(step.value) else float(step.value)
    return TrialState.COMPLETE, loss if space.direction == "minimize" else -loss


def trials_of(
    space: Space, steps: Sequence[Step], ended: float, *, relaxed: bool = False
) -> list[FrozenTrial]:
    """Return one trial per step, each lasting as long as it cost, and the last one ending at Unix time
    `ended`.
    """
    distributions = distributions_of(space, relaxed=relaxed)
    moment = ended - sum(step.objective_seconds + step.sampler_seconds for step in steps)
    trials = []
    for number, step in enumerate(steps):
        started, moment = moment, moment + step.objective_seconds + step.sampler_seconds
        (state, value), params = outcome_of(step, space), space.params_of(step.theta, relaxed=relaxed)
        trials.append(
            FrozenTrial(
                number=number,
                trial_id=number,
                state=state,
                value=value,
                datetime_start=datetime.fromtimestamp(started),
                datetime_complete=datetime.fromtimestamp(moment),
                params=params,
                distributions={name: distributions[name] for name in params},
                user_attrs=_attrs_of(step),
                system_attrs={},
                intermediate_values={},
            )
        )
    return trials


def _attrs_of(step: Step) -> dict[str, Any]:
    attrs: dict[str, Any] = {
        "objective_seconds": step.objective_seconds,
        "sampler_seconds": step.sampler_seconds,
        "gradient": step.differentiated,
    }
    if step.rows is not None:
        attrs["rows"] = int(step.rows)
    if not math.isfinite(step.value):
        attrs["failure"] = FAILURE
    return attrs | step.attrs


def steps_of(study: optuna.Study, problem: Space) -> Iterator[Step]:
    """Return the study's complete trials that are points of `problem`: their parameters and values alone."""
    for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        values = [trial.params.get(p.name) for p in problem.parameters]
        if all(
            isinstance(v, float) and p.low <= v <= p.high
            for p, v in zip(problem.parameters, values, strict=True)
        ):
            assert trial.value is not None
            yield Step(problem.theta_of(trial.params), trial.value)


def best_params(study: Any) -> dict[str, Any]:
    if len(study.directions) > 1:
        raise InputError(
            f"Study {study.study_name!r} has several objectives, so no one trial is best. "
            "Start from the `params` of the trial you prefer."
        )
    try:
        params = study.best_params
    except ValueError:
        raise InputError(
            f"Study {study.study_name!r} has no complete trial to start from, "
            "or none that meets its constraints."
        ) from None
    # Each trial of the automatic model is a whole fit. The first is a plain GP, whose values suit any model.
    return study.trials[0].user_attrs.get("params", params) if list(params) == ["form"] else params


def memory_study(
    name: str, sampler: BaseSampler | None = None, direction: Literal["minimize", "maximize"] = "minimize"
) -> optuna.Study:
    """Return a study in memory, created without Optuna's announcement on stderr."""

    def silent(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger(optuna.storages.InMemoryStorage.__module__)
    logger.addFilter(silent)
    try:
        return optuna.create_study(study_name=name, sampler=sampler, direction=direction)
    finally:
        logger.removeFilter(silent)
