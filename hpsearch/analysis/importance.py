"""How much each input moves the prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpsearch.analysis.probe import Probe
from hpsearch.analysis.swaps import ConditionalSwap, Swap, Swaps
from hpsearch.checks import require_count
from hpsearch.gp.problem import Array
from hpsearch.models.result import FitResult

LEADING = 24
"""This many inputs are studied closely. Any others keep the rougher estimate that ranked them."""
WORK = 4e7
"""One pass over the inputs may cost about this many pairs of a predicted row and a training row."""
MAX_SEGMENTS = 12  # of the broken line that stands for a main effect


@dataclass(frozen=True)
class Estimate:
    """This is an input's share of the variance, as one kind of swap shows it."""

    swap: Swap
    variance: float
    total_effect: float
    sampling_error: float
    share: float
    """This is the total effect, or the main effect of a correlated input where that is larger."""
    ceiling: float
    """The share would be no higher, however much the prediction changed with the input alone."""

    def error(self, posterior_error: float = 0.0) -> float:
        """Return the standard deviation of the share.

        A main effect adds up the changes behind the total effect, so it is relatively as uncertain, but
        it cannot leave the range between the total effect and the ceiling.
        """
        error = float(np.hypot(self.sampling_error, posterior_error))
        if self.share <= self.total_effect:
            return error
        scaled = error * self.share / self.total_effect
        return min(scaled, error + (self.ceiling - self.total_effect) / 2)


def relevance(
    fits: list[FitResult], n_samples: int | None = None, random_state: int | None = 0
) -> pd.DataFrame:
    """Tabulate Sobol's total effect of each input over the training rows.

    Jansen's estimator gives it as half the mean squared change of the prediction when the input takes its
    value from another row. A correlated input takes only values that fit the rest of the row.
    """
    if n_samples is not None:
        require_count("n_samples", n_samples, 2)
    tables = [_of_one_target(fit, n_samples, random_state) for fit in fits]
    table = tables[0] if len(tables) == 1 else _combined(tables, [fit.data.target for fit in fits])
    return table.sort_values("importance", ascending=False, kind="stable")


def _of_one_target(fit: FitResult, n_samples: int | None, random_state: int | None) -> pd.DataFrame:
    probe, rng = Probe(fit), np.random.default_rng(random_state)
    estimates = _estimates(probe, rng, n_samples)
    shares, errors = _as_arrays(probe, estimates)
    for i in leading(probe, shares) if probe.variance else ():
        errors[i] = estimates[i].error(_posterior_error(probe, estimates[i], rng))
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
    return _as_arrays(probe, _estimates(probe, rng, n_samples))


def _estimates(probe: Probe, rng: np.random.Generator, n_samples: int | None) -> dict[int, Estimate]:
    swaps, estimates = Swaps(probe), {}
    inputs = np.flatnonzero(probe.varies & (probe.variance > 0))
    if len(inputs) > LEADING:
        estimates = _largest(swaps, inputs, n_samples or _affordable(swaps, inputs, 24, 256), rng)
        inputs = leading(probe, _as_arrays(probe, estimates)[0])
    if len(inputs):
        size = n_samples or _affordable(swaps, inputs, 256 if probe.cost <= 10_000 else 128, 2048)
        estimates |= _largest(swaps, inputs, size, rng)
    return estimates


def _as_arrays(probe: Probe, estimates: dict[int, Estimate]) -> tuple[Array, Array]:
    shares, errors = np.zeros((2, len(probe.varies)))
    for i, estimate in estimates.items():
        shares[i], errors[i] = estimate.share, estimate.error()
    return shares, errors


def leading(probe: Probe, shares: Array) -> NDArray[np.intp]:
    order = np.argsort(-shares, kind="stable")
    return order[probe.varies[order]][:LEADING]


def _affordable(swaps: Swaps, inputs: NDArray[np.intp], least: int, most: int) -> int:
    probe, n_swaps = swaps.probe, sum(len(swaps.of(i)) for i in inputs)
    return int(np.clip(WORK / (n_swaps * (probe.cost + 4 * probe.values.shape[1])), least, most))


def _largest(
    swaps: Swaps, inputs: NDArray[np.intp], size: int, rng: np.random.Generator
) -> dict[int, Estimate]:
    """Return for each input the estimate from whichever of its swaps shows the most."""
    probe, tried = swaps.probe, [(int(i), swap) for i in inputs for swap in swaps.of(i)]
    rows, donors = probe.sample(size, rng), probe.sample(size, rng)
    new_values = {}

    def swapped(swap: Swap) -> Array:
        result = swap(rows, donors, rng)
        if isinstance(swap, ConditionalSwap):
            new_values[swap] = result[:, swap.column].copy()
        return result

    (before,), afters = probe.predictions([rows]), probe.predictions(swapped(swap) for _, swap in tried)
    n_segments = int(np.clip(min(size, len(probe.values)) // 8, 1, MAX_SEGMENTS))
    estimates: dict[int, Estimate] = {}
    for (i, swap), after in zip(tried, afters, strict=True):
        # Jansen's estimator. Should the rows compared vary more than the measurements, it is a share of that.
        variance = max(probe.variance, float(np.var([before, after])))
        halves = (after - before) ** 2 / (2 * variance)
        share = ceiling = total = float(halves.mean())
        if isinstance(swap, ConditionalSwap) and swap is swaps.of(i)[0] and total:
            own, explained = _main_effect(rows[:, swap.column], new_values[swap], before, after, n_segments)
            ceiling = max(total, explained / variance)
            share = float(np.clip(own / variance, total, ceiling))
        if i not in estimates or share > estimates[i].share:
            estimates[i] = Estimate(swap, variance, total, halves.std(ddof=1) / np.sqrt(size), share, ceiling)
    return estimates


def _main_effect(old: Array, new: Array, before: Array, after: Array, n_segments: int) -> tuple[float, float]:
    """Return the variance of an input's own term, and the variance of the predictions that it explains.

    A correlated input has little room in any one row, so its total effect is small even if it alone drives
    the target. Its own term g joins those short steps over its whole range, by fitting g(new) - g(old) to the
    changes (accumulated local effects; Apley and Zhu, 2020). Other inputs may cancel that term, and then the
    second variance, that of E[prediction | input], is the smaller.
    """
    knots = np.unique(np.quantile(old, np.linspace(0, 1, n_segments + 1), method="nearest"))
    if len(knots) < 2:
        return 0.0, 0.0
    start, end = (((x[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1) for x in (old, new))
    rises = np.linalg.lstsq(end - start, after - before, rcond=1e-3)[0]
    centred = start - start.mean(axis=0)
    explained = centred @ np.linalg.lstsq(centred, before - before.mean())[0]
    return float(np.var(start @ rises)), float(np.var(explained))


def _posterior_error(probe: Probe, estimate: Estimate, rng: np.random.Generator) -> float:
    """Return how far the total effect would vary among the functions that the posterior allows.

    For changes d ~ N(m, S) at some pairs of rows, the variance of d'd is 4 m'Sm + 2 tr(SS).
    """
    pairs = 64 if probe.cost <= 1000 else 24 if probe.cost <= 10_000 else 12
    rows, donors = probe.sample(pairs, rng), probe.sample(pairs, rng)
    mean, covariance = probe.posterior(np.vstack([rows, estimate.swap(rows, donors, rng)]))
    change = np.hstack([-np.eye(pairs), np.eye(pairs)]) / np.sqrt(2 * pairs * estimate.variance)
    m, S = change @ mean, change @ covariance @ change.T
    return float(np.sqrt(max(4 * m @ S @ m + 2 * np.sum(S * S), 0)))


def _group_numbers(probe: Probe, importance: Array) -> pd.api.extensions.ExtensionArray:
    """Number the groups from 1, in the order of each group's most important member."""
    groups = [[probe.names.index(probe.columns.names[j]) for j in group] for group in probe.groups]
    numbers = pd.array([None] * len(importance), dtype="Int64")
    for number, group in enumerate(sorted(groups, key=lambda group: -importance[group].max()), start=1):
        numbers[group] = number
    return numbers
