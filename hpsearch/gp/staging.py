"""Fits in stages, each of which starts where the one before ended."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hpsearch.gp.loss import Loss
from hpsearch.gp.model import Model
from hpsearch.gp.optimiser import multistart
from hpsearch.gp.posterior import Posterior
from hpsearch.gp.trace import Trace

STAGE_TOLERANCE = 0.3  # nats: a stage need only come close


class Continued(Loss):
    """A loss whose start was tuned on all of its rows, so restarts and subsets would only lose ground."""

    def __init__(self, loss: Loss, params: Mapping[str, float]) -> None:
        super().__init__(_started_at(loss.model, params), loss.objective, loss.observations)
        self.default_restarts = 0

    def on_subset(self, n_rows: int) -> None:  # type: ignore[override]
        return None


def settle(loss: Loss, timeout: float | None = None) -> Posterior:
    """The GP at the end of one descent from the loss's start."""
    trace = Trace(timeout=timeout)
    multistart(loss, trace, n_restarts=0, tol=STAGE_TOLERANCE)
    return Posterior.at(loss, trace.best.theta if trace.best else loss.start, trace.latest)


def params_of(posterior: Posterior) -> dict[str, float]:
    names = (parameter.name for parameter in posterior.model.parameters)
    return dict(zip(names, posterior.values.tolist(), strict=True))


def per_input_params(posterior: Posterior, names: Sequence[str]) -> dict[str, float]:
    """Its parameters, and under their own names the length scales that they imply for each input."""
    scales = posterior.length_scales().items()
    return params_of(posterior) | {f"length_scale[{names[j]}]": scale for j, scale in scales}


def _started_at(model: Model, params: Mapping[str, float]) -> Model:
    moved = (replace(p, start=min(max(params.get(p.name, p.start), p.low), p.high)) for p in model.parameters)
    return replace(model, parameters=tuple(moved))
