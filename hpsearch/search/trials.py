"""Steps as Optuna trials, and back."""

import logging
import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Literal

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.samplers import BaseSampler
from optuna.trial import BaseTrial, FrozenTrial, TrialState

from hpsearch.errors import InputError
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Step

FAILURE = "The covariance matrix could not be factorised at these parameters."


def distributions_of(problem: Problem) -> dict[str, BaseDistribution]:
    return {p.name: FloatDistribution(p.low, p.high, log=True) for p in problem.parameters}


def suggest_theta(trial: BaseTrial, problem: Problem) -> Array:
    """The point that an Optuna trial suggests."""
    return problem.theta_of(
        {p.name: trial.suggest_float(p.name, p.low, p.high, log=True) for p in problem.parameters}
    )


def trials_of(problem: Problem, steps: Sequence[Step], ended: float) -> list[FrozenTrial]:
    """One trial per step, each lasting as long as it cost, and the last one ending at Unix time `ended`."""
    distributions = distributions_of(problem)
    moment = ended - sum(step.objective_seconds + step.sampler_seconds for step in steps)
    trials = []
    for number, step in enumerate(steps):
        started, moment = moment, moment + step.objective_seconds + step.sampler_seconds
        on_all_rows = step.rows is None
        trials.append(
            FrozenTrial(
                number=number,
                trial_id=number,
                state=TrialState.COMPLETE if on_all_rows else TrialState.PRUNED,
                value=loss_of(step) if on_all_rows else None,
                datetime_start=datetime.fromtimestamp(started),
                datetime_complete=datetime.fromtimestamp(moment),
                params=problem.params_of(step.theta),
                distributions=distributions,
                user_attrs=_attrs_of(step),
                system_attrs={},
                intermediate_values={},
            )
        )
    return trials


def loss_of(step: Step) -> float:
    """Infinity, unlike NaN, completes a trial, so samplers learn to keep away from the point."""
    return math.inf if math.isnan(step.value) else float(step.value)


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
    return attrs


def steps_of(study: optuna.Study, problem: Problem) -> Iterator[Step]:
    """The study's complete trials that are points of `problem`: their parameters and values alone."""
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
        return study.best_params
    except ValueError:
        raise InputError(
            f"Study {study.study_name!r} has no complete trial to start from, "
            "or none that meets its constraints."
        ) from None


def memory_study(
    name: str, sampler: BaseSampler | None = None, direction: Literal["minimize", "maximize"] = "minimize"
) -> optuna.Study:
    """A study in memory, created without Optuna's announcement on stderr."""

    def silent(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger(optuna.storages.InMemoryStorage.__module__)
    logger.addFilter(silent)
    try:
        return optuna.create_study(study_name=name, sampler=sampler, direction=direction)
    finally:
        logger.removeFilter(silent)
