"""How much each input moves the prediction."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpsearch.analysis.probe import Probe
from hpsearch.checks import require_count
from hpsearch.gp.problem import Array
from hpsearch.models.result import FitResult

LEADING = 24
"""This many inputs are studied closely. Any others keep the rougher estimate that ranked them."""
WORK = 4e7
"""One pass over the inputs may cost about this many pairs of a predicted row and a training row."""


def relevance(
    fits: list[FitResult], n_samples: int | None = None, random_state: int | None = 0
) -> pd.DataFrame:
    """Tabulate Sobol's total effect of each input over the training rows.

    Jansen's estimator gives it as half the mean squared change of the prediction when the input takes its
    value from another row.
    """
    if n_samples is not None:
        require_count("n_samples", n_samples, 2)
    tables = [_of_one_target(fit, n_samples, random_state) for fit in fits]
    table = tables[0] if len(tables) == 1 else _combined(tables, [fit.data.target for fit in fits])
    return table.sort_values("importance", ascending=False, kind="stable")


def _of_one_target(fit: FitResult, n_samples: int | None, random_state: int | None) -> pd.DataFrame:
    probe, rng = Probe(fit), np.random.default_rng(random_state)
    shares, errors = total_effects(probe, rng, n_samples)
    for j in leading(probe, shares) if probe.variance else ():
        errors[j] = np.hypot(errors[j], _posterior_error(probe, j, rng))
    scales = fit.length_scales
    columns = {
        "length_scale": [scales[positions].min() for positions in probe.inputs.values()],
        "importance": shares,
        "importance_std": errors,
        "effect": np.sqrt(shares * probe.variance),
        "group": _group_numbers(probe, shares),
    }
    return pd.DataFrame(columns, index=pd.Index(probe.names, name="input"))


def _combined(tables: list[pd.DataFrame], targets: list[str]) -> pd.DataFrame:
    each = pd.concat(tables, axis=1, keys=targets).swaplevel(axis=1)
    overall = {
        "length_scale": each["length_scale"].min(axis=1),
        "importance": each["importance"].mean(axis=1),
        "importance_std": np.sqrt((each["importance_std"] ** 2).sum(axis=1)) / len(tables),
        "group": tables[0]["group"],
    }
    kinds = ("importance", "effect", "length_scale")
    return pd.DataFrame(overall | {f"{kind}[{name}]": each[kind][name] for kind in kinds for name in targets})


def total_effects(
    probe: Probe, rng: np.random.Generator, n_samples: int | None = None
) -> tuple[Array, Array]:
    """Each input's share of the variance, and the sampling error of that.

    The variance is that of the measurements, not the predictions: in pure noise nothing is then important.
    """
    shares, errors = np.zeros((2, len(probe.varies)))
    inputs = np.flatnonzero(probe.varies & (probe.variance > 0))
    if len(inputs) > LEADING:
        size = n_samples or _affordable(probe, len(inputs), 24, 256)
        shares[inputs], errors[inputs] = _jansen(probe, inputs, size, rng)
        inputs = leading(probe, shares)
    if len(inputs):
        size = n_samples or _affordable(probe, len(inputs), 256 if probe.cost <= 10_000 else 128, 2048)
        shares[inputs], errors[inputs] = _jansen(probe, inputs, size, rng)
    return shares, errors


def leading(probe: Probe, shares: Array) -> NDArray[np.intp]:
    order = np.argsort(-shares, kind="stable")
    return order[probe.varies[order]][:LEADING]


def _affordable(probe: Probe, n_inputs: int, least: int, most: int) -> int:
    return int(np.clip(WORK / (n_inputs * (probe.cost + 4 * probe.values.shape[1])), least, most))


def _jansen(
    probe: Probe, inputs: NDArray[np.intp], size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    rows, donors = probe.sample(size, rng), probe.sample(size, rng)
    after = probe.predictions(probe.swapped(rows, j, donors) for j in inputs)
    halves = (after - probe.predictions([rows])) ** 2 / (2 * probe.variance)
    return halves.mean(axis=1), halves.std(axis=1, ddof=1) / np.sqrt(size)


def _posterior_error(probe: Probe, j: int, rng: np.random.Generator) -> float:
    """Return how far the share would vary among the functions that the posterior allows.

    For changes d ~ N(m, S) at some pairs of rows, the variance of d'd is 4 m'Sm + 2 tr(SS).
    """
    pairs = 64 if probe.cost <= 1000 else 24 if probe.cost <= 10_000 else 12
    rows, donors = probe.sample(pairs, rng), probe.sample(pairs, rng)
    mean, covariance = probe.posterior(np.vstack([rows, probe.swapped(rows, j, donors)]))
    change = np.hstack([-np.eye(pairs), np.eye(pairs)]) / np.sqrt(2 * pairs * probe.variance)
    m, S = change @ mean, change @ covariance @ change.T
    return float(np.sqrt(max(4 * m @ S @ m + 2 * np.sum(S * S), 0)))


def _group_numbers(probe: Probe, importance: Array) -> pd.api.extensions.ExtensionArray:
    """Number the groups from 1, in the order of each group's most important member."""
    groups = [[probe.names.index(probe.columns.names[j]) for j in group] for group in probe.groups]
    numbers = pd.array([None] * len(importance), dtype="Int64")
    for number, group in enumerate(sorted(groups, key=lambda group: -importance[group].max()), start=1):
        numbers[group] = number
    return numbers
